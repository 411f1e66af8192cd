"""What a check found."""

import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from firstread.errors import FirstreadError


class Level(enum.StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Finding:
    level: Level
    found: str
    cure: str | None = None


def ok(found: str) -> Finding:
    return Finding(Level.OK, found)


def warning(found: str, cure: str) -> Finding:
    return Finding(Level.WARNING, found, cure)


def fault(found: object, cure: str) -> Finding:
    return Finding(Level.FAULT, str(found), cure)


def guarded(check: Iterable[Finding], cure: str) -> Iterator[Finding]:
    """An error ends its own check as a fault, and the other checks go on."""
    try:
        yield from check
    except PermissionError as error:
        yield fault(error, "Run firstread as the file's owner, or give this user access to it.")
    except (FirstreadError, OSError) as error:
        yield fault(error, cure)
