"""The results of the doctor's checks."""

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
    """The suggested fix, under its name in `--format json`."""


def ok(found: str) -> Finding:
    return Finding(Level.OK, found)


def warning(found: str, fix: str) -> Finding:
    return Finding(Level.WARNING, found, fix)


def fault(found: object, fix: str) -> Finding:
    return Finding(Level.FAULT, str(found), fix)


def guarded(check: Iterable[Finding], fix: str) -> Iterator[Finding]:
    """Yield a check's findings, and turn its error into a fault so that other checks still run."""
    try:
        yield from check
    except PermissionError as error:
        yield fault(error, "Run firstread as the file's owner, or give this user access to it.")
    except (FirstreadError, OSError) as error:
        yield fault(error, fix)
