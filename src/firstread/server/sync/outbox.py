"""Putting a confirmation in the outbox, in the transaction that confirms it."""

from typing import Any

from firstread.server.desks.versions import rulebook_of
from firstread.server.links import ticket_url
from firstread.server.sync.models import Channel, Delivery, Link, LinkedMessage
from firstread.server.tickets.models import StoredTicket

_SHOWN_IN_A_HELPDESK = ("queue", "priority", "due_at", "theme", "flags")
_SENT_TO_A_RECEIVER = (*_SHOWN_IN_A_HELPDESK, "reading", "customer_id", "serial")


def enqueue(stored: StoredTicket) -> None:
    """Queue a delivery on each released channel. A held one builds up no backlog."""
    for name, kind in Channel.objects.exclude(kind=Channel.Kind.ALERTS).values_list("name", "kind"):
        if (delivery := delivery_for(stored, name, kind)) and has_changes(delivery):
            delivery.save()


def delivery_for(stored: StoredTicket, channel: str, kind: str) -> Delivery | None:
    """Return an unsaved delivery, or None for a helpdesk that the ticket did not come from."""
    numbers = LinkedMessage.objects.filter(message__ticket=stored).values("link")
    links = list(Link.objects.filter(pk__in=numbers, is_history=False).order_by("pk"))
    own = next((link for link in links if link.connector == channel), None)
    if kind == Channel.Kind.HELPDESK and not own:
        return None
    return Delivery(channel=channel, ticket=stored, link=own, routing=_routing(stored, links))


def has_changes(delivery: Delivery) -> bool:
    """Return whether a delivery says anything that the last one on its channel did not."""
    earlier = Delivery.objects.filter(ticket=delivery.ticket_id).order_by("pk")
    kept = [
        routing
        for routing, channel, state in earlier.values_list("routing", "channel", "state")
        if channel == delivery.channel and state != Delivery.State.DROPPED
    ]
    fields = _SHOWN_IN_A_HELPDESK if delivery.link_id else _SENT_TO_A_RECEIVER
    return not kept or any(kept[-1][field] != delivery.routing[field] for field in fields)


def _routing(stored: StoredTicket, links: list[Link]) -> dict[str, Any]:
    """Return what a channel is told. It has none of the ticket's text."""
    ticket, spec = stored.ticket, rulebook_of(stored.desk_version).spec
    return {
        "number": stored.pk,
        "id": stored.ref,
        "url": ticket_url(stored.pk),
        "helpdesk": {"connector": links[0].connector, "id": links[0].remote_id} if links else None,
        "received": stored.received.astimezone(spec.zone).isoformat(),
        "customer_id": ticket.case.record.customer_id,
        "serial": ticket.case.record.serial,
        "theme": stored.theme,
        "reading": dict(ticket.case.reading.facts),
        "queue": stored.queue,
        "priority": stored.priority,
        "due_at": stored.due_at.astimezone(spec.zone).isoformat(),
        "flags": stored.flags.split(),
        "why": ticket.decision.why,
        "forced_because": stored.forced_because or None,
        "confirmed_by": stored.confirmed_by or None,
        "confirmed_how": str(stored.confirmed_how) or None,
    }
