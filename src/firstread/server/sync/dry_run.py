"""What a channel would send, worked out by the code that sends. It changes nothing."""

import json
from collections.abc import Iterator
from typing import cast

from django.utils import timezone

from firstread.connectors.base import Helpdesk
from firstread.connectors.config import Configured
from firstread.connectors.settings import HelpdeskSettings
from firstread.server.sync.alerts import message_for, upcoming_alerts
from firstread.server.sync.channels import channel_kind
from firstread.server.sync.deliveries import event_of
from firstread.server.sync.links import detect_edits
from firstread.server.sync.models import Channel, Delivery, LinkedMessage
from firstread.server.sync.outbox import delivery_for, has_changes
from firstread.server.sync.registry import registry
from firstread.server.sync.write_back import plan, reason_to_skip
from firstread.server.tickets.models import StoredTicket


def dry_run(name: str, most: int) -> Iterator[str]:
    """Yield a paragraph for each of the latest tickets, or one for the next alert message."""
    if (kind := channel_kind(name)) == Channel.Kind.ALERTS:
        if alerts := upcoming_alerts(timezone.now()):
            yield "\n".join(message_for(alerts))
        return
    tickets = StoredTicket.objects.exclude(
        state__in=(StoredTicket.State.HISTORY, StoredTicket.State.SPAM)
    )
    if kind == Channel.Kind.HELPDESK:
        theirs = LinkedMessage.objects.filter(link__connector=name)
        tickets = tickets.filter(pk__in=theirs.values("message__ticket"))
    for stored in tickets.exclude(priority="").order_by("-pk")[:most]:
        if delivery := delivery_for(stored, name, kind):
            when = "" if stored.confirmed_at else ", once it is confirmed"
            lines = "\n".join(_lines(registry.named(name), delivery)).replace("\n", "\n  ")
            yield f"Ticket {stored.pk} ({stored.ref}){when}:\n  {lines}"


def _lines(configured: Configured, delivery: Delivery) -> Iterator[str]:
    if not has_changes(delivery):
        earlier = Delivery.objects.filter(ticket=delivery.ticket_id, channel=delivery.channel)
        delivery = earlier.exclude(state=Delivery.State.DROPPED).latest("pk")
        if delivery.state == Delivery.State.SENT:
            yield "nothing: it has been sent"
            return
    if not (link := delivery.link):
        yield json.dumps(event_of(delivery)[1], indent=2, ensure_ascii=False)
        return
    helpdesk = cast(Helpdesk, configured.connector)
    remote = helpdesk.fetch(link.remote_id)
    if not remote or reason_to_skip(remote):
        yield f"nothing: {reason_to_skip(remote)}"
        return
    detect_edits(link, remote)
    todo = plan(cast(HelpdeskSettings, configured.settings), helpdesk, delivery, link, remote)
    for field, value in todo.fields.items():
        yield f"{field}: {getattr(remote, field) or 'none'} -> {value}"
    if todo.tags:
        yield f"add tags: {', '.join(todo.tags)}"
    if todo.note:
        yield f"private note:\n{todo.note}".replace("\n", "\n  ")
