"""What people do to a ticket. Each action checks that it is allowed, and appends one event.

It names the revision that its author saw, so that it cannot overwrite what they did not see.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.desk.sections import Remedy
from firstread.errors import FirstreadError, InputError, describe_unknown
from firstread.masking import mask
from firstread.message import Record
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.tickets.corrections import remember
from firstread.server.tickets.events import append
from firstread.server.tickets.models import StoredTicket, ThreadKey
from firstread.server.tickets.repeats import count_for, recount
from firstread.server.tickets.signals import tickets_changed
from firstread.server.tickets.timeline import recent_changes
from firstread.tickets import events
from firstread.tickets.threads import Identity
from firstread.tickets.ticket import How, State
from firstread.util.text import storable


class ConflictError(FirstreadError):
    """Something is no longer as the caller saw it."""


class LeadOnlyError(InputError):
    def __init__(self) -> None:
        super().__init__("An incident is holding this dispatch, and a lead decides it.")


@contextmanager
def changing(number: int, revision: int | None) -> Iterator[StoredTicket]:
    """Lock the store and give the ticket. A `revision` of None accepts any.

    Raises StoredTicket.DoesNotExist or ConflictError.
    """
    with write_transaction():
        stored = StoredTicket.objects.get(pk=number)
        if revision is not None and stored.revision != revision:
            changes = recent_changes(stored, revision)
            raise ConflictError(
                f"This ticket changed while you had it open: {changes}. Nothing of yours was saved."
            )
        yield stored


def confirm(
    number: int,
    revision: int | None,
    by: str,
    how: How = How.SINGLE,
    *,
    is_lead: bool = False,
    at: datetime | None = None,
) -> StoredTicket:
    """Confirm the routing of a ticket that waits for a person."""
    with changing(number, revision) as stored:
        if stored.state not in StoredTicket.AWAITING:
            raise ConflictError(f"This ticket is already {stored.state}.")
        if stored.ticket.is_held and not is_lead:
            raise LeadOnlyError
        if not stored.priority:
            raise InputError("A refusal has no queue to confirm. Correct it, or force a queue.")
        if stored.has_unread_reply and how != How.SINGLE:
            raise InputError("This ticket has a new reply, so a person must read and confirm it.")
        _check_no_watched_suggestion(stored)
        append(stored, events.Confirmed(by, at or timezone.now(), How(how)))
        if stored.confirmed_how == How.SINGLE:
            remember(stored)
    return stored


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
    """Correct facts or the record, and run today's rules on the ticket again.

    Only a lead's correction may release a held dispatch, but anyone's may reveal a watched value.
    """
    served = live.follow()
    spec = served.spec
    if mistaken := [name for name in facts or () if name not in spec.facts]:
        raise InputError(describe_unknown("fact", mistaken[0], spec.facts))
    stated = {name: spec.vocabularies[name].parse(cell) for name, cell in (facts or {}).items()}
    if record:
        _check_record(spec, record)
    with changing(number, revision) as stored:
        _check_changeable(stored, served)
        before, old_device = stored.ticket, stored.device
        event = events.Corrected(by, timezone.now(), stated, record, how=How(how))
        case = event.corrected_case(spec, before)
        if case.certain_serial != before.case.certain_serial:
            _supersede_history_row(stored, by)
        append(stored, replace(event, repeats=count_for(spec, case, number)), served.rulebook)
        is_released = before.is_held and not stored.ticket.is_held
        if is_released and not (is_lead or case.theme(spec) in spec.watched):
            raise LeadOnlyError
        if stated and how == How.SINGLE:
            remember(stored)
        if case.record.customer_id != before.case.record.customer_id:
            _open_thread_to_new_customer(stored)
        recount(dict.fromkeys([old_device, stored.device], stored.received), [number])
        tickets_changed.send(StoredTicket, tickets=[stored])
    return stored


def force(
    number: int,
    revision: int | None,
    by: str,
    queue: str,
    reason: str,
    *,
    is_lead: bool = False,
    at: datetime | None = None,
) -> StoredTicket:
    """Confirm the ticket into a queue that the rules did not choose."""
    served = live.follow()
    spec = served.spec
    if queue not in spec.queues:
        raise InputError(describe_unknown("queue", queue, spec.queues))
    if queue == spec.refusal:
        raise InputError(f"{queue} is for tickets that have no queue yet. Choose another.")
    reason = storable(reason).strip()
    if not 0 < len(reason) <= limits.FIELD_CHARACTERS:
        raise InputError(
            f"Forcing a queue needs a reason, of at most {limits.FIELD_CHARACTERS:,} characters."
        )
    with changing(number, revision) as stored:
        _check_changeable(stored, served)
        if stored.ticket.is_held and not is_lead:
            raise LeadOnlyError
        _check_no_watched_suggestion(stored)
        was_counted = stored.counts_as_repeat
        event = events.Forced(by, at or timezone.now(), queue, mask(reason))
        append(stored, event, served.rulebook)
        if was_counted != stored.counts_as_repeat:
            recount({stored.device: stored.received})
    return stored


def _check_no_watched_suggestion(stored: StoredTicket) -> None:
    spec, suggestion = live.current.spec, stored.ticket.suggestion
    if suggestion and (theme := suggestion.facts.get(spec.main_fact)) in spec.watched:
        raise InputError(
            f"A reply reads as {theme}. First change the theme to that, or correct it to"
            f" {stored.theme} to keep it."
        )


def _check_record(spec: DeskSpec, record: Record) -> None:
    if record.plan and record.plan not in spec.plans:
        raise InputError(describe_unknown("plan", record.plan, spec.plans))
    if mistaken := [family for family in record.families if family not in spec.devices]:
        raise InputError(describe_unknown("device family", mistaken[0], spec.devices))


def _check_changeable(stored: StoredTicket, served: Served) -> None:
    if not live.is_active(served):
        raise ConflictError("The desk changed just now. Nothing of yours was saved; try again.")
    if stored.state in (State.HISTORY, State.SPAM):
        raise ConflictError(f"This ticket is {stored.state}, and cannot be changed.")


def _supersede_history_row(stored: StoredTicket, by: str) -> None:
    """The ticket's own row in the history would go on counting against the wrong device."""
    for twin in StoredTicket.objects.filter(ref=stored.ref) if stored.ref else ():
        if (twin.state, twin.device, twin.counts_as_repeat) == (State.HISTORY, stored.device, True):
            append(twin, events.Superseded(by, timezone.now()))


