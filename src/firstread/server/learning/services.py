"""Recording training attempts, adopting their models, and forgetting those of erased tickets."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from django.db.models import QuerySet

from firstread.errors import FirstreadError
from firstread.readers.local.model import Model
from firstread.server.accounts.models import AuditEntry
from firstread.server.db import is_postgresql
from firstread.server.db.locks import named_lock, write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.desks.models import WANTED, LearnedReader, Switch
from firstread.server.desks.readers import (
    PAUSED,
    Fits,
    delete_unused_files,
    model_in_use,
    save_model,
    usable_models,
)
from firstread.server.desks.served import Served
from firstread.server.tickets.models import StoredMessage

# Something was erased since the latest attempt began, which may since have written its vector.
ERASED = Switch("learning_erased")

Outcome = LearnedReader.Outcome
Retired = LearnedReader.Retired

# The one in use, and two to roll back to.
_KEPT = 3
_BUSY = "another process is learning; try again when it has finished"


class BusyError(FirstreadError):
    """Another process is training."""


@contextmanager
def learning_lock() -> Iterator[None]:
    """Hold the lock for training, or raise BusyError.

    The lock is freed when its holder dies, so any unfinished attempt was cut off, and is marked as
    failed.
    """
    with named_lock("learning", wait=False) as is_alone:
        if not is_alone:
            raise BusyError(_BUSY)
        unfinished = LearnedReader.objects.filter(outcome=Outcome.TRAINING)
        if unfinished.exists():
            delete_unused_files(vectors=True)
            unfinished.update(outcome=Outcome.FAILED, why="it was cut off")
            delete_unused_files()
        yield


def last_taught(kind: str, fits: Fits) -> LearnedReader | None:
    """Return the desk's newest model that no lead rolled back, even if its file has gone.

    The tickets that it learnt from have been accepted, and its replacement needs no test for them.
    """
    return next(filter(fits.is_of_this_desk, _taught(kind)), None)


def _taught(kind: str) -> QuerySet[LearnedReader]:
    kept_or_lost = Retired.NO, Retired.FORGOTTEN, Retired.DAMAGED
    rows = LearnedReader.objects.filter(
        kind=kind, outcome=Outcome.ADOPTED, retired__in=kept_or_lost
    )
    return rows.exclude(file="").defer("ticket_numbers", "message_numbers").order_by("-pk")


def needs_replacing(kind: str, fits: Fits) -> bool:
    """Return whether what was learnt is in a model that is lost, or older than the desk or code."""
    row = last_taught(kind, fits)
    return bool(row and (row.retired or not fits.is_current(row)))


@write_transaction()
def retire_all(kind: str) -> None:
    """Go back to the desk's own model, because nothing is left of what the others learnt from."""
    usable_models().filter(kind=kind).update(retired=Retired.SUPERSEDED)
    _taught(kind).update(file="", ticket_numbers=[])


@contextmanager
def recorded_attempt(kind: str, served: Served) -> Iterator[LearnedReader]:
    """Yield the row of a new attempt. Afterwards, record any error, and delete unused files."""
    with write_transaction():
        WANTED.set(kind, False)
        ERASED.set(kind, False)
        file = f"{kind}-{secrets.token_hex(8)}.npz"
        attempt = LearnedReader.objects.create(
            kind=kind, fit=served.fits.recipe(kind), desk_version=served.spec.version, file=file
        )
    try:
        yield attempt
    except Exception as error:
        # Only the type: an error's own words may quote a ticket.
        end_attempt(attempt, Outcome.FAILED, f"it stopped with {type(error).__name__}; see the log")
        raise
    finally:
        _prune(attempt)
        # An erasure on another machine could not reach this one's vectors.
        delete_unused_files(vectors=is_postgresql() or ERASED.is_on(kind))


@write_transaction()
def record_examples(attempt: LearnedReader, tickets: list[int], messages: list[int]) -> None:
    """Store what an attempt will learn from. Call it before training, so that erasure finds it."""
    attempt.ticket_numbers, attempt.message_numbers = tickets, messages
    counts = "learnt", "held_out", "unlabelled"
    attempt.save(update_fields=["ticket_numbers", "message_numbers", *counts])


