"""The job that proposes incidents, and ends those whose time is up."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.incidents.models import Incident
from firstread.server.incidents.services import (
    absorbable,
    end_overdue,
    in_no_incident,
    may_be_an_incident,
)
from firstread.server.incidents.surges import Arrival, Surge, Traffic, busy_windows, find_surges
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.events import SYSTEM
from firstread.util.text import normalize_name

State = Incident.State
# A dismissed theme is proposed again early, if this many times the customers report it.
_GROWTH = 2


def propose_incidents(now: datetime | None = None) -> list[Incident]:
    """End overdue incidents, propose one for each new surge, and return the new proposals."""
    now, spec = now or timezone.now(), live.current.spec
    settings = spec.incidents
    end_overdue(now)
    recent = _recent(spec, now) if settings.propose else []
    if not any(busy_windows(settings, recent, now.timestamp())):
        return []
    span = now - timedelta(days=settings.usual_days + 2), now
    ordinary = in_no_incident().filter(received__range=span).exclude(state=StoredTicket.State.SPAM)
    traffic = Traffic(_arrivals(ordinary, merge_unnamed=False))
    surges = find_surges(settings, recent, traffic, now.timestamp())
    return [incident for surge in surges if (incident := _propose(spec, surge, now))]


def _recent(spec: DeskSpec, now: datetime) -> list[Arrival]:
    """Return the arrivals that could make a surge. Those before a closed incident's end cannot."""
    start = now - timedelta(minutes=max(spec.incidents.window_minutes))
    tickets = absorbable().filter(received__range=(start, now))
    for closed in Incident.objects.filter(state=State.CLOSED, ended__gte=start):
        tickets = tickets.exclude(theme=closed.theme, received__lte=closed.ended)
    # Tickets that name nobody may all be one person's.
    arrivals = _arrivals(tickets, merge_unnamed=True)
    return [each for each in arrivals if may_be_an_incident(spec, each.theme)]


def _arrivals(tickets: QuerySet[StoredTicket], merge_unnamed: bool) -> Iterator[Arrival]:
    """Yield each ticket's arrival. `merge_unnamed` counts all unnamed senders as one customer."""
    rows = tickets.values_list("pk", "received", "theme", "customer_id", "sender", "device")
    for pk, received, theme, customer, sender, device in rows:
        name = normalize_name(customer) or sender.casefold() or device
        yield Arrival(received.timestamp(), theme, name or ("" if merge_unnamed else f"#{pk}"))


@write_transaction()
def _propose(spec: DeskSpec, surge: Surge, now: datetime) -> Incident | None:
    """Return a new proposal, or None if the theme has a live or recently dismissed incident."""
    same = Incident.objects.filter(theme=surge.theme)
    began = datetime.fromtimestamp(surge.began, UTC)
    until = now + timedelta(hours=spec.incidents.open_hours)
    evidence = {
        "customers": surge.customers,
        "usual": surge.usual,
        "window_minutes": surge.window_minutes,
    }
    if same.filter(state__in=Incident.LIVE).exists():
        waiting = same.filter(state=State.PROPOSED)
        waiting.update(until=until)
        waiting.filter(customers__lt=surge.customers).update(**evidence)
        return None
    if same.filter(
        state=State.DISMISSED,
        ended__gt=now - timedelta(hours=spec.incidents.dismissed_hours),
        customers__gt=surge.customers // _GROWTH,
    ).exists():
        return None
    incident = Incident.objects.create(
        theme=surge.theme, began=began, proposed_at=now, until=until, **evidence
    )
    AuditEntry.add(
        SYSTEM, "incident proposed", None, incident=incident.pk, theme=surge.theme, **evidence
    )
    return incident
