"""Links between a helpdesk's tickets and ours, and noticing what people changed there."""

from collections.abc import Iterable

from django.db.models import F
from django.utils import timezone

from firstread.connectors.base import RemoteTicket
from firstread.server.db.locks import write_transaction
from firstread.server.sync.models import Link, LinkedMessage
from firstread.server.tickets.models import StoredMessage, StoredTicket

# Each field of theirs that we may write, and the field of ours that it stands for.
OUR_FIELD = {"group": "queue", "priority": "priority"}


@write_transaction()
def queue_fetch(connector: str, remote_ids: Iterable[str]) -> None:
    """Queue tickets to be fetched. One that keeps failing keeps its retry time."""
    # In one order, so that two workers never wait for each other's rows.
    for remote_id in sorted(set(remote_ids)):
        name = {"connector": connector, "remote_id": remote_id, "is_history": False}
        link = Link.objects.filter(**name)
        while not link.update(hints=F("hints") + 1):
            Link.objects.bulk_create([Link(**name)], ignore_conflicts=True)
        link.filter(fetch_at=None).update(fetch_at=timezone.now())


def attach(link: Link, keys: Iterable[str]) -> None:
    """Link the stored messages that have these keys."""
    numbers = StoredMessage.objects.filter(key__in=keys).values_list("pk", flat=True)
    parts = [LinkedMessage(message_id=number, link=link) for number in numbers]
    LinkedMessage.objects.bulk_create(parts, ignore_conflicts=True)


def ticket_of(link: Link) -> StoredTicket | None:
    """Return our latest ticket for a link, since a reply to a resolved one opens another."""
    tickets = link.parts.values_list("message__ticket", flat=True)
    latest = max(filter(None, tickets), default=None)
    return StoredTicket.objects.filter(pk=latest).first() if latest else None


def detect_edits(link: Link, remote: RemoteTicket) -> list[str]:
    """Update a link from the helpdesk's ticket, and return the fields to save.

    Any change that is not our own write is recorded as a person's edit.
    """
    now = timezone.now()
    for field, ours in OUR_FIELD.items():
        value = getattr(remote, field) or ""
        if value == link.writing.get(field):
            link.wrote_group |= field == "group"
            del link.writing[field]
            link.edits.pop(field, None)
        elif link.seen_at and value != getattr(link, field):
            stored = ticket_of(link)
            link.edits[field] = {"at": now.timestamp(), "ours": stored and getattr(stored, ours)}
            link.writing.pop(field, None)
            if field == "group":
                link.has_news = link.has_new_group = link.was_moved = True
        setattr(link, field, value)
    link.seen_at = now
    return [
        *(*OUR_FIELD, "seen_at", "edits", "writing", "wrote_group"),
        *("has_news", "has_new_group", "was_moved"),
    ]
