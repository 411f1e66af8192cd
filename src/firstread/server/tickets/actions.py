"""What people do to a ticket. Each names the revision that they saw, so nothing is overwritten."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError, unknown
from firstread.masking import mask
from firstread.message import UNSURE_MATCH, Record
from firstread.rules.clock import due_at
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.sync.outbox import enqueue
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.priors import repeats_before
from firstread.server.tickets.recounting import recount
from firstread.server.tickets.standing import forced_into, is_held, readable_under, restand
from firstread.tickets.repeats import Repeats
from firstread.tickets.ticket import open_ticket
from firstread.util.text import fold, storable

State = StoredTicket.State
How = StoredTicket.How


class ConflictError(FirstreadError):
    """The ticket is no longer as the caller saw it."""


class LeadOnlyError(InputError):
    def __init__(self) -> None:
        super().__init__("An incident is holding this dispatch, and a lead decides it.")


@contextmanager
def changing(number: int, revision: int | None) -> Iterator[StoredTicket]:
    """Raises StoredTicket.DoesNotExist or ConflictError. A `revision` of None takes any."""
    with transaction.atomic():
        stored = StoredTicket.objects.select_for_update().get(pk=number)
        if revision is not None and stored.revision != revision:
            raise ConflictError(f"{_latest_change(stored)} Nothing of yours was saved.")
        yield stored


def confirm(
    number: int, revision: int | None, by: str, how: How = How.SINGLE, *, is_lead: bool = False
) -> StoredTicket:
    with changing(number, revision) as stored:
        if stored.state not in StoredTicket.AWAITING:
            raise ConflictError(f"This ticket is already {stored.state}.")
        if is_held(stored) and not is_lead:
            raise LeadOnlyError
        if not stored.priority:
            raise InputError("A refusal has no queue to confirm. Correct it, or force a queue.")
        if stored.has_unread_reply and stored.forced_because:
            how = How.FORCED
        was_how, was_by, was_at = stored.confirmed_how, stored.confirmed_by, stored.confirmed_at
        set_confirmed(stored, by, how)
        if was_how == How.SINGLE and how == How.BULK:
            # A person's word stands, but only on the thread as they read it.
            stored.confirmed_how, stored.confirmed_by, stored.confirmed_at = was_how, was_by, was_at
            stored.save()
    return stored


def set_confirmed(stored: StoredTicket, by: str, how: How) -> None:
    """Call it inside a transaction."""
    stored.state = State.RESOLVED if stored.resolved_at else State.CONFIRMED
    stored.confirmed_how, stored.confirmed_by, stored.confirmed_at = how, by, timezone.now()
    stored.revision += 1
    stored.save()
    AuditEntry.add(
        by, "confirmed", stored.pk, how=how, queue=stored.queue, priority=stored.priority
    )
    enqueue(stored)


def correct(
    number: int,
    revision: int | None,
    by: str,
    facts: Mapping[str, object] | None = None,
    record: Record | None = None,
    how: How = How.SINGLE,
    *,
    is_lead: bool = False,
) -> StoredTicket:
    """Runs today's rules on the ticket again. Naming the main fact settles every doubt about it.

    Only a lead's correction may end a hold, but anyone's may reveal a watched value.
    """
    served = live.follow()
    rulebook = served.rulebook
    spec = rulebook.spec
    if mistaken := [name for name in facts or () if name not in spec.facts]:
        raise InputError(unknown("fact", mistaken[0], spec.facts))
    stated = {name: spec.vocabularies[name].parse(cell) for name, cell in (facts or {}).items()}
    if record:
        _check_record(spec, record)
    with changing(number, revision) as stored:
        _check_live(stored, served)
        must_stay_held = is_held(stored) and not is_lead
        case, old_device = readable_under(spec, stored.ticket).case, stored.device
        changed = {name: v for name, v in stated.items() if v != case.reading.facts[name]}
        reading = replace(case.reading, facts={**case.reading.facts, **stated})
        if spec.main_fact in stated:
            reading = replace(reading, confidence=1.0, unreadable=None, suspected=())
        if spec.main_fact in changed:
            reading = replace(reading, relied_on=(), runner_up=case.reading.facts[spec.main_fact])
        case = replace(case, reading=reading)
        if record:
            chosen = replace(record, matched_by="a person")
            case = replace(case, record=chosen, flags=case.flags - {*UNSURE_MATCH})
            stored.words += "".join(
                f"\n{name}" for name in (record.customer_id, record.serial) if name
            )
        device = fold(case.certain_serial or "")
        if device != old_device and stored.ref:
            # Its own row in the history would go on counting against the wrong device.
            twins = StoredTicket.objects.filter(ref=stored.ref).values_list("pk", "state", "device")
            own = [pk for pk, *where in twins if where == [State.HISTORY, old_device]]
            StoredTicket.objects.filter(pk__in=own).update(counts_as_repeat=False)
        stays_in_incident = stored.incident_id and spec.main_fact not in changed
        priors = Repeats(spec) if stays_in_incident else repeats_before(spec, device, stored)
        stored.was_corrected |= bool(changed)
        # A resolved ticket is not confirmed again, so this is the last word on its reading.
        if is_last_word := stored.state == State.RESOLVED and bool(stated):
            stored.confirmed_by, stored.confirmed_how = by, how
            stored.confirmed_at = timezone.now()
        restand(stored, spec, open_ticket(rulebook, case, priors), by, "a correction")
        if must_stay_held and not (
            is_held(stored) or reading.facts[spec.main_fact] in spec.watched
        ):
            raise LeadOnlyError
        AuditEntry.add(
            by, "corrected", number, facts=changed, record=bool(record), queue=stored.queue
        )
        if is_last_word and stored.priority:
            enqueue(stored)
        recount(dict.fromkeys([old_device, device], stored.received), already_right=[number])
    return stored


def force(
    number: int, revision: int | None, by: str, queue: str, reason: str, *, is_lead: bool = False
) -> StoredTicket:
    """Confirms the ticket into a queue that the rules did not choose."""
    served = live.follow()
    rulebook = served.rulebook
    spec = rulebook.spec
    if queue not in spec.queues:
        raise InputError(unknown("queue", queue, spec.queues))
    if queue == spec.refusal:
        raise InputError(f"{queue} is for tickets that have no queue yet. Choose another.")
    reason = storable(reason).strip()
    if not 0 < len(reason) <= limits.FIELD_CHARACTERS:
        raise InputError(
            f"Forcing a queue needs a reason, of at most {limits.FIELD_CHARACTERS:,} characters."
        )
    with changing(number, revision) as stored:
        _check_live(stored, served)
        if is_held(stored) and not is_lead:
            raise LeadOnlyError
        before, counted = readable_under(spec, stored.ticket), stored.counts_as_repeat
        decision = forced_into(rulebook, before, queue)
        due = due_at(spec, decision.plan, before.case.received, decision.due_hours)
        stored.forced_because = mask(reason)
        restand(stored, spec, replace(before, decision=decision, due_at=due), by, "a forced queue")
        set_confirmed(stored, by, How.FORCED)
        if counted != stored.counts_as_repeat:
            recount({stored.device: stored.received})
    return stored


def _check_record(spec: DeskSpec, record: Record) -> None:
    if record.plan and record.plan not in spec.plans:
        raise InputError(unknown("plan", record.plan, spec.plans))
    if mistaken := [family for family in record.families if family not in spec.devices]:
        raise InputError(unknown("device family", mistaken[0], spec.devices))


def _check_live(stored: StoredTicket, served: Served) -> None:
    if not live.is_active(served):
        raise ConflictError("The desk changed just now. Nothing of yours was saved; try again.")
    if stored.state in (State.HISTORY, State.SPAM):
        raise ConflictError(f"This ticket is {stored.state}, and cannot be changed.")


def _latest_change(stored: StoredTicket) -> str:
    entry = AuditEntry.objects.filter(ticket_number=stored.pk).last()
    earlier = stored.earlier.last()
    if (
        earlier
        and earlier.replaced_by == "firstread"
        and not (entry and entry.at > earlier.replaced_at)
    ):
        return f"This ticket changed while you had it open ({earlier.because})."
    if entry:
        return f"This ticket changed while you had it open: {entry.action}, by {entry.actor}."
    return "This ticket changed while you had it open."
