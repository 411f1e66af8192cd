"""Alerts: finding what deserves one, grouping them into a message, and sending it."""

import logging
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from django.db import Error as DatabaseError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from firstread.errors import FirstreadError, InputError
from firstread.failures.alerts import alert_targets, send_alert
from firstread.failures.errors import FailureReport
from firstread.server.db.locks import write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.links import board_url, ticket_url
from firstread.server.sync.deliveries import stuck
from firstread.server.sync.models import Alert, Channel
from firstread.server.sync.registry import ALERTS
from firstread.server.sync.sources import alarms
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.settings import Settings

State = StoredTicket.State
Urgency = StoredTicket.Urgency
Lane = StoredMessage.Lane

# What came or fell due before this is no longer news, even if the server was down meanwhile.
_NEWS_FOR = timedelta(days=3)
_IMPORTS_ARE_NEWS_FOR = timedelta(hours=1)
_RETRY_AFTER = timedelta(minutes=1)
# The longest that a worker which died while sending keeps the others back.
_SEND_LEASE = timedelta(minutes=5)
_HEADINGS = {
    "watched": "watched ticket{s}",
    "top": "top-priority ticket{s}",
    "unconfirmed": "urgent ticket{s} left unconfirmed",
    "clock": "clock{s} running out",
    "judge": "run{s} of the judge with dissents or abstentions",
    "failure": "failure{s}",
}
_MAX_LISTED = 5
_log = logging.getLogger(__name__)


def alert_when_due() -> None:
    """Raise and send new alerts. The first goes at once, and later ones gather for a while."""
    row, now = Channel.objects.filter(name=ALERTS), timezone.now()
    if not (channel := row.first()):
        return
    if found := list(_new_alerts(channel.released_at, now)):
        with write_transaction():
            Alert.objects.bulk_create(found, ignore_conflicts=True)
    waiting = Alert.objects.filter(is_waiting=True)
    if not waiting.exists() or not row.filter(quiet_until__lte=now).update(
        quiet_until=now + _SEND_LEASE
    ):
        return
    alerts = list(waiting.order_by("pk"))
    try:
        check_alert_settings()
        if alerts:
            send_alert(Settings(), *message_for(alerts))
    except FirstreadError as error:
        row.update(quiet_until=timezone.now() + _RETRY_AFTER, problem=str(error))
        return
    with write_transaction():
        for numbers in in_chunks([alert.pk for alert in alerts]):
            waiting.filter(pk__in=numbers).update(is_waiting=False)
        row.update(quiet_until=timezone.now() + _minutes_setting("GROUP", 5), problem="")


def check_alert_settings() -> None:
    """Raise InputError if the settings for alerts are missing or wrong."""
    if not alert_targets(Settings()):
        raise InputError("set FIRSTREAD_ALERT_URLS to where alerts should go")
    for name in ("GROUP", "UNCONFIRMED", "CLOCK"):
        _minutes_setting(name, 0)


def upcoming_alerts(now: datetime) -> list[Alert]:
    """Return the next message's alerts. If the channel is held, assume a release a day ago."""
    channel = Channel.objects.filter(name=ALERTS).first()
    since = channel.released_at if channel else now - timedelta(days=1)
    return [*Alert.objects.filter(is_waiting=True).order_by("pk"), *_new_alerts(since, now)]


def raise_escalation(report: FailureReport) -> None:
    """Raise an alert for failing outside calls, at most once an hour for each signal."""
    alert = Alert(key=f"{report.signal} {report.at:%F %H}", kind="failure", detail=str(report))
    try:
        with write_transaction():
            if Channel.objects.filter(name=ALERTS).exists():
                Alert.objects.bulk_create([alert], ignore_conflicts=True)
    except DatabaseError:
        _log.error("The alert for %s could not be stored.", report.signal)


def _new_alerts(released: datetime, now: datetime) -> Iterator[Alert]:
    """Yield unsaved alerts for all that deserves one and has had none."""
    for kind, tickets in _tickets_by_alert(released, now).items():
        raised = Alert.objects.filter(ticket=OuterRef("pk"), kind=kind)
        numbers = tickets.exclude(Exists(raised)).order_by("due_at").values_list("pk", flat=True)
        yield from (Alert(key=f"{kind} {n}", kind=kind, ticket_id=n) for n in numbers)
    others = {
        f"{alarm.kind} {alarm.name} {alarm.since.timestamp()}": alarm.sentence
        for alarm in alarms(now)
    }
    for channel in stuck().values_list("channel", flat=True).distinct():
        others[f"stuck {channel} {now:%F}"] = f"routings could not be delivered to {channel}"
    known = set(Alert.objects.filter(key__in=others).values_list("key", flat=True))
    for key in sorted(others.keys() - known):
        yield Alert(key=key, kind="failure", detail=others[key])


def _tickets_by_alert(released: datetime, now: datetime) -> dict[str, QuerySet[StoredTicket]]:
    """Return the tickets that deserve each kind of alert."""
    since = max(released, now - _NEWS_FOR)
    is_news = Q(lane=Lane.LIVE) | Q(lane=Lane.IMPORT, received__gte=now - _IMPORTS_ARE_NEWS_FOR)
    messages = StoredMessage.objects.filter(ticket=OuterRef("pk"))
    lately = messages.filter(is_news, stored_at__gte=since)
    left = lately.filter(stored_at__lte=now - _minutes_setting("UNCONFIRMED", 15))
    urgent = (Urgency.WATCHED, Urgency.TOP_PRIORITY)
    # Every urgency is named, so that the index by due time serves.
    running = StoredTicket.objects.filter(
        state__in=(*StoredTicket.AWAITING, State.CONFIRMED),
        urgency__in=Urgency.values,
        due_at__gte=now - _NEWS_FOR,
    )
    return {
        "watched": running.filter(Exists(lately), urgency=Urgency.WATCHED),
        "top": running.filter(Exists(lately), urgency=Urgency.TOP_PRIORITY),
        "unconfirmed": running.filter(
            Exists(left), state__in=StoredTicket.AWAITING, urgency__in=urgent, confirmed_at=None
        ),
        "clock": running.filter(
            # An import's tickets that were overdue as they came are not news.
            Exists(messages.filter(Q(lane=Lane.LIVE) | Q(stored_at__lt=OuterRef("due_at")))),
            due_at__range=(since, now + _minutes_setting("CLOCK", 15)),
            first_response_at=None,
        ),
    }


def message_for(alerts: Sequence[Alert]) -> tuple[str, str]:
    """Return the title and body of one message about these alerts."""
    board, headings, lines = board_url(), [], []
    for kind, words in _HEADINGS.items():
        if not (some := [alert for alert in alerts if alert.kind == kind]):
            continue
        headings.append(f"{len(some):,} {words.format(s='s' * (len(some) > 1))}")
        lines.append(f"{headings[-1]}:")
        lines += [
            ticket_url(alert.ticket_id, board) if alert.ticket_id else alert.detail
            for alert in some[:_MAX_LISTED]
        ]
        if len(some) > _MAX_LISTED:
            lines.append(f"and {len(some) - _MAX_LISTED:,} more: {board}/")
        if kind == "failure":
            lines.append(f"{board}/connectors")
    return f"firstread: {', '.join(headings)}", "\n".join(lines)


def _minutes_setting(name: str, default: float) -> timedelta:
    return timedelta(minutes=min(Settings().number(f"ALERT_{name}_MINUTES", default), 10**6))
