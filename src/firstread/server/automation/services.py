"""Turning a queue's automation on and off, by a lead's hand or by the evidence."""

from collections.abc import Sequence

from django.utils import timezone
from django.utils.crypto import salted_hmac

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.readers.keywords import KeywordReader
from firstread.reading import Reading
from firstread.server.accounts.models import AuditEntry
from firstread.server.automation.evidence import (
    bands_of,
    disagreement,
    earned_threshold,
    samples_waiting,
)
from firstread.server.automation.models import AutoConfirm, FirstRouting
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.tickets.events import append
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.events import SYSTEM, Confirmed, Sampled


def why_never(spec: DeskSpec, queue: str, reader: str) -> str | None:
    if queue not in spec.queues:
        return "the desk has no such queue"
    if spec.is_costly(queue):
        return "the queue is costly"
    if reader == KeywordReader.name:
        return "the keywords reader's confidence is a share of votes, and not a chance"
    return None


def is_eligible(spec: DeskSpec, stored: StoredTicket, reading: Reading) -> bool:
    """The same test picks the evidence, so that it is about the tickets it will be used on."""
    return not (
        why_never(spec, stored.queue, reading.reader)
        or not stored.priority
        or stored.flags
        or stored.urgency == StoredTicket.Urgency.WATCHED
        or reading.unreadable
        # A reply in the same batch has changed it since it was first routed.
        or stored.revision > 1
    )


def confidence_of(reading: Reading) -> float:
    """The queue and priority may hang on any fact, and not on the theme alone."""
    return reading.confidence if reading.all_right is None else reading.all_right


LEAST_PRECISION, MOST_PRECISION = 0.8, 0.995
_ITSELF = "firstread"


def turn_on(queue: str, precision: float, by: str) -> AutoConfirm:
    """It may be on before it is earned, and then waits."""
    served = live.current
    reader = served.reader.name
    if reason := why_never(served.spec, queue, reader):
        raise InputError(f"That queue cannot be confirmed automatically: {reason}.")
    if not LEAST_PRECISION <= precision <= MOST_PRECISION:
        raise InputError(f"Give a precision from {LEAST_PRECISION:.0%} to {MOST_PRECISION:.1%}.")
    with write_transaction():
        rule = AutoConfirm.objects.filter(queue=queue).first() or AutoConfirm(queue=queue)
        rule.is_on, rule.precision, rule.reader, rule.threshold = True, precision, reader, None
        rule.turned_off_because = ""
        rule.save()
        AuditEntry.add(by, "automation turned on", queue=queue, precision=precision)
        _review(served, rule)
    return rule


@write_transaction()
def turn_off(queue: str, by: str) -> None:
    if rule := AutoConfirm.objects.filter(queue=queue, is_on=True).first():
        _turn_off(rule, by, "a lead chose to")


def review_all() -> None:
    """Follows the evidence and the desk, even while no ticket arrives."""
    served = live.current
    for rule in AutoConfirm.objects.filter(is_on=True):
        # Looked at first without the write lock, since it seldom changes.
        if _fault(served, rule) or _earned(rule) != rule.threshold:
            with write_transaction():
                rule.refresh_from_db()
                if rule.is_on:
                    _review(served, rule)


def still_stands(served: Served, rule: AutoConfirm) -> bool:
    """Turns it off if it does not. Call it inside a transaction."""
    if reason := why_never(served.spec, rule.queue, rule.reader):
        _turn_off(rule, _ITSELF, reason)
    elif reason := disagreement(rule):
        # Or the evidence that has just proved misleading would let it straight back on.
        rule.evidence_from = timezone.now()
        _turn_off(rule, _ITSELF, reason)
    return rule.is_on


def _fault(served: Served, rule: AutoConfirm) -> bool:
    return bool(
        rule.reader != served.reader.name
        or why_never(served.spec, rule.queue, rule.reader)
        or disagreement(rule)
    )


def _review(served: Served, rule: AutoConfirm) -> None:
    if not still_stands(served, rule):
        return
    threshold = _earned(rule)
    if rule.reader != served.reader.name:
        _turn_off(rule, _ITSELF, f"the service no longer uses the {rule.reader} reader")
    elif rule.threshold and not threshold:
        _turn_off(rule, _ITSELF, "people's confirmations no longer show the precision")
    elif threshold != rule.threshold:
        rule.threshold = threshold
        rule.save()
        AuditEntry.add(_ITSELF, "automation earned", queue=rule.queue, threshold=threshold)


def _earned(rule: AutoConfirm) -> float | None:
    return earned_threshold(bands_of(rule.queue, rule.reader, rule.evidence_from), rule.precision)


def _turn_off(rule: AutoConfirm, by: str, because: str) -> None:
    rule.is_on, rule.threshold, rule.turned_off_because = False, None, because
    rule.save()
    AuditEntry.add(by, "automation turned off", queue=rule.queue, because=because)


Fate = FirstRouting.Fate

SAMPLE = 0.1
# A sample that nobody looks at guards nothing.
MOST_SAMPLES_WAITING = 25


def confirm_where_earned(served: Served, tickets: Sequence[StoredTicket], **_: object) -> None:
    """Runs in the transaction that made the tickets. Notes how each was routed, as evidence."""
    if not (routings := _first_routings(served, tickets)):
        return
    for rule in AutoConfirm.objects.filter(is_on=True, threshold__isnull=False):
        assert rule.threshold
        sure = [
            each
            for each in routings
            if (each.queue, each.reader) == (rule.queue, rule.reader)
            and each.confidence >= rule.threshold
        ]
        if sure and still_stands(served, rule):
            _confirm(sure, MOST_SAMPLES_WAITING - samples_waiting(rule.queue))
    FirstRouting.objects.bulk_create(routings)


def _first_routings(served: Served, tickets: Sequence[StoredTicket]) -> list[FirstRouting]:
    # From the store, since an incident may just have taken some.
    same = StoredTicket.objects.filter(pk__in=[each.pk for each in tickets])
    stored = {pk: rest for pk, *rest in same.values_list("pk", "state", "incident", "revision")}
    return [
        FirstRouting(
            ticket=each,
            queue=each.queue,
            priority=each.priority,
            reader=served.reader.name,
            confidence=confidence_of(reading),
        )
        for each in tickets
        if stored[each.pk] == [StoredTicket.State.OPEN, None, each.revision]
        and is_eligible(served.spec, each, reading := each.ticket.case.reading)
    ]


def _confirm(routings: Sequence[FirstRouting], room: int) -> None:
    for routing in routings:
        if room <= 0:
            return
        stored = routing.ticket
        if _is_drawn(stored):
            routing.fate = Fate.SAMPLED
            append(stored, Sampled(SYSTEM, timezone.now()))
            room -= 1
        else:
            routing.fate = Fate.CONFIRMED
            append(stored, Confirmed(SYSTEM, timezone.now(), StoredTicket.How.AUTO))


def _is_drawn(stored: StoredTicket) -> bool:
    """No sender can foresee it, yet a batch that is run again after a crash draws the same."""
    draw = salted_hmac("automation sample", str(stored.pk)).digest()
    return int.from_bytes(draw[:4]) < SAMPLE * 2**32
