"""When to retrain: the job that starts `firstread learn`, and a lead's controls over it."""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from firstread.desk.examples import read_examples
from firstread.errors import InputError
from firstread.readers.local.training.challenger import MIN_NEW_TICKETS, MIN_NEW_UNLABELLED
from firstread.readers.local.training.examples import wants_unlabelled
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.models import WANTED, LearnedReader
from firstread.server.desks.readers import PAUSED, delete_unused_files, model_in_use
from firstread.server.desks.served import Served
from firstread.server.learning.examples import (
    confirmations,
    individually_confirmed,
    labelled_messages,
    unconfirmed,
)
from firstread.server.learning.services import BusyError, learning_lock, needs_replacing
from firstread.server.tickets.corrections import recent_corrections
from firstread.server.tickets.models import CheckedTicket

Kind = LearnedReader.Kind
Outcome = LearnedReader.Outcome

ENOUGH_NEW: dict[str, int] = {Kind.READER: MIN_NEW_TICKETS, Kind.SPAM: 10}
_ENOUGH_UNLABELLED = 2 * MIN_NEW_UNLABELLED
# There were enough, but too many of them were copies.
_MORE_AFTER_TOO_FEW = 10
_MIN_INTERVAL = timedelta(minutes=10)
_MIN_INTERVAL_AFTER_FAILURE = timedelta(hours=1)
_TRAINING_TIMEOUT = timedelta(hours=3)
_NICENESS = 10

_has_enough_labels: set[object] = set()


def learn_when_due() -> None:
    """Train each kind of model that is due, unless another process is training."""
    try:
        with learning_lock():
            due = [kind for kind in Kind.values if is_due(kind, live.follow())]
    except BusyError:
        return
    for kind in due:
        _run_child(kind)


def why_not_learning(kind: str, served: Served) -> str | None:
    """Return the reason that a kind of model is not learning, if there is one."""
    if PAUSED.is_on(kind):
        return "it was rolled back, and no lead has resumed learning"
    return _why_not_trained(kind, served)


def _why_not_trained(kind: str, served: Served) -> str | None:
    if live.problem and not served.fits.can_train(kind):
        return "the desk is broken"
    if kind == Kind.SPAM and not served.spec.hold_spam:
        return "this desk holds no spam"
    unused_with = ("given",) if kind == Kind.SPAM else ("given", "keywords", "llm")
    if served.reader_name in unused_with:
        return f"the service runs with the {served.reader_name} reader, which does not use it"
    return None


def may_train(kind: str, served: Served) -> bool:
    """Return whether a pause allows training. The reader in use must still follow the desk."""
    return not PAUSED.is_on(kind) or (kind == Kind.READER and needs_replacing(kind, served.fits))


def is_due(kind: str, served: Served) -> bool:
    if _why_not_trained(kind, served) or not may_train(kind, served):
        return False
    if WANTED.is_on(kind):
        return True
    last = _attempts(kind).last()
    if last and not served.fits.is_current(last):
        # The desk or the code has changed, so neither a wait nor an earlier result applies.
        is_unfinished = last.outcome == Outcome.FAILED or needs_replacing(kind, served.fits)
        if is_unfinished or _count_since(kind, None) >= ENOUGH_NEW[kind]:
            return True
    elif last and last.outcome != Outcome.TOO_FEW:
        age = timezone.now() - last.created
        if last.outcome == Outcome.FAILED:
            is_urgent = needs_replacing(kind, served.fits)
            return age > (_MIN_INTERVAL if is_urgent else _MIN_INTERVAL_AFTER_FAILURE)
        if age < _MIN_INTERVAL:
            return False
    if PAUSED.is_on(kind):
        return False
    return count_new(kind) >= count_needed(kind) or (
        kind == Kind.READER and _has_new_unlabelled(served, last)
    )


def count_new(kind: str) -> int:
    """Return how many examples have come since a model was last adopted."""
    return _count_since(kind, _attempts(kind).filter(outcome=Outcome.ADOPTED).last())


