"""Background jobs: what one is, how it is run once, and how threads repeat it on SQLite.

On PostgreSQL, `queue` repeats the same jobs in worker processes.
"""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db import OperationalError, close_old_connections, connection

from firstread.server.db.startup import explain_error
from firstread.util.backoff import backoff_seconds

# A job that runs at least this often keeps its database connection between runs.
_KEEP_CONNECTION_SECONDS = 2
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    """Work that is repeated for ever. It must be safe to cut off, and to run again."""

    name: str
    every_seconds: float
    work: Callable[[], object]
    is_shared: bool = False
    """On PostgreSQL every free worker joins in. Any other job runs in one worker at a time."""

    def run(self) -> None:
        """Do the work once on this thread. An error is logged, and raised again."""
        try:
            close_old_connections()
            self.work()
        except Exception as error:
            failed = "The %s job failed, and will be tried again."
            if isinstance(error, OperationalError):
                _log.error(failed + " %s", self.name, explain_error(error))
            else:
                _log.exception(failed, self.name)
            connection.close()
            raise
        if self.every_seconds > _KEEP_CONNECTION_SECONDS:
            connection.close()

    def delay_after(self, failures: int) -> float:
        """Return the seconds until the next run, after so many failures in a row."""
        return max(self.every_seconds, backoff_seconds(failures, first=1, longest=60))


def start_threads(jobs: Iterable[Job], stop: threading.Event) -> None:
    """Repeat each job on a thread of its own until `stop` is set."""
    for job in jobs:
        threading.Thread(target=_repeat, args=(job, stop), name=job.name, daemon=True).start()


def _repeat(job: Job, stop: threading.Event) -> None:
    failures = 0
    while not stop.is_set():
        try:
            job.run()
        except Exception:
            failures += 1
        else:
            failures = 0
        stop.wait(job.delay_after(failures))
