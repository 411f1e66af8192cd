"""The errors that firstread raises on purpose, and helpers to word their messages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches


class FirstreadError(Exception):
    """The base of every error that the caller can fix."""


class InputError(FirstreadError):
    """A file, row or value cannot be used as it stands."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake in a desk."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


class DeskError(FirstreadError):
    """A desk is broken. `problems` holds every mistake that was found."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def cause_of(error: Exception) -> str:
    """Return an error's message, without the number and path that an OSError adds."""
    return getattr(error, "strerror", None) or str(error)


def format_value(value: object) -> str:
    """Return a value as a desk file or a table writes it: null, true, false or its text."""
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


def describe_unknown(what: str, value: object, known: Iterable[object], most: int = 12) -> str:
    """Return a message that `value` is an unknown `what`, with the closest or the known names."""
    names = [format_value(name) for name in known]
    shown = format_value(value)[:80]
    if close := get_close_matches(shown, names, n=1, cutoff=0.7):
        return f"unknown {what} {shown!r}; did you mean {close[0]!r}?"
    if not names:
        return f"unknown {what} {shown!r}; the desk has none"
    listed = ", ".join(names[:most]) + (", ..." if len(names) > most else "")
    return f"unknown {what} {shown!r}; expected one of: {listed}"
