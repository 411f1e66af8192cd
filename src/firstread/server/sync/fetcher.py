"""Fetching the helpdesk tickets that have changed, and storing what their customers wrote."""

from typing import cast

from django.utils import timezone

from firstread.connectors.base import Helpdesk, RemoteTicket
from firstread.connectors.config import Configured
from firstread.intake.inputs import Intake, Item
from firstread.server.config import retention_period
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync.comments import answers, customers_comments, exchanges, row_of
from firstread.server.sync.links import attach, notice_edits, ticket_of
from firstread.server.sync.models import Link, Source
from firstread.server.sync.poller import source_of
from firstread.server.sync.registry import kind_of, registry
from firstread.server.sync.retries import cause_of, is_its_own_fault, leased, retry_at
from firstread.server.sync.updates import apply_news
from firstread.server.tickets.ending import Outcome
from firstread.server.tickets.inbox import accept, digest
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.outcomes import record_outcome

_TICKETS_A_TURN = 100


def sync_noted(at_once: bool = False) -> None:
    """`at_once` takes every one, and does not wait for a failed one's time."""
    has_more = True
    while has_more:
        helpdesks = [each for each in registry.all().values() if kind_of(each) == "helpdesk"]
        has_more = _TICKETS_A_TURN in [_take_turn(each, at_once) for each in helpdesks]
        has_more &= not at_once
        if helpdesks:
            apply_news()


def _take_turn(configured: Configured, at_once: bool) -> int:
    """Returns how many tickets it got through."""
    noted = Link.objects.filter(connector=configured.name, fetch_at__isnull=False)
    due = noted if at_once else noted.filter(fetch_at__lte=timezone.now())
    numbers, done = due.order_by("fetch_at", "pk").values_list("pk", flat=True), 0
    for number in list(numbers if at_once else numbers[:_TICKETS_A_TURN]):
        with leased(due, number) as is_ours:
            if is_ours and not _sync(configured, Link.objects.get(pk=number)):
                break
        done += is_ours
    return done


def _sync(configured: Configured, link: Link) -> bool:
    """Returns whether the next ticket is worth trying."""
    row = Link.objects.filter(pk=link.pk)
    try:
        remote = cast(Helpdesk, configured.connector).fetch(link.remote_id)
        source = source_of(link.connector)
        if remote and remote.created >= source.added_at:
            _take(link, remote)
    except Exception as error:
        failures, problem = link.failures + 1, cause_of(error, link.connector)
        row.update(failures=failures, problem=problem, fetch_at=retry_at(failures, error))
        return is_its_own_fault(error)
    if link.failures or link.problem:
        row.update(failures=0, problem="")
    row.filter(hints=link.hints).update(fetch_at=None)
    return True


def _take(link: Link, remote: RemoteTicket) -> None:
    now = timezone.now()
    new = _new_messages(link, remote)
    with write_transaction():
        changed = notice_edits(link, remote)
        if link.closed_at and (new or not remote.closed_at):
            _reopen(link)
        if new:
            accept(list(new.values()), StoredMessage.Lane.LIVE, now, list(new))
            attach(link, new)
            Source.objects.filter(name=link.connector).update(heard_at=now)
        link.comment_ids = sorted(
            {*link.comment_ids, *(each.id for each in customers_comments(remote))}
        )
        link.responded_at = next((each.at for each in answers(remote)), None)
        # Some helpdesks give the time of the last change as that of the close.
        link.has_new_close |= bool(remote.closed_at and not link.closed_at)
        link.closed_at = remote.closed_at and (link.closed_at or remote.closed_at)
        link.exchanges, link.has_news = exchanges(remote), True
        own = "comment_ids", "responded_at", "closed_at", "has_new_close", "exchanges"
        link.save(update_fields=[*changed, *own])


def _new_messages(link: Link, remote: RemoteTicket) -> dict[str, Item]:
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
    """Before the reply is routed, or it would open a ticket of its own."""
    link.closed_at = None
    if (stored := ticket_of(link)) and stored.resolved_at:
        record_outcome(stored.pk, None, link.connector, Outcome(resolved=False))