def count_needed(kind: str) -> int:
    """Return the `count_new` that starts an attempt. It is higher once that many were tried."""
    enough, last = ENOUGH_NEW[kind], _attempts(kind).exclude(outcome=Outcome.TRAINING).last()
    if not last or (tried := count_new(kind) - _count_since(kind, last)) < enough:
        return enough
    return tried + (enough if last.outcome == Outcome.REJECTED else _MORE_AFTER_TOO_FEW)


def _count_since(kind: str, attempt: LearnedReader | None) -> int:
    if kind == Kind.SPAM:
        numbers = set(labelled_messages().values_list("pk", flat=True))
        return len(numbers.difference(attempt.message_numbers if attempt else ()))
    tickets = individually_confirmed()
    return (tickets.filter(confirmed_at__gt=attempt.created) if attempt else tickets).count()


def _has_new_unlabelled(served: Served, last: LearnedReader | None) -> bool:
    """Return whether a reader that is short of labels has enough new tickets to self-train on.

    Each round waits for half as many again as the last one used, so rounds grow rarer.
    """

    def have_come(count: int, since: LearnedReader | None) -> bool:
        oldest = unconfirmed().values_list("stored_at", flat=True)[count - 1 : count]
        return any(not since or at > since.created for at in oldest)

    # Reading every example is slow, so a desk with enough is not asked again until it changes.
    if (recipe := served.fits.recipe(Kind.READER), last and last.created) in _has_enough_labels:
        return False
    used = _attempts(Kind.READER).filter(unlabelled__gt=0).last()
    count = max(_ENOUGH_UNLABELLED, used.unlabelled // 2 if used else 0)
    if not (have_come(count, used) and have_come(MIN_NEW_UNLABELLED, last)):
        return False
    spec, own = served.spec, read_examples(served.folder)
    if wants_unlabelled(spec, own) and wants_unlabelled(
        spec, [*own, *(each.example for each in confirmations(spec).tickets)]
    ):
        return True
    _has_enough_labels.add((recipe, last and last.created))
    return False


def _attempts(kind: str) -> QuerySet[LearnedReader]:
    return LearnedReader.objects.filter(kind=kind).defer("ticket_numbers", "message_numbers")


def _run_child(kind: str) -> None:
    """Train in a process of its own, which holds neither the server's GIL nor its memory."""
    before, recipe = _attempts(kind).last(), live.current.fits.recipe(kind)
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
    # Recorded, or a child that cannot do what is due would be started again and again.
    fits = live.follow().fits
    with write_transaction():
        last = _attempts(kind).last()
        if last and last != before:
            if last.fit == recipe or fits.recipe(kind) != recipe:
                return
            why = "`firstread learn` has other code or files than the service; restart the service"
        elif status:
            why = f"`firstread learn` ended with status {status}; see the log"
        else:
            return
        WANTED.set(kind, False)
        LearnedReader.objects.create(kind=kind, fit=recipe, outcome=Outcome.FAILED, why=why)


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
        if kind == Kind.READER:
            forget_corrections(by)
    delete_unused_files()


@write_transaction()
def forget_corrections(by: str) -> None:
    """Stop applying the recent corrections to like tickets. The corrected tickets are unchanged."""
    if count := recent_corrections().count():
        AuditEntry.add(by, "corrections forgotten", corrections=count)
    CheckedTicket.objects.all().delete()


@write_transaction()
def resume(kind: str, by: str) -> None:
    """Let learning go on after a rollback, starting with an attempt."""
    if PAUSED.is_on(kind):
        PAUSED.set(kind, False)
        WANTED.set(kind, True)
        AuditEntry.add(by, "learning resumed", kind=kind)


@write_transaction()
def learn_now(kind: str, by: str) -> None:
    """Ask the job to train at its next run, however few examples are new."""
    if reason := why_not_learning(kind, live.current):
        raise InputError(f"Nothing is learnt, because {reason}.")
    WANTED.set(kind, True)
    AuditEntry.add(by, "learning asked for", kind=kind)
