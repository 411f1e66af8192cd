"""What a lead decides about an incident and its held dispatches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, spell
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.desks.versions import rulebook_of
from firstread.server.incidents.models import Incident
from firstread.server.tickets.actions import ConflictError, force, set_confirmed
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.recounting import recount
from firstread.server.tickets.standing import hold, is_costly, restand
from firstread.tickets.repeats import Repeats
from firstread.tickets.ticket import open_ticket

State = StoredTicket.State
_KEPT_OUT_STATES = (State.HISTORY, State.SPAM)
_KEPT_OUT_URGENCIES = (StoredTicket.Urgency.WATCHED, StoredTicket.Urgency.REFUSED)


def may_be_an_incident(spec: DeskSpec, theme: str) -> bool:
    barred = theme in spec.watched or theme == spell(spec.main.unknown)
    return not barred and theme in map(spell, spec.main.domain)


def in_no_incident() -> QuerySet[StoredTicket]:
    # Not `incident=None`, which tempts SQLite to walk that index: nearly every ticket is in it.
    return StoredTicket.objects.exclude(incident__gt=0)


def absorbable() -> QuerySet[StoredTicket]:
    tickets = in_no_incident().exclude(state__in=_KEPT_OUT_STATES)
    return tickets.exclude(urgency__in=_KEPT_OUT_URGENCIES)


def candidates(incident: Incident) -> QuerySet[StoredTicket]:
    span = incident.began, incident.ended or incident.until
    return absorbable().filter(theme=incident.theme, received__range=span)


def absorb_new(served: Served, tickets: Sequence[StoredTicket]) -> None:
    """Runs in the transaction that made the tickets, and leaves each object up to date."""
    for incident in Incident.absorbing(timezone.now()):
        if not may_be_an_incident(served.spec, incident.theme):
            continue
        same = [ticket for ticket in tickets if ticket.theme == incident.theme]
        taken = set(candidates(incident).filter(pk__in=[t.pk for t in same]).values_list("pk"))
        absorb(incident, [ticket for ticket in same if (ticket.pk,) in taken])
        for ticket in same:
            # Its count may just have changed.
            if taken and not ticket.incident_id:
                ticket.refresh_from_db()


def absorb(incident: Incident, tickets: Sequence[StoredTicket]) -> None:
    """Call it inside a transaction. A ticket in a person's hands only stops being a repeat."""
    changed_since: dict[str, datetime] = {}
    for stored in tickets:
        earliest = changed_since.get(stored.device, stored.received)
        changed_since[stored.device] = min(earliest, stored.received)
        stored.incident, stored.counts_as_repeat = incident, False
        AuditEntry.add(incident.accepted_by, "joined an incident", stored.pk, incident=incident.pk)
        if _is_in_a_persons_hands(stored):
            stored.save()
            continue
        _decide_without_priors(stored)
        if is_costly(stored):
            hold(stored, incident.accepted_by)
            stored.revision += 1
            stored.save()
        elif stored.priority:
            set_confirmed(stored, incident.accepted_by, StoredTicket.How.BULK)
    recount(changed_since)


def absorb_latecomers(spec: DeskSpec, now: datetime) -> None:
    """Takes the tickets that a correction or a reply has since moved onto an incident's theme."""
    for incident in Incident.absorbing(now):
        if may_be_an_incident(spec, incident.theme) and candidates(incident).exists():
            with transaction.atomic():
                absorb(incident, list(candidates(incident).order_by("received", "pk")))


def _is_in_a_persons_hands(stored: StoredTicket) -> bool:
    if (
        stored.state != State.OPEN
        or stored.confirmed_at
        or stored.was_corrected
        or stored.is_sampled
    ):
        return True
    return stored.earlier.exclude(replaced_by="firstread").exists()


def _decide_without_priors(stored: StoredTicket) -> None:
    before, rulebook = stored.ticket, rulebook_of(stored.desk_version)
    if before.repeat_count == 1:
        return
    after = open_ticket(rulebook, before.case, Repeats(rulebook.spec))
    if after.decision.due_hours == before.decision.due_hours:
        after = replace(after, due_at=before.due_at)
    restand(stored, rulebook.spec, after, "firstread", "it joined an incident")


@transaction.atomic
def accept(pk: int, by: str) -> Incident:
    incident, now = _expecting(pk, Incident.State.PROPOSED), timezone.now()
    if not may_be_an_incident(live.current.spec, incident.theme):
        raise ConflictError(f"The desk has changed, and {incident.theme} cannot be an incident.")
    if incident.until <= now:
        raise ConflictError("This proposal has lapsed.")
    incident.state, incident.accepted_by, incident.accepted_at = Incident.State.ACCEPTED, by, now
    _keep_open(incident, by, "incident accepted")
    absorb(incident, list(candidates(incident).order_by("received", "pk")))
    return incident


@transaction.atomic
def extend(pk: int, by: str) -> Incident:
    incident = _expecting(pk, Incident.State.ACCEPTED)
    _keep_open(incident, by, "incident extended")
    return incident


@transaction.atomic
def dismiss(pk: int, by: str) -> Incident:
    return _end(
        _expecting(pk, Incident.State.PROPOSED), Incident.State.DISMISSED, by, timezone.now()
    )


@transaction.atomic
def close(pk: int, by: str) -> Incident:
    """Held dispatches stay held, and in sight, until a lead decides them."""
    return _end(_expecting(pk, Incident.State.ACCEPTED), Incident.State.CLOSED, by, timezone.now())


def end_overdue(now: datetime) -> None:
    overdue = Incident.objects.filter(state__in=Incident.LIVE, until__lte=now)
    if not overdue.exists():
        return
    with transaction.atomic():
        for incident in overdue.select_for_update():
            state = (
                Incident.State.CLOSED
                if incident.state == Incident.State.ACCEPTED
                else Incident.State.LAPSED
            )
            _end(incident, state, "firstread", incident.until)


@transaction.atomic
def decide_held(
    pk: int, seen: Mapping[int, int], by: str, queue: str | None = None, reason: str = ""
) -> int:
    """Dispatches, or sends to `queue`, and returns how many.

    `seen` has each ticket's revision as the lead saw it. One that has changed since is left.
    """
    if not seen:
        raise InputError("Choose at least one ticket.")
    held = StoredTicket.objects.filter(incident=pk, state=StoredTicket.State.DISPATCH_HELD)
    unchanged = [each for each in held.select_for_update() if seen.get(each.pk) == each.revision]
    for stored in unchanged:
        if queue is None:
            set_confirmed(stored, by, StoredTicket.How.BULK)
        else:
            force(stored.pk, stored.revision, by, queue, reason, is_lead=True)
    if unchanged:
        AuditEntry.add(by, "dispatches decided", incident=pk, tickets=len(unchanged), queue=queue)
    return len(unchanged)


def _expecting(pk: int, state: Incident.State) -> Incident:
    incident = Incident.objects.select_for_update().get(pk=pk)
    if incident.state != state:
        who = incident.ended_by or incident.accepted_by
        by = f", by {who}" if who not in ("", "firstread") else ""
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
