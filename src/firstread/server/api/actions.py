"""The operations that change a ticket: confirm, correct, force, response and outcome."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.http import HttpRequest
from django.utils import timezone
from ninja import Router
from pydantic import BaseModel, Field

from firstread.errors import InputError
from firstread.intake.customers.matcher import Matcher
from firstread.intake.rows import default_record
from firstread.message import Flag, Message, Record
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.services import find_person
from firstread.server.api.auth import Token, caller_of
from firstread.server.api.schemas import RequestBody, Time, responses
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.tickets import actions
from firstread.server.tickets.actions import OutcomeUpdate, record_outcome, record_response
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.ticket import How
from firstread.util.text import normalize_name

router = Router()

_DECIDE, _OUTCOMES = Token(Scope.DECIDE), Token(Scope.OUTCOMES)
_CLOCK_SKEW = timedelta(minutes=5)


class RecordChange(RequestBody):
    """What is left out comes from the customer list or, for the same customer, stays as it is."""

    customer_id: str | None = None
    serial: str | None = None
    plan: str | None = None
    device_family: str | None = None


class Confirmation(RequestBody):
    revision: int = Field(description="As last fetched. If the ticket has changed since: 409.")
    person: str | None = Field(
        None, max_length=200, description="The agent or lead who looked at this one ticket."
    )


class Correction(Confirmation):
    facts: dict[str, str | bool | int | None] | None = None
    record: RecordChange | None = None


class Forcing(Confirmation):
    queue: str
    reason: str


class Event(RequestBody):
    revision: int | None = Field(None, description="If it is given, and is not the latest: 409.")
    at: Time | None = Field(None, description="When it happened. The default is now.")


class OutcomeReport(Event, OutcomeUpdate):
    """Only the fields that are given replace what was recorded before."""


class Standing(BaseModel):
    """A ticket after a change. Its text needs the read scope, and so is not here."""

    number: int
    revision: int
    state: str
    queue: str
    priority: str | None
    due_at: datetime
    confirmed_how: str | None


_CHANGED = responses({200: Standing}, 404, 409)
_NOW = Event(revision=None, at=None)


@router.post("/tickets/{int:number}/confirm", auth=_DECIDE, tags=["Deciding"], response=_CHANGED)
def confirm(request: HttpRequest, number: int, call: Confirmation) -> Standing:
    """Confirms the routing.

    It counts as `single`, and is learnt from, only if `person` names an active agent or lead.
    Otherwise it counts as `bulk`. A dispatch that an incident holds needs `person` to be a lead.
    """
    by, how, is_lead = _author(request, call)
    return _summary(actions.confirm(number, call.revision, by, how, is_lead=is_lead))


@router.post("/tickets/{int:number}/correct", auth=_DECIDE, tags=["Deciding"], response=_CHANGED)
def correct(request: HttpRequest, number: int, call: Correction) -> Standing:
    """Corrects facts, the customer or the device, and runs the rules again. It does not confirm."""
    by, how, is_lead = _author(request, call)
    record = None
    if call.record:
        old = StoredTicket.objects.get(pk=number).ticket.case.record
        record = _corrected_record(call.record, old)
    if not (call.facts or record):
        raise InputError("a correction needs facts or a record")
    stored = actions.correct(number, call.revision, by, call.facts, record, how, is_lead=is_lead)
    return _summary(stored)


@router.post("/tickets/{int:number}/force", auth=_DECIDE, tags=["Deciding"], response=_CHANGED)
def force(request: HttpRequest, number: int, call: Forcing) -> Standing:
    """Confirms the ticket into a queue that the rules did not choose. It is never learnt from."""
    by, _, is_lead = _author(request, call)
    stored = actions.force(number, call.revision, by, call.queue, call.reason, is_lead=is_lead)
    return _summary(stored)


@router.post("/tickets/{int:number}/response", auth=_OUTCOMES, tags=["Outcomes"], response=_CHANGED)
def first_response(request: HttpRequest, number: int, call: Event = _NOW) -> Standing:
    """Records that the customer was answered. The earliest time that is reported stands."""
    at = _checked_time(call.at, number)
    return _summary(record_response(number, call.revision, caller_of(request), at))


@router.post("/tickets/{int:number}/outcome", auth=_OUTCOMES, tags=["Outcomes"], response=_CHANGED)
def outcome(request: HttpRequest, number: int, call: OutcomeReport) -> Standing:
    """Records how the ticket went. `at` is when it was resolved."""
    by = caller_of(request)
    given = OutcomeUpdate(**call.model_dump(exclude_unset=True, exclude=set(Event.model_fields)))
    return _summary(
        record_outcome(number, call.revision, by, given, _checked_time(call.at, number))
    )


def _summary(stored: StoredTicket) -> Standing:
    return Standing(
        number=stored.pk,
        revision=stored.revision,
        state=stored.state,
        queue=stored.queue,
        priority=stored.priority or None,
        due_at=stored.due_at.astimezone(live.current.spec.zone),
        confirmed_how=stored.confirmed_how or None,
    )


def _author(request: HttpRequest, call: Confirmation) -> tuple[str, How, bool]:
    """Return who acts, how their confirmation counts, and whether they are a lead."""
    token = caller_of(request)
    person = find_person(call.person) if call.person else None
    if person and person.is_active and person.can_work:
        return f"{person.name} via {token}", How.SINGLE, person.is_lead
    return token, How.BULK, False


def _corrected_record(change: RecordChange, old: Record) -> Record | None:
    """Return the record with the change applied, or None if the change names nothing."""
    served = live.current
    if (named := default_record(served.spec, change.model_dump())) == Record():
        return None
    named = replace(named, customer_id=named.customer_id or old.customer_id)
    is_same_customer = normalize_name(named.customer_id or "") == normalize_name(
        old.customer_id or ""
    )
    if is_same_customer and not named.serial:
        return replace(old, plan=named.plan or old.plan, families=named.families or old.families)
    matcher = Matcher(served.spec, directory_of(served))
    message = Message(id="", origin="", received=timezone.now(), record=named)
    if Flag.OTHER_CUSTOMERS_SERIAL in (found := matcher.match(message)).flags:
        raise InputError("that serial is listed for another customer; send their customer_id too")
    record = matcher.with_record(message, found, None).record
    if not is_same_customer:
        return record
    return replace(record, plan=record.plan or old.plan, families=record.families or old.families)


def _checked_time(at: datetime | None, number: int) -> datetime | None:
    """Refuse an impossible time, which would count for good as a clock that was met."""
    if not at:
        return None
    received = StoredTicket.objects.only("received").get(pk=number).received
    if at > timezone.now() + _CLOCK_SKEW:
        raise InputError("at is in the future")
    if at < received - _CLOCK_SKEW:
        raise InputError("at is before the ticket was received")
    return max(at, received)
