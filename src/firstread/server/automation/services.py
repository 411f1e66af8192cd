"""Turns a queue's automation on and off, and confirms the new tickets that it has earned."""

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

MIN_PRECISION, MAX_PRECISION = 0.8, 0.995
# The share of tickets that are left for a person, as a check.
SAMPLE = 0.1
# A sample that nobody looks at guards nothing.
MAX_SAMPLES_WAITING = 25


def why_never(spec: DeskSpec, queue: str, reader: str) -> str | None:
    """Return why this queue cannot be confirmed automatically, or None if it can."""
    if queue not in spec.queues:
        return "the desk has no such queue"
    if spec.is_costly(queue):
        return "the queue is costly"
    if reader == KeywordReader.name:
        return "the keywords reader's confidence is a share of votes, and not a probability"
    return None


def turn_on(queue: str, precision: float, by: str) -> AutoConfirm:
    """Turn a queue's automation on. It confirms nothing until the evidence shows `precision`."""
    served = live.current
    reader = served.reader.name
    if reason := why_never(served.spec, queue, reader):
        raise InputError(f"That queue cannot be confirmed automatically: {reason}.")
    if not MIN_PRECISION <= precision <= MAX_PRECISION:
        raise InputError(f"Give a precision from {MIN_PRECISION:.0%} to {MAX_PRECISION:.1%}.")
    with write_transaction():
        rule = AutoConfirm.objects.filter(queue=queue).first() or AutoConfirm(queue=queue)
        rule.is_on, rule.precision, rule.reader, rule.threshold = True, precision, reader, None
        rule.turned_off_because = ""
        rule.save()
        AuditEntry.add(by, "automation turned on", queue=queue, precision=precision)
        _recheck(served, rule)
    return rule


@write_transaction()
def turn_off(queue: str, by: str) -> None:
    if rule := AutoConfirm.objects.filter(queue=queue, is_on=True).first():
        _turn_off(rule, by, "a lead chose to")


def recheck_automation() -> None:
    """Bring each queue's automation in line with the evidence and the desk."""
    served = live.current
    for rule in AutoConfirm.objects.filter(is_on=True):
        # Looked at first without the write lock, since it seldom changes.
        if (
            rule.reader != served.reader.name
            or why_never(served.spec, rule.queue, rule.reader)
            or disagreement(rule)
            or _earned(rule) != rule.threshold
        ):
            with write_transaction():
                rule.refresh_from_db()
                if rule.is_on:
                    _recheck(served, rule)


def _turn_off_if_unsafe(served: Served, rule: AutoConfirm) -> bool:
    """Turn it off if the desk bars it or people disagree with it, and return whether it is off."""
    if reason := why_never(served.spec, rule.queue, rule.reader):
        _turn_off(rule, SYSTEM, reason)
    elif reason := disagreement(rule):
        # Or the evidence that has just proved misleading would let it straight back on.
        rule.evidence_from = timezone.now()
        _turn_off(rule, SYSTEM, reason)
    return not rule.is_on


def _recheck(served: Served, rule: AutoConfirm) -> None:
    if _turn_off_if_unsafe(served, rule):
        return
    threshold = _earned(rule)
    if rule.reader != served.reader.name:
        _turn_off(rule, SYSTEM, f"the service no longer uses the {rule.reader} reader")
    elif rule.threshold and not threshold:
        _turn_off(rule, SYSTEM, "people's confirmations no longer show the precision")
    elif threshold != rule.threshold:
        rule.threshold = threshold
        rule.save()
        AuditEntry.add(SYSTEM, "automation earned", queue=rule.queue, threshold=threshold)


def _earned(rule: AutoConfirm) -> float | None:
    return earned_threshold(bands_of(rule.queue, rule.reader, rule.evidence_from), rule.precision)


def _turn_off(rule: AutoConfirm, by: str, because: str) -> None:
    rule.is_on, rule.threshold, rule.turned_off_because = False, None, because
    rule.save()
    AuditEntry.add(by, "automation turned off", queue=rule.queue, because=because)


def confirm_where_earned(served: Served, tickets: Sequence[StoredTicket], **_: object) -> None:
    """Confirm or sample new tickets, and keep their routings as evidence, in their transaction."""
    routings = [
        FirstRouting(
            ticket=each,
            queue=each.queue,
            priority=each.priority,
            reader=served.reader.name,
            confidence=confidence_of(each.ticket.case.reading),
        )
        for each in tickets
        if _is_eligible(served.spec, each)
    ]
    if not routings:
        return
    for rule in AutoConfirm.objects.filter(is_on=True, threshold__isnull=False):
        assert rule.threshold
        sure = [
            each
            for each in routings
            if (each.queue, each.reader) == (rule.queue, rule.reader)
            and each.confidence >= rule.threshold
        ]
        if sure and not _turn_off_if_unsafe(served, rule):
            _confirm(sure, MAX_SAMPLES_WAITING - samples_waiting(rule.queue))
    FirstRouting.objects.bulk_create(routings)


def _is_eligible(spec: DeskSpec, stored: StoredTicket) -> bool:
    """Return whether automation may confirm a new ticket. Only such tickets are evidence."""
    reading = stored.ticket.case.reading
    return not (
        why_never(spec, stored.queue, reading.reader)
        or stored.state != StoredTicket.State.OPEN
        or not stored.priority
        or stored.flags
        or stored.urgency == StoredTicket.Urgency.WATCHED
        or reading.unreadable
        # A reply in the same batch, or an incident, has changed it since it was first routed.
        or stored.revision > 1
    )


def confidence_of(reading: Reading) -> float:
    """Return the probability that every fact is right if the reader gives it, else the theme's."""
    return reading.confidence if reading.all_right is None else reading.all_right


def _confirm(routings: Sequence[FirstRouting], room: int) -> None:
    """Confirm or sample each ticket, and stop once `room` more samples are waiting."""
    for routing in routings:
        if room <= 0:
            return
        stored = routing.ticket
        if _is_sampled(stored):
            routing.fate = FirstRouting.Fate.SAMPLED
            append(stored, Sampled(SYSTEM, timezone.now()))
            room -= 1
        else:
            routing.fate = FirstRouting.Fate.CONFIRMED
            append(stored, Confirmed(SYSTEM, timezone.now(), StoredTicket.How.AUTO))


def _is_sampled(stored: StoredTicket) -> bool:
    """Draw the sample, so that no sender can foresee it and a rerun batch draws the same."""
    draw = salted_hmac("automation sample", str(stored.pk)).digest()
    return int.from_bytes(draw[:4]) < SAMPLE * 2**32
