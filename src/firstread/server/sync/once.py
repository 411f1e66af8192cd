"""One round of everything, for a command that runs without the server."""

from dataclasses import dataclass

from firstread.server.sync.alerts import alert_when_due
from firstread.server.sync.deliveries import deliver_due
from firstread.server.sync.fetcher import apply_updates, fetch_due
from firstread.server.sync.models import Delivery
from firstread.server.sync.poller import poll_due
from firstread.server.sync.status import connector_statuses
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.routing import process_batch


@dataclass(frozen=True, slots=True)
class SyncSummary:
    stored: int
    sent: int
    problems: list[str]


def sync_once() -> SyncSummary:
    """Poll, fetch, route, deliver and alert once, ignoring all backoff."""
    messages, sent = StoredMessage.objects, Delivery.objects.filter(state=Delivery.State.SENT)
    latest, sent_before = messages.values_list("pk", flat=True).last() or 0, sent.count()
    poll_due(at_once=True)
    fetch_due(at_once=True)
    while process_batch(StoredMessage.Lane.LIVE):
        pass
    apply_updates()
    deliver_due(at_once=True)
    alert_when_due()
    problems = [
        f"{each.name}: {problem}" for each in connector_statuses() for problem in each.problems
    ]
    return SyncSummary(messages.filter(pk__gt=latest).count(), sent.count() - sent_before, problems)
