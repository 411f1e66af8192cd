"""Progress that is written to a row, so that any process can show it."""

import logging
import time
from typing import Any

from django.db import Error as DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from firstread.errors import FirstreadError, cause_of
from firstread.util.progress import Progress

_EVERY_SECONDS = 0.5
_log = logging.getLogger(__name__)


class AbandonedError(Exception):
    """The row has gone, so nobody wants the work any more."""


class StoredProgress(Progress):
    """Reports to the one `Work` among `rows`, and gathers the notes and the skipped rows."""

    def __init__(self, rows: QuerySet[Any]) -> None:
        self.notes: list[str] = []
        self.problems: list[str] = []
        self._rows, self._done, self._stored_at = rows, 0, 0.0

    def start(self, task: str, total: int | None = None) -> None:
        self._done = 0
        self._store(task=task, total=total)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if time.monotonic() - self._stored_at > _EVERY_SECONDS:
            self._store()

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)

    def skipped(self, problem: str) -> None:
        self.problems.append(problem)

    def _store(self, **fields: object) -> None:
        self._stored_at = time.monotonic()
        if not self._rows.update(done=self._done, heard_at=timezone.now(), **fields):
            raise AbandonedError


def describe_problem(error: Exception) -> str:
    """Return why work stopped, for the lead who waits. An outage of the store is raised again."""
    if isinstance(error, DatabaseError):
        raise error
    if isinstance(error, FirstreadError | OSError):
        return cause_of(error)
    _log.error("A step of setting up the desk failed.", exc_info=error)
    return f"an unexpected {type(error).__name__}; the server's log has the details"