def _open_thread_to_new_customer(stored: StoredTicket) -> None:
    """Let the chosen customer's other people reply to the messages that are already in it."""
    record = stored.ticket.case.record
    for row in stored.messages.exclude(data=""):
        keys = Identity.of(replace(row.message, record=record)).offers
        ThreadKey.link(dict.fromkeys(keys, stored.pk), replace=False)


class OutcomeUpdate(BaseModel):
    """Only the fields that are given replace what was recorded before."""

    model_config = ConfigDict(extra="forbid")

    exchanges: Annotated[int, Field(ge=0, le=100_000)] | None = None
    answer: Annotated[str, Field(max_length=20_000)] | None = None
    remedy: Remedy | None = None
    at_risk: bool = False
    lost: bool = False
    resolved: bool = False


def record_response(
    number: int, revision: int | None, by: str, at: datetime | None = None
) -> StoredTicket:
    """Record when the customer was first answered, unless an earlier time is known."""
    now = timezone.now()
    with changing(number, revision) as stored:
        known = stored.first_response_at
        if not known or max(at or now, stored.received) < known:
            append(stored, events.Responded(by, now, at or now))
    return stored


def record_outcome(
    number: int, revision: int | None, by: str, outcome: OutcomeUpdate, at: datetime | None = None
) -> StoredTicket:
    """Record the fields that are given. `at` is when the ticket was resolved."""
    fields = outcome.model_dump(exclude_unset=True)
    if "answer" in fields:
        fields["answer"] = mask(storable(fields["answer"] or "")) or None
    with changing(number, revision) as stored:
        append(stored, events.OutcomeRecorded(by, timezone.now(), fields, at))
        tickets_changed.send(StoredTicket, tickets=[stored])
    return stored
