"""Alerts to FIRSTREAD_ALERT_URLS, and failure budgets that send their escalations there."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from firstread.errors import InputError
from firstread.failures.budget import Budget, Policy
from firstread.failures.errors import CallError, FailureReport, NotCalledError, Tier
from firstread.failures.state import Ledger
from firstread.settings import Settings

if TYPE_CHECKING:
    from apprise import Apprise

Notify = Callable[[FailureReport], None]
_log = logging.getLogger("firstread.failures")
# Apprise's messages quote the URLs, and the URLs hold secrets.
logging.getLogger("apprise").addFilter(lambda _: False)
_handlers: list[Notify] = []


def budget_for(service: str, account: str, settings: Settings) -> Budget:
    """Return a service's budget, with the operator's limits and alert URLs."""
    return Budget(service, account, Ledger(), _notifier(settings), _policy(settings))


@contextmanager
def escalations_to(handler: Notify) -> Iterator[None]:
    """Pass escalations to `handler` in place of sending them, so that they can be grouped."""
    _handlers.append(handler)
    try:
        yield
    finally:
        _handlers.remove(handler)


def send_alert(settings: Settings, title: str, body: str) -> None:
    """Send an alert to every target. Raises the last failure if none accepted it."""
    failures: list[CallError | NotCalledError] = []
    for number, target in enumerate(channels := alert_targets(settings), 1):
        account = hashlib.sha256(f"{number} {settings.text('ALERT_URLS')}".encode()).hexdigest()
        # With nobody to notify: an alert about alerts would meet the same failure.
        budget = Budget(f"alerts.{number}", account[:16], Ledger(), None, _policy(settings))
        try:
            budget.call(partial(_send, target, title, body))
        except (CallError, NotCalledError) as error:
            failures.append(error)
    if failures and len(failures) == len(channels):
        raise failures[-1]


def alert_targets(settings: Settings) -> list["Apprise"]:
    """Return a sender for each alert URL, so that retrying one does not repeat the others."""
    if not (urls := settings.text("ALERT_URLS")):
        return []
    try:
        import apprise
    except ImportError:
        raise InputError(
            "FIRSTREAD_ALERT_URLS needs the alerts extra: pip install '.[alerts]'"
        ) from None
    channels = apprise.Apprise()
    if not channels.add(urls):
        raise InputError("FIRSTREAD_ALERT_URLS has a URL that apprise does not understand")
    return [apprise.Apprise(channels[number]) for number in range(len(channels))]


def _notifier(settings: Settings) -> Notify | None:
    if not (channels := alert_targets(settings)):
        return None

    def notify(report: FailureReport) -> None:
        if _handlers:
            _handlers[-1](report)
            return
        title = "firstread: a failure was escalated"
        delivered = [target.notify(str(report), title=title) for target in channels]
        if not all(delivered):
            _log.error("The alert for %s could not be sent.", report.signal)

    return notify


def _policy(settings: Settings) -> Policy:
    return Policy(
        max_failures=int(settings.number("FAILURE_BUDGET", Policy.max_failures)),
        window=timedelta(minutes=min(settings.number("FAILURE_WINDOW_MINUTES", 60), 10**6)),
    )


def _send(target: "Apprise", title: str, body: str) -> None:
    if not target.notify(body, title=title):
        raise CallError("unavailable", Tier.OPERATIONAL, "the alert was not taken")
