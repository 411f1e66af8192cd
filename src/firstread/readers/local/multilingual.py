"""What reads other languages. It is prepared when first needed, which a service does not await."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from firstread.encoders.encoder import Encoder
from firstread.encoders.hub import UnavailableError
from firstread.errors import FirstreadError, cause_of
from firstread.readers.local.model import Model
from firstread.reading import NOT_READY
from firstread.util.backoff import backoff_seconds
from firstread.util.progress import Progress

_FIRST_RETRY_SECONDS, _RETRY_SECONDS = 30, 600
_log = logging.getLogger(__name__)

Prepared = tuple[Model, Encoder]


class Multilingual:
    def __init__(
        self, prepare: Callable[[], Prepared], may_wait: Callable[[], bool], progress: Progress
    ) -> None:
        self._prepare, self._may_wait, self._progress = prepare, may_wait, progress
        self._lock = threading.Lock()
        self._attempt: Future[Prepared] | None = None
        self._retry_at = float("inf")
        self._failures, self._cause = 0, ""

    def get(self) -> Prepared:
        """Return a model that has multilingual heads, and their encoder.

        Raises UnavailableError if they cannot be had, or are being prepared in the background.
        """
        if not (prepared := self.ready()):
            raise UnavailableError(f"{self._cause}, so {NOT_READY}" if self._cause else NOT_READY)
        return prepared

    def ready(self) -> Prepared | None:
        """Return them if they are ready, and otherwise see that they are being prepared."""
        with self._lock:
            if self._attempt is None or time.monotonic() > self._retry_at:
                self._attempt, self._retry_at = Future(), float("inf")
                if self._may_wait():
                    self._run(self._attempt)
                else:
                    threading.Thread(
                        target=self._run, args=(self._attempt,), name="multilingual", daemon=True
                    ).start()
            attempt = self._attempt
        return attempt.result() if attempt.done() and not attempt.exception() else None

    def _run(self, attempt: Future[Prepared]) -> None:
        try:
            attempt.set_result(self._prepare())
        except Exception as error:
            if not isinstance(error, FirstreadError | OSError):
                _log.exception("The reader of other languages could not be prepared.")
            if (cause := cause_of(error)) != self._cause:
                self._progress.note(f"Other languages cannot be read for now: {cause}.")
            self._failures, self._cause = self._failures + 1, cause
            self._retry_at = time.monotonic() + backoff_seconds(
                self._failures, first=_FIRST_RETRY_SECONDS, longest=_RETRY_SECONDS
            )
            attempt.set_exception(error)
        except BaseException:
            self._attempt = None
            raise
