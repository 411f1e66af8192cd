"""What happened in the helpdesk, recorded on our ticket once there is one."""

from typing import cast

from django.db.models import Exists, OuterRef
from django.utils import timezone

from firstread.connectors.settings import HelpdeskSettings
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync.links import ticket_of
from firstread.server.sync.mapping import agrees
from firstread.server.sync.models import Disagreement, Link, LinkedMessage
from firstread.server.sync.registry import kind_of, registry
from firstread.server.sync.retries import unleased
from firstread.server.tickets.ending import Outcome
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.outcomes import record_outcome, record_response


def apply_news() -> None:
    helpdesks = {n: each for n, each in registry.all().items() if kind_of(each) == "helpdesk"}
    parts = LinkedMessage.objects.filter(link=OuterRef("pk"))
    with_news = Link.objects.filter(has_news=True)
    ready = with_news.filter(
        Exists(parts.filter(message__ticket__isnull=False)),
        ~Exists(parts.filter(message__status=StoredMessage.Status.WAITING)),
        connector__in=helpdesks,
    )
    for number in list(ready.values_list("pk", flat=True)):
        # Nothing outside is called, so the transaction keeps other workers off, with no lease.
        with write_transaction():
            if link := unleased(ready).filter(pk=number).first():
                _apply(cast(HelpdeskSettings, helpdesks[link.connector].settings), link)


def _apply(settings: HelpdeskSettings, link: Link) -> None:
    if stored := ticket_of(link):
        link.first_queue = link.first_queue or stored.first_ticket.decision.queue
    if stored and not link.is_history:
        if link.responded_at and link.responded_at >= stored.received.replace(microsecond=0):
            record_response(stored.pk, None, link.connector, link.responded_at)
        if link.has_new_close and link.closed_at:
            outcome = Outcome(resolved=True, exchanges=min(link.exchanges, 100_000))
            record_outcome(stored.pk, None, link.connector, outcome, link.closed_at)
        if link.has_new_group:
            _compare(settings, link, stored)
    link.has_news = link.has_new_group = link.has_new_close = False
    link.save(update_fields=["first_queue", "has_news", "has_new_group", "has_new_close"])


def _compare(settings: HelpdeskSettings, link: Link, stored: StoredTicket) -> None:
    """A refusal chose no queue, so nobody can disagree with it."""
    is_moot = stored.queue == live.current.spec.refusal or stored.state == StoredTicket.State.SPAM
    if is_moot or not link.group or agrees(settings, stored.queue, link.group):
        Disagreement.objects.filter(ticket=stored).delete()
        return
    found = {"link": link, "queue": stored.queue, "group": link.group, "at": timezone.now()}
    Disagreement.objects.update_or_create(ticket=stored, defaults=found)
    AuditEntry.add(link.connector, "moved in the helpdesk", stored.pk, group=link.group)
