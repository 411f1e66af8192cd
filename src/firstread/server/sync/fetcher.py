"""Fetching the helpdesk tickets that have changed, and bringing our own up to date.

Customers' comments are stored as messages at once. Responses, closes and moves are kept on the
link, and applied once those messages have been routed.
"""

from typing import cast

from django.db.models import Exists, OuterRef
from django.utils import timezone

from firstread.connectors.base import Helpdesk, RemoteTicket
from firstread.connectors.config import Configured
from firstread.connectors.settings import HelpdeskSettings
from firstread.intake.inputs import Intake, Item
from firstread.review.grades import ANSWER_NOT_KEPT
from firstread.server.accounts.models import AuditEntry
from firstread.server.config import retention_period
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync.comments import answers, customers_comments, row_of
from firstread.server.sync.exchanges import exchanges
from firstread.server.sync.links import attach, detect_edits, ticket_of
from firstread.server.sync.mapping import agrees
from firstread.server.sync.models import Disagreement, Link, LinkedMessage, Source
from firstread.server.sync.registry import kind_of, registry
from firstread.server.sync.retries import (
    describe_failure,
    is_item_error,
    leased,
    retry_at,
    unleased,
)
from firstread.server.sync.sources import source_of
from firstread.server.tickets.actions import OutcomeUpdate, record_outcome, record_response
from firstread.server.tickets.inbox import accept, digest
from firstread.server.tickets.models import StoredMessage, StoredTicket

_TICKETS_PER_BATCH = 100


def fetch_due(at_once: bool = False) -> None:
    """Fetch the tickets that are queued for it. `at_once` ignores the backoff."""
    has_more = True
    while has_more:
        helpdesks = _helpdesks().values()
        has_more = _TICKETS_PER_BATCH in [_fetch_batch(each, at_once) for each in helpdesks]
        has_more &= not at_once
        if helpdesks:
            apply_updates()


def _helpdesks() -> dict[str, Configured]:
    return {name: each for name, each in registry.all().items() if kind_of(each) == "helpdesk"}


def _fetch_batch(configured: Configured, at_once: bool) -> int:
    """Fetch one helpdesk's next tickets, and return how many it got through."""
    noted = Link.objects.filter(connector=configured.name, fetch_at__isnull=False)
    due = noted if at_once else noted.filter(fetch_at__lte=timezone.now())
    numbers, done = due.order_by("fetch_at", "pk").values_list("pk", flat=True), 0
    for number in list(numbers if at_once else numbers[:_TICKETS_PER_BATCH]):
        with leased(due, number) as is_ours:
            if is_ours and not _fetch(configured, Link.objects.get(pk=number)):
                break
        done += is_ours
    return done


def _fetch(configured: Configured, link: Link) -> bool:
    """Fetch and store one ticket, and return whether the next is worth trying."""
    row = Link.objects.filter(pk=link.pk)
    try:
        remote = cast(Helpdesk, configured.connector).fetch(link.remote_id)
        source = source_of(link.connector)
        if remote and remote.created >= source.added_at:
            _store(link, remote)
    except Exception as error:
        failures, problem = link.failures + 1, describe_failure(error, link.connector)
        row.update(failures=failures, problem=problem, fetch_at=retry_at(failures, error))
        return is_item_error(error)
    if link.failures or link.problem:
        row.update(failures=0, problem="")
    row.filter(hints=link.hints).update(fetch_at=None)
    return True


def _store(link: Link, remote: RemoteTicket) -> None:
    now = timezone.now()
    new = _new_messages(link, remote)
    responded_at = next((each.at for each in answers(remote)), None)
    exchanged = len(exchanges(remote)) if remote.closed_at else 0
    with write_transaction():
        changed = detect_edits(link, remote)
        if link.closed_at and (new or not remote.closed_at):
            _reopen(link)
        if new:
            accept(list(new.values()), StoredMessage.Lane.LIVE, now, list(new), link.connector)
            attach(link, new)
            Source.objects.filter(name=link.connector).update(heard_at=now)
        link.comment_ids = sorted(
            {*link.comment_ids, *(each.id for each in customers_comments(remote))}
        )
        link.responded_at = responded_at
        # Some helpdesks give the time of the last change as that of the close.
        link.has_new_close |= bool(remote.closed_at and not link.closed_at)
        link.closed_at = remote.closed_at and (link.closed_at or remote.closed_at)
        link.exchanges, link.has_news = exchanged, True
        own = "comment_ids", "responded_at", "closed_at", "has_new_close", "exchanges"
        link.save(update_fields=[*changed, *own])


