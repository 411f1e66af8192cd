"""Sending an alert wherever FIRSTREAD_ALERT_URLS says, as an escalated failure does."""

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
# Its messages quote the URLs, and the URLs hold secrets.
logging.getLogger("apprise").addFilter(lambda _: False)
_gatherers: list[Notify] = []


@contextmanager
def escalations_to(gather: Notify) -> Iterator[None]:
    """The service groups escalations with its other alerts, in place of sending each."""
    _gatherers.append(gather)
    try:
        yield
    finally:
        _gatherers.remove(gather)


def targets(settings: Settings) -> list["Apprise"]:
    """One for each URL, so that trying one again does not repeat the message to the others."""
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


def send_alert(settings: Settings, title: str, body: str) -> None:
    """Raises the last failure, unless at least one target took it."""
    failures: list[CallError | NotCalledError] = []
    for number, target in enumerate(everywhere := targets(settings), 1):
        account = hashlib.sha256(f"{number} {settings.text('ALERT_URLS')}".encode()).hexdigest()
        # With nobody to notify: an alert about alerts would meet the same failure.
        budget = Budget(f"alerts.{number}", account[:16], Ledger(), None, _policy(settings))
        try:
            budget.call(partial(_send, target, title, body))
        except (CallError, NotCalledError) as error:
            failures.append(error)
    if failures and len(failures) == len(everywhere):
        raise failures[-1]


def notifier(settings: Settings) -> Notify | None:
    if not (everywhere := targets(settings)):
        return None

    def notify(report: FailureReport) -> None:
        if _gatherers:
            _gatherers[-1](report)
            return
        title = "firstread: a failure was escalated"
        took = [target.notify(str(report), title=title) for target in everywhere]
        if not all(took):
            _log.error("The alert for %s could not be sent.", report.signal)

    return notify


def budget_for(service: str, account: str, settings: Settings) -> Budget:
    return Budget(service, account, Ledger(), notifier(settings), _policy(settings))


def _policy(settings: Settings) -> Policy:
    return Policy(
        most_failures=int(settings.number("FAILURE_BUDGET", Policy.most_failures)),
        window=timedelta(minutes=min(settings.number("FAILURE_WINDOW_MINUTES", 60), 10**6)),
    )


def _send(target: "Apprise", title: str, body: str) -> None:
    if not target.notify(body, title=title):
        raise CallError("unavailable", Tier.OPERATIONAL, "the alert was not taken")