@write_transaction()
def end_attempt(attempt: LearnedReader, outcome: Outcome, why: str) -> None:
    """Record why an attempt gave no model to use."""
    attempt.outcome, attempt.why = outcome, why
    attempt.save(update_fields=["outcome", "why", "old_score", "new_score"])


def adopt_or_reject(
    attempt: LearnedReader,
    model: Model,
    objection: str | None,
    champion: LearnedReader | None,
    fits: Fits,
    *,
    despite_pause: bool = False,
) -> None:
    """Put a model in use instead of the `champion`, unless there is an objection.

    Its file is whole before the row that puts it in use is committed.
    """
    if not objection:
        try:
            save_model(attempt.file, model)
        except FileNotFoundError:
            objection = "its file was removed as it was written"
    with write_transaction():
        if objection := objection or _late_objection(attempt, champion, fits, despite_pause):
            end_attempt(attempt, Outcome.REJECTED, objection)
            return
        attempt.outcome, attempt.version = Outcome.ADOPTED, model.version
        attempt.save(update_fields=["outcome", "why", "version", "old_score", "new_score"])
        AuditEntry.add("firstread", "model adopted", kind=attempt.kind, attempt=attempt.pk)


def _late_objection(
    attempt: LearnedReader, champion: LearnedReader | None, fits: Fits, despite_pause: bool
) -> str | None:
    """Return what happened during training that rules the model out, if anything."""
    attempt.refresh_from_db(fields=["retired"])
    if attempt.retired or not _all_stored(attempt.message_numbers):
        WANTED.set(attempt.kind, True)
        return "something that it learnt from was erased meanwhile"
    is_paused = PAUSED.is_on(attempt.kind) and not despite_pause
    if is_paused or model_in_use(attempt.kind, fits) != champion:
        return "the one that it was tested against was withdrawn meanwhile"
    return None


def _all_stored(numbers: list[int]) -> bool:
    chunks = in_chunks(numbers)
    return all(StoredMessage.objects.filter(pk__in=each).count() == len(each) for each in chunks)


@write_transaction()
def _prune(latest: LearnedReader) -> None:
    """Retire all but the newest models, and clear what older attempts learnt from."""
    kept = list(usable_models().filter(kind=latest.kind).values_list("pk", flat=True)[:_KEPT])
    usable_models().filter(kind=latest.kind).exclude(pk__in=kept).update(retired=Retired.SUPERSEDED)
    kept += _taught(latest.kind).values_list("pk", flat=True)[:1]
    others = LearnedReader.objects.filter(kind=latest.kind).exclude(pk__in=[latest.pk, *kept])
    others.exclude(file="").update(file="", ticket_numbers=[], message_numbers=[])


def forget(ticket_numbers: Iterable[int], message_numbers: Iterable[int]) -> int:
    """Remove every model that learnt from these tickets or messages, and the cached vectors.

    Call it in the transaction that deletes them. It returns how many models went, counting one that
    is still in training. A running server drops them within a second, and retrains.
    """
    tickets, messages = set(ticket_numbers), set(message_numbers)
    if not tickets and not messages:
        return 0
    return _forget(
        lambda row: (
            not tickets.isdisjoint(row.ticket_numbers)
            or not messages.isdisjoint(row.message_numbers)
        )
    )


def forget_all() -> int:
    """Remove every model, as `forget` does, because a row was erased from the desk's own tables."""
    return _forget(lambda row: True)


@write_transaction()
def _forget(is_tainted: Callable[[LearnedReader], bool]) -> int:
    outcomes = Outcome.TRAINING, Outcome.ADOPTED
    tainted = [*filter(is_tainted, LearnedReader.objects.filter(outcome__in=outcomes, retired=""))]
    for row in tainted:
        # Its tickets' numbers stay, so that its replacement learns from those that are left.
        row.retired, row.message_numbers = Retired.FORGOTTEN, []
        row.save(update_fields=["retired", "message_numbers"])
        WANTED.set(row.kind, True)
        AuditEntry.add("firstread", "model forgotten", kind=row.kind, attempt=row.pk)
    ERASED.set(LearnedReader.Kind.READER, True)
    # Before the commit: a crash may cost a model, but never leaves one behind.
    delete_unused_files(vectors=True)
    return len(tainted)
