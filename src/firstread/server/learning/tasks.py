"""When to retrain: the job that starts `firstread learn`, and a lead's controls over it."""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from firstread.errors import InputError
from firstread.readers.local.training.challenger import MIN_NEW_TICKETS
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.models import WANTED, LearnedReader
from firstread.server.desks.readers import delete_unused_files, model_in_use
from firstread.server.desks.served import Served
from firstread.server.learning.examples import individually_confirmed, labelled_messages
from firstread.server.learning.services import PAUSED, BusyError, learning_lock

Kind = LearnedReader.Kind
Outcome = LearnedReader.Outcome

ENOUGH_NEW: dict[str, int] = {Kind.READER: MIN_NEW_TICKETS, Kind.SPAM: 10}
_MIN_INTERVAL = timedelta(minutes=10)
_MIN_INTERVAL_AFTER_FAILURE = timedelta(hours=1)
_TRAINING_TIMEOUT = timedelta(hours=3)
_NICENESS = 10


def learn_when_due() -> None:
    """Train each kind of model that is due, unless another process is training."""
    try:
        with learning_lock():
            due = [kind for kind in Kind.values if is_due(kind, live.current)]
    except BusyError:
        return
    for kind in due:
        _run_child(kind)


def why_not_learning(kind: str, served: Served) -> str | None:
    """Return the reason that a kind of model is not being retrained, if there is one."""
    if live.problem:
        return "the desk is broken"
    if PAUSED.is_on(kind):
        return "it was rolled back, and no lead has resumed learning"
    if kind == Kind.SPAM and not served.spec.hold_spam:
        return "this desk holds no spam"
    unused_with = ("given",) if kind == Kind.SPAM else ("given", "keywords", "llm")
    if served.reader_name in unused_with:
        return f"the service runs with the {served.reader_name} reader, which does not use it"
    return None


def is_due(kind: str, served: Served) -> bool:
    if why_not_learning(kind, served):
        return False
    if WANTED.is_on(kind):
        return True
    if last := _last_attempt(kind):
        age = timezone.now() - last.created
        if last.outcome == Outcome.FAILED:
            return age > _MIN_INTERVAL_AFTER_FAILURE
        if age < _MIN_INTERVAL:
            return False
        if last.fit != served.fits[kind]:
            return True
    return count_new(kind) >= ENOUGH_NEW[kind]


def count_new(kind: str) -> int:
    """Return how many examples have come since the last attempt."""
    last = _last_attempt(kind)
    if kind == Kind.SPAM:
        numbers = set(labelled_messages().values_list("pk", flat=True))
        return len(numbers.difference(last.message_numbers if last else ()))
    tickets = individually_confirmed()
    return (tickets.filter(confirmed_at__gt=last.created) if last else tickets).count()


def _last_attempt(kind: str) -> LearnedReader | None:
    return LearnedReader.objects.filter(kind=kind).defer("ticket_numbers", "message_numbers").last()


def _run_child(kind: str) -> None:
    """Train in a process of its own, which holds neither the server's GIL nor its memory."""
    before = _last_attempt(kind)
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "firstread", "learn", "--only", kind],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"FIRSTREAD_DATA": str(settings.DATA_FOLDER)},
    )
    atexit.register(child.kill)
    with suppress(AttributeError, OSError):
        os.setpriority(os.PRIO_PROCESS, child.pid, _NICENESS)
    with suppress(subprocess.TimeoutExpired):
        child.wait(_TRAINING_TIMEOUT.total_seconds())
    child.kill()
    status = child.wait()
    atexit.unregister(child.kill)
    # Recorded, or a child that cannot even start would be started again and again.
    with write_transaction():
        if status and _last_attempt(kind) == before:
            WANTED.set(kind, False)
            why = f"`firstread learn` ended with status {status}; see the log"
            LearnedReader.objects.create(kind=kind, outcome=Outcome.FAILED, why=why)


def roll_back(kind: str, number: int, by: str) -> None:
    """Retire the model in use, and pause learning, which would soon make the same one again."""
    with write_transaction():
        row = model_in_use(kind, live.current.fits)
        if not row or row.pk != number:
            raise InputError("That model is no longer in use, so nothing was rolled back.")
        row.retired = LearnedReader.Retired.ROLLED_BACK
        row.save(update_fields=["retired"])
        PAUSED.set(kind, True)
        WANTED.set(kind, False)
        AuditEntry.add(by, "model rolled back", kind=kind, attempt=number)
    delete_unused_files()


@write_transaction()
def resume(kind: str, by: str) -> None:
    """Let learning go on after a rollback."""
    if PAUSED.is_on(kind):
        PAUSED.set(kind, False)
        AuditEntry.add(by, "learning resumed", kind=kind)


@write_transaction()
def learn_now(kind: str, by: str) -> None:
    """Ask the job to train at its next run, however few examples are new."""
    if reason := why_not_learning(kind, live.current):
        raise InputError(f"Nothing is learnt, because {reason}.")
    WANTED.set(kind, True)
    AuditEntry.add(by, "learning asked for", kind=kind)
