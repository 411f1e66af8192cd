"""Taking tickets into an incident, and what a lead decides about it and its held dispatches."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.incidents.models import Incident
from firstread.server.tickets.actions import ConflictError, force
from firstread.server.tickets.events import append
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.repeats import earliest_by_device, recount
from firstread.tickets.events import SYSTEM, Confirmed, DispatchHeld, JoinedIncident
from firstread.tickets.ticket import How, State

_EXCLUDED_STATES = (State.HISTORY, State.SPAM)
_EXCLUDED_URGENCIES = (StoredTicket.Urgency.WATCHED, StoredTicket.Urgency.REFUSED)


def may_be_an_incident(spec: DeskSpec, theme: str) -> bool:
    """Return whether the desk has this theme, and it is neither watched nor unknown."""
    barred = theme in spec.watched or theme == format_value(spec.main.unknown)
    return not barred and theme in map(format_value, spec.main.domain)


def in_no_incident() -> QuerySet[StoredTicket]:
    # Not `incident=None`, which tempts SQLite to walk that index: nearly every ticket is in it.
    return StoredTicket.objects.exclude(incident__gt=0)


def absorbable() -> QuerySet[StoredTicket]:
    """Return the tickets that some incident could take."""
    tickets = in_no_incident().exclude(state__in=_EXCLUDED_STATES)
    return tickets.exclude(urgency__in=_EXCLUDED_URGENCIES)


def candidates(incident: Incident) -> QuerySet[StoredTicket]:
    """Return the tickets that this incident would take."""
    span = incident.began, incident.ended or incident.until
    return absorbable().filter(theme=incident.theme, received__range=span)


def absorb_changed(tickets: Sequence[StoredTicket], **_: object) -> None:
    """Take new and changed tickets into the open incidents, and bring each object up to date."""
    for incident in Incident.absorbing(timezone.now()):
        numbers = {stored.pk for stored in tickets if stored.theme == incident.theme}
        if not (numbers and may_be_an_incident(live.current.spec, incident.theme)):
            continue
        for member in StoredTicket.objects.filter(pk__in=numbers, incident=incident):
            _hold_if_costly(incident, member)
        numbers |= _absorb(incident, candidates(incident).filter(pk__in=numbers))
        for stored in tickets:
            if stored.pk in numbers:
                stored.refresh_from_db()


def _absorb(incident: Incident, tickets: QuerySet[StoredTicket]) -> set[int]:
    """Hold each costly dispatch, and confirm the other tickets that need no person's reading.

    Returns the numbers of later tickets whose repeat count changed as a result.
    """
    members, by = list(tickets.order_by("received", "pk")), incident.accepted_by
    for stored in members:
        ticket = stored.ticket
        needs_a_person = ticket.has_been_handled or ticket.is_sampled or ticket.has_unread_reply
        append(stored, JoinedIncident(by, timezone.now(), incident.pk))
        _hold_if_costly(incident, stored)
        if stored.state == State.OPEN and stored.priority and not needs_a_person:
            append(stored, Confirmed(by, timezone.now(), How.BULK))
    return recount(earliest_by_device(members))


def _hold_if_costly(incident: Incident, stored: StoredTicket) -> None:
    specs = live.current.spec, rulebook_of(stored.desk_version).spec
    is_undecided = stored.state == State.OPEN and not (stored.confirmed_at or stored.ticket.forced)
    if is_undecided and any(spec.is_costly(stored.queue) for spec in specs):
        append(stored, DispatchHeld(incident.accepted_by, timezone.now()))


@write_transaction()
def accept(pk: int, by: str) -> Incident:
    """Open a proposed incident, and take in its tickets."""
    incident, now = _get_in_state(pk, Incident.State.PROPOSED), timezone.now()
    if not may_be_an_incident(live.current.spec, incident.theme):
        raise ConflictError(f"The desk has changed, and {incident.theme} cannot be an incident.")
    if incident.until <= now:
        raise ConflictError("This proposal has lapsed.")
    incident.state, incident.accepted_by, incident.accepted_at = Incident.State.ACCEPTED, by, now
    _keep_open(incident, by, "incident accepted")
    _absorb(incident, candidates(incident))
    return incident


@write_transaction()
def extend(pk: int, by: str) -> Incident:
    """Keep an incident open for the desk's `open_hours` from now."""
    incident = _get_in_state(pk, Incident.State.ACCEPTED)
    _keep_open(incident, by, "incident extended")
    return incident


@write_transaction()
def dismiss(pk: int, by: str) -> Incident:
    incident = _get_in_state(pk, Incident.State.PROPOSED)
    return _end(incident, Incident.State.DISMISSED, by, timezone.now())


@write_transaction()
def close(pk: int, by: str) -> Incident:
    """End an incident. Its held dispatches stay held until a lead decides them."""
    return _end(
        _get_in_state(pk, Incident.State.ACCEPTED), Incident.State.CLOSED, by, timezone.now()
    )


def end_overdue(now: datetime) -> None:
    """Close each accepted incident whose time is up, and let each such proposal lapse."""
    overdue = Incident.objects.filter(state__in=Incident.LIVE, until__lte=now)
    if not overdue.exists():
        return
    with write_transaction():
        for incident in overdue:
            state = Incident.State.CLOSED if incident.accepted_at else Incident.State.LAPSED
            _end(incident, state, SYSTEM, incident.until)


@write_transaction()
def decide_held(
    pk: int, seen: Mapping[int, int], by: str, queue: str | None = None, reason: str = ""
) -> int:
    """Confirm held dispatches, or send them to `queue`, and return how many were decided.

    `seen` has each ticket's revision as the lead saw it. One that has changed since is left,
    and so is one with a new reply, which may call the dispatch off.
    """
    if not seen:
        raise InputError("Choose at least one ticket.")
    held = StoredTicket.objects.filter(incident=pk, state=StoredTicket.State.DISPATCH_HELD)
    unchanged = [
        each for each in held if seen.get(each.pk) == each.revision and not each.has_unread_reply
    ]
    for stored in unchanged:
        if queue is None:
            append(stored, Confirmed(by, timezone.now(), How.BULK))
        else:
            force(stored.pk, stored.revision, by, queue, reason, is_lead=True)
    if unchanged:
        AuditEntry.add(by, "dispatches decided", incident=pk, tickets=len(unchanged), queue=queue)
    return len(unchanged)


def _get_in_state(pk: int, state: Incident.State) -> Incident:
    incident = Incident.objects.get(pk=pk)
    if incident.state != state:
        who = incident.ended_by or incident.accepted_by
        by = f", by {who}" if who not in ("", SYSTEM) else ""
        raise ConflictError(f"This incident is {incident.state}{by}. Nothing was changed.")
    return incident


def _keep_open(incident: Incident, by: str, action: str) -> None:
    incident.until = timezone.now() + timedelta(hours=live.current.spec.incidents.open_hours)
    incident.save()
    AuditEntry.add(by, action, incident=incident.pk, theme=incident.theme)


def _end(incident: Incident, state: Incident.State, by: str, at: datetime) -> Incident:
    incident.state, incident.ended, incident.ended_by = state, at, by
    incident.save()
    AuditEntry.add(by, f"incident {state}", incident=incident.pk, theme=incident.theme)
    return incident