def _new_messages(link: Link, remote: RemoteTicket) -> dict[str, Item]:
    """Return the customer's comments that are not stored yet, by their keys."""
    now, period = timezone.now(), retention_period()
    intake, new = Intake(live.current.spec, now), dict[str, Item]()
    ours = link.parts.exclude(message__sender="").order_by("pk")
    # An agent may change the requester, and the thread must stay one.
    sender = ours.values_list("message__sender", flat=True).first()
    for comment in customers_comments(remote):
        if comment.id in link.comment_ids or (period and comment.at < now - period):
            continue
        row = row_of(link.connector, remote, comment, now, opens=not (sender or new))
        row["from"] = sender or row["from"]
        key = digest("comment", link.connector, remote.id, comment.id)
        new[key] = intake.from_fields(row, str(row["id"]))
    return new


def _reopen(link: Link) -> None:
    """Reopen our ticket before the reply is routed, or that would open one of its own."""
    link.closed_at = None
    if (stored := ticket_of(link)) and stored.resolved_at:
        record_outcome(stored.pk, None, link.connector, OutcomeUpdate(resolved=False))


def apply_updates() -> None:
    """Record on our tickets what happened in the helpdesk, once their messages are routed."""
    helpdesks = _helpdesks()
    parts = LinkedMessage.objects.filter(link=OuterRef("pk"))
    changed = Link.objects.filter(has_news=True)
    ready = changed.filter(
        Exists(parts.filter(message__ticket__isnull=False)),
        ~Exists(parts.filter(message__status=StoredMessage.Status.WAITING)),
        connector__in=helpdesks,
    )
    for number in list(ready.values_list("pk", flat=True)):
        # Nothing outside is called, so it needs no lease. The row lock keeps others from one.
        with write_transaction():
            if link := unleased(ready).select_for_update().filter(pk=number).first():
                _apply(cast(HelpdeskSettings, helpdesks[link.connector].settings), link)


def _apply(settings: HelpdeskSettings, link: Link) -> None:
    if stored := ticket_of(link):
        link.first_queue = link.first_queue or stored.first_ticket.decision.queue
    if stored and not link.is_history:
        if link.responded_at and link.responded_at >= stored.received.replace(microsecond=0):
            record_response(stored.pk, None, link.connector, link.responded_at)
        if link.has_new_close and link.closed_at:
            record_outcome(stored.pk, None, link.connector, _outcome(link, stored), link.closed_at)
        if link.has_new_group:
            _record_disagreement(settings, link, stored)
    link.has_news = link.has_new_group = link.has_new_close = False
    link.save(update_fields=["first_queue", "has_news", "has_new_group", "has_new_close"])


def _outcome(link: Link, stored: StoredTicket) -> OutcomeUpdate:
    outcome = OutcomeUpdate(resolved=True, exchanges=min(link.exchanges, 100_000))
    # Agents' words are not kept, and a blank would tell the review that no answer was needed.
    if link.responded_at and not (stored.ticket.outcome and stored.ticket.outcome.answer):
        outcome.answer = ANSWER_NOT_KEPT
    return outcome


def _record_disagreement(settings: HelpdeskSettings, link: Link, stored: StoredTicket) -> None:
    """Store or clear a disagreement with the new group. A refusal or spam can have none."""
    spec = live.current.spec
    is_moot = stored.queue == spec.refusal or stored.state == StoredTicket.State.SPAM
    if is_moot or not link.group or agrees(spec, settings, stored.queue, link.group):
        Disagreement.objects.filter(ticket=stored).delete()
        return
    found = {"link": link, "queue": stored.queue, "group": link.group, "at": timezone.now()}
    Disagreement.objects.update_or_create(ticket=stored, defaults=found)
    AuditEntry.add(link.connector, "moved in the helpdesk", stored.pk, group=link.group)
