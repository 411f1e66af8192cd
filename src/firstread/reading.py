"""What a reader reports about a ticket's words. Readings are stored as JSON, by field name."""

from collections.abc import Mapping
from dataclasses import dataclass

# How a reason for not reading a text ends, if the same reader will soon be able to.
NOT_READY = "the reader of other languages is not ready yet"


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int
    """All input tokens, cached or not."""
    output: int
    cached_input: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Call:
    """One call to an LLM, with what it cost."""

    model: str
    reply: str
    seconds: float
    tokens: Tokens | None
    """None, and never zero, if the server did not say. The same goes for `cost`."""
    cost: float | None
    from_cache: bool = False
    """If so, the figures are those of the first call, and the reply has no `why`."""


Value = str | bool | None
Facts = Mapping[str, Value]


@dataclass(frozen=True)
class Reading:
    facts: Facts
    confidence: float
    """The probability that the main fact is right."""
    reader: str
    reader_version: str | None = None
    runner_up: Value = None
    relied_on: tuple[str, ...] = ()
    """The ticket's words that counted most for the main fact."""
    suspected: tuple[str, ...] = ()
    """Watched values that are likely enough to matter, but are not the reading."""
    unreadable: str | None = None
    """Why the reader cannot read this text, such as "it is off-topic"."""
    all_right: float | None = None
    """The probability that every fact is right, from a reader that can tell."""
    flags: tuple[str, ...] = ()
    call: Call | None = None

    @property
    def is_too_early(self) -> bool:
        """Whether the text is unreadable only because the reader was not ready."""
        return (self.unreadable or "").endswith(NOT_READY)
