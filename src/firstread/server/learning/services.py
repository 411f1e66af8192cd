"""The life of one attempt: recorded before it trains, and adopted in one step or not at all."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from firstread.errors import FirstreadError
from firstread.readers.local.model import Model
from firstread.server.accounts.models import AuditEntry
from firstread.server.db import is_postgresql
from firstread.server.db.locks import locked, write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.desks.models import WANTED, LearnedReader, Switch
from firstread.server.desks.readers import Fits, in_use, save_model, sweep, usable
from firstread.server.tickets.models import StoredMessage

PAUSED = Switch("learning_paused")
# Something was erased since the latest attempt began, which may since have written its vector.
ERASED = Switch("learning_erased")


Outcome = LearnedReader.Outcome
Retired = LearnedReader.Retired

# The one in use, and two to roll back to.
_KEPT = 3
_BUSY = "another process is learning; try again when it has finished"


class BusyError(FirstreadError):
    pass


@contextmanager
def alone() -> Iterator[None]:
    """The system frees the lock when its holder dies, so an unfinished attempt was cut off."""
    with locked("learning", wait=False) as is_alone:
        if not is_alone:
            raise BusyError(_BUSY)
        unfinished = LearnedReader.objects.filter(outcome=Outcome.TRAINING)
        if unfinished.exists():
            sweep(vectors=True)
            unfinished.update(outcome=Outcome.FAILED, why="it was cut off")
            sweep()
        yield


@contextmanager
def attempting(kind: str, fits: Fits) -> Iterator[LearnedReader]:
    with write_transaction():
        WANTED.set(kind, False)
        ERASED.set(kind, False)
        file = f"{kind}-{secrets.token_hex(8)}.npz"
        attempt = LearnedReader.objects.create(kind=kind, fit=fits[kind], file=file)
    try:
        yield attempt
    except Exception as error:
        # Only the type: an error's own words may quote a ticket.
        give_up(attempt, Outcome.FAILED, f"it stopped with {type(error).__name__}; see the log")
        raise
    finally:
        _prune(attempt)
        # An erasure on another machine could not reach this one's vectors.
        sweep(vectors=is_postgresql() or ERASED.is_on(kind))


def declare(attempt: LearnedReader, tickets: list[int], messages: list[int]) -> None:
    """Before training, so that an erasure meanwhile finds the attempt."""
    attempt.ticket_numbers, attempt.message_numbers = tickets, messages
    attempt.save(update_fields=["ticket_numbers", "message_numbers", "learnt", "held_out"])


def give_up(attempt: LearnedReader, outcome: Outcome, why: str) -> None:
    attempt.outcome, attempt.why = outcome, why
    attempt.save(update_fields=["outcome", "why", "old_score", "new_score"])


def conclude(
    attempt: LearnedReader,
    model: Model,
    objection: str | None,
    rival: LearnedReader | None,
    fits: Fits,
) -> None:
    """The file is whole before the row that puts it in use is committed."""
    if not objection:
        try:
            save_model(attempt.file, model)
        except FileNotFoundError:
            objection = "its file was removed as it was written"
    with write_transaction():
        if objection := objection or _what_changed(attempt, rival, fits):
            give_up(attempt, Outcome.REJECTED, objection)
            return
        attempt.outcome, attempt.version = Outcome.ADOPTED, model.version
        attempt.save(update_fields=["outcome", "version", "old_score", "new_score"])
        AuditEntry.add("firstread", "model adopted", kind=attempt.kind, attempt=attempt.pk)


def _what_changed(attempt: LearnedReader, rival: LearnedReader | None, fits: Fits) -> str | None:
    attempt.refresh_from_db(fields=["retired"])
    if attempt.retired or not _all_stored(attempt.message_numbers):
        WANTED.set(attempt.kind, True)
        return "something that it learnt from was erased meanwhile"
    if PAUSED.is_on(attempt.kind) or in_use(attempt.kind, fits) != rival:
        return "the one that it was tested against was withdrawn meanwhile"
    return None


def _all_stored(numbers: list[int]) -> bool:
    chunks = in_chunks(numbers)
    return all(StoredMessage.objects.filter(pk__in=each).count() == len(each) for each in chunks)


def _prune(latest: LearnedReader) -> None:
    kept = list(usable().filter(kind=latest.kind).values_list("pk", flat=True)[:_KEPT])
    usable().filter(kind=latest.kind).exclude(pk__in=kept).update(retired=Retired.SUPERSEDED)
    others = LearnedReader.objects.filter(kind=latest.kind).exclude(pk__in=[latest.pk, *kept])
    others.exclude(file="").update(file="", ticket_numbers=[], message_numbers=[])


def forget(ticket_numbers: Iterable[int], message_numbers: Iterable[int]) -> int:
    """Removes every model that learnt from any of them, and the cached vectors.

    Call it in the transaction that deletes them. Returns how many models went, counting one that
    is still in training. A running server drops them within a second, and retrains.
    """
    tickets, messages = set(ticket_numbers), set(message_numbers)
    if not tickets and not messages:
        return 0
    with write_transaction():
        outcomes = Outcome.TRAINING, Outcome.ADOPTED
        tainted = [
            row
            for row in LearnedReader.objects.filter(outcome__in=outcomes, retired="")
            if tickets.intersection(row.ticket_numbers)
            or messages.intersection(row.message_numbers)
        ]
        for row in tainted:
            row.retired = LearnedReader.Retired.FORGOTTEN
            row.ticket_numbers, row.message_numbers = [], []
            row.save()
            WANTED.set(row.kind, True)
            AuditEntry.add("firstread", "model forgotten", kind=row.kind, attempt=row.pk)
        ERASED.set(LearnedReader.Kind.READER, True)
        # Before the commit: a crash may cost a model, but never leaves one behind.
        sweep(vectors=True)
    return len(tainted)
