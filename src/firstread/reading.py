"""What a reader says about a ticket's words."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int
    """All of them, cached or not."""
    output: int
    cached_input: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Call:
    model: str
    reply: str
    seconds: float
    tokens: Tokens | None
    """None, and never zero, if the server did not say. The same goes for `cost`."""
    cost: float | None
    from_cache: bool = False
    """Then the figures are those of the first call, and the reply has lost its `why`."""


Value = str | bool | None
Facts = Mapping[str, Value]


@dataclass(frozen=True)
class Reading:
    facts: Facts
    confidence: float
    """The chance that the main fact is right."""
    reader: str
    reader_version: str | None = None
    runner_up: Value = None
    relied_on: tuple[str, ...] = ()
    """The ticket's words that counted most for the main fact."""
    suspected: tuple[str, ...] = ()
    """Watched values that have a real chance, but are not the reading."""
    unreadable: str | None = None
    """Why the reader cannot read this text, such as "it is off-topic"."""
    all_right: float | None = None
    """The chance that every fact is right, from a reader that can tell."""
    flags: tuple[str, ...] = ()
    call: Call | None = None
