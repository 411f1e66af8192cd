"""Exponential backoff: how long to wait before trying something again."""

import random

# Far past any cap, and small enough that a float can hold the power of two.
_MAX_DOUBLINGS = 64


def backoff_seconds(
    failures: int, *, first: float, longest: float, at_least: float = 0, jitter: float = 0
) -> float:
    """Return the wait after `failures` failures in a row, which is 0 after none.

    The wait starts at `first`, doubles with each further failure and never exceeds `longest`.
    `at_least` is a wait that the other side asked for, as with Retry-After. `jitter` lengthens
    the wait by a random share of up to that much, so that callers do not all retry together.
    """
    if failures < 1:
        return 0
    wait = first * 2.0 ** min(failures - 1, _MAX_DOUBLINGS) * random.uniform(1, 1 + jitter)
    return min(max(wait, at_least), longest)
