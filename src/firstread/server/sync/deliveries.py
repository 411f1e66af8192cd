"""Sending what is in the outbox: in order for each ticket, and again after a failure."""

from typing import cast

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from firstread.connectors.base import Helpdesk, Receiver
from firstread.connectors.config import Configured
from firstread.connectors.settings import HelpdeskSettings
from firstread.errors import InputError
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync.models import Channel, Delivery, Link
from firstread.server.sync.registry import kind_of, registry
from firstread.server.sync.retries import (
    FAILURES_TO_SHOW,
    describe_failure,
    is_item_error,
    leased,
    retry_at,
)
from firstread.server.sync.write_back import write

# With the backoff, about a day.
_MAX_ATTEMPTS = 32
State = Delivery.State


def deliver_due(at_once: bool = False) -> None:
    """Send what is due on every released channel. `at_once` ignores the backoff."""
    for channel in Channel.objects.exclude(kind=Channel.Kind.ALERTS):
        _deliver(channel, at_once)


def _deliver(channel: Channel, at_once: bool) -> None:
    waiting = Delivery.objects.filter(channel=channel.name, state=State.WAITING)
    due = waiting if at_once else waiting.filter(send_at__lte=timezone.now())
    first = due.exclude(Exists(waiting.filter(ticket=OuterRef("ticket"), pk__lt=OuterRef("pk"))))
    # Those that have failed least go first, so that a few cannot keep back the rest.
    ordered = first.order_by("attempts", "pk").values_list("pk", flat=True)
    tried: set[int] = set()
    while numbers := [number for number in ordered.all() if number not in tried]:
        tried.update(numbers)
        if not all(_attempt(channel, due, number) for number in numbers):
            return


def _attempt(channel: Channel, due: QuerySet[Delivery], number: int) -> bool:
    """Try one delivery, and return whether the channel's next is worth trying."""
    row = Delivery.objects.filter(pk=number)
    with leased(due, number) as is_ours:
        if not is_ours or not (delivery := row.first()):
            return True
        try:
            if not _drop_if_stale(delivery):
                _send(_connector_of(channel), delivery)
        except Exception as error:
            problem, attempts = describe_failure(error, channel.name), delivery.attempts + 1
            is_final = is_item_error(error) or attempts >= _MAX_ATTEMPTS
            row.filter(state=State.WAITING).update(
                state=State.FAILED if is_final else State.WAITING,
                attempts=attempts,
                problem=problem,
                send_at=retry_at(attempts, error),
            )
            return is_item_error(error)
    return True


def _connector_of(channel: Channel) -> Configured:
    if kind_of(configured := registry.named(channel.name)) != channel.kind:
        raise InputError(f"{channel.name} is no longer a {channel.kind}; hold it, and release it")
    return configured


@write_transaction()
def _drop_if_stale(delivery: Delivery) -> bool:
    """Drop a delivery that should no longer be sent, and return whether it was one.

    It holds the write lock because a new confirmation is not queued while an equal one waits.
    """
    row = Delivery.objects.filter(pk=delivery.pk)
    queue = delivery.routing["queue"]
    later = Delivery.objects.filter(ticket=delivery.ticket_id, pk__gt=delivery.pk)
    if not row.filter(ticket__confirmed_at__isnull=False).exists():
        reason = "the ticket changed, and is no longer confirmed"
    elif live.current.spec.is_costly(queue) and not row.filter(ticket__queue=queue).exists():
        reason = "the dispatch was withdrawn"
    elif (delivery.channel, State.SENT) in later.values_list("channel", "state"):
        reason = "a later routing has been sent"
    else:
        return False
    row.update(state=State.DROPPED, problem=reason)
    return True


def _send(configured: Configured, delivery: Delivery) -> None:
    reason = None
    if delivery.link_id is None:
        cast(Receiver, configured.connector).send(*event_of(delivery))
    else:
        with leased(Link.objects.all(), delivery.link_id) as is_ours:
            if not is_ours:
                return
            settings = cast(HelpdeskSettings, configured.settings)
            link = Link.objects.get(pk=delivery.link_id)
            reason = write(settings, cast(Helpdesk, configured.connector), delivery, link)
    same = Delivery.objects.filter(ticket=delivery.ticket_id, channel=delivery.channel)
    with write_transaction():
        state = State.DROPPED if reason else State.SENT
        same.filter(pk=delivery.pk).update(state=state, problem=reason or "")
        replaced = same.filter(pk__lt=delivery.pk, state=State.FAILED)
        replaced.update(state=State.DROPPED, problem=reason or "a later routing has been sent")
        action = "not handed on" if reason else "handed on"
        AuditEntry.add("firstread", action, delivery.ticket_id, channel=delivery.channel)


def event_of(delivery: Delivery) -> tuple[str, dict[str, object]]:
    """Return a webhook's id and body, in the shape that Standard Webhooks recommends."""
    at = delivery.created.isoformat(timespec="seconds")
    event = {"type": "ticket.confirmed", "timestamp": at, "data": delivery.routing}
    return f"msg_{delivery.uid.hex}", event


def stuck() -> QuerySet[Delivery]:
    """Return the deliveries that have failed for good, or keep failing."""
    return Delivery.objects.filter(
        Q(state=State.FAILED) | Q(state=State.WAITING, attempts__gte=FAILURES_TO_SHOW)
    )


@write_transaction()
def send_again(deliveries: QuerySet[Delivery], by: str) -> int:
    """Queue unsent deliveries afresh, except on held channels, and return how many."""
    chosen = deliveries.filter(channel__in=Channel.objects.values("name"))
    count = 0
    for number, ticket, channel in list(chosen.values_list("pk", "ticket", "channel")):
        unsent = Delivery.objects.filter(pk=number, state__in=(State.FAILED, State.WAITING))
        if unsent.update(state=State.WAITING, attempts=0, send_at=timezone.now()):
            AuditEntry.add(by, "delivery sent again", ticket, channel=channel)
            count += 1
    return count


@write_transaction()
def give_up(deliveries: QuerySet[Delivery], by: str) -> int:
    """Drop those of the deliveries that are stuck, and return how many."""
    count = 0
    for number, ticket, channel in list(deliveries.values_list("pk", "ticket", "channel")):
        if stuck().filter(pk=number).update(state=State.DROPPED, problem=f"given up by {by}"):
            AuditEntry.add(by, "delivery given up", ticket, channel=channel)
            count += 1
    return count
