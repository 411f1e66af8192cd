"""The totals of a run's LLM calls. A cached call counts as it first did, so that runs compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from firstread.reading import Call


@dataclass(frozen=True, slots=True)
class Usage:
    model: str
    calls: int
    from_cache: int
    median_seconds: float
    input_tokens: int | None
    """None if any call's figure is not known. The same goes for the rest."""
    output_tokens: int | None
    cost: float | None


def usage_of(calls: Sequence[Call]) -> Usage | None:
    if not calls:
        return None
    tokens = [call.tokens for call in calls if call.tokens]
    costs = [call.cost for call in calls]
    are_known = len(tokens) == len(calls)
    return Usage(
        calls[0].model,
        len(calls),
        sum(call.from_cache for call in calls),
        median(call.seconds for call in calls),
        sum(each.input for each in tokens) if are_known else None,
        sum(each.output for each in tokens) if are_known else None,
        None if None in costs else sum(filter(None, costs)),
    )
