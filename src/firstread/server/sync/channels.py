"""Checking a connector, and releasing or holding a channel: a helpdesk, a receiver or alerts."""

from typing import cast

from firstread.connectors.base import Helpdesk, Mailbox
from firstread.connectors.settings import HelpdeskSettings
from firstread.errors import InputError
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync.alerts import check_alert_settings
from firstread.server.sync.mapping import CheckResult, check_mappings
from firstread.server.sync.models import Alert, Channel, Delivery, Source
from firstread.server.sync.registry import ALERTS, kind_of, registry
from firstread.server.sync.retries import describe_failure
from firstread.server.sync.sources import source_of


def channel_kind(name: str) -> str:
    """Return the kind of channel that a name stands for. Raise if nothing can be sent to it."""
    kind = Channel.Kind.ALERTS.value if name == ALERTS else kind_of(registry.named(name))
    if kind == "mailbox":
        raise InputError(f"{name} is a mailbox, and nothing is ever sent to one")
    return kind


def require_released(name: str) -> None:
    channel_kind(name)
    if not Channel.objects.filter(name=name).exists():
        raise InputError(f"{name} is held; release it first")


def check(name: str) -> CheckResult:
    """Check a connector's settings by reading from its service. Nothing is sent."""
    try:
        if name == ALERTS:
            check_alert_settings()
            return CheckResult()
        configured = registry.named(name)
        connector = configured.connector
        if isinstance(settings := configured.settings, HelpdeskSettings):
            source_of(name)
            return check_mappings(live.current.spec, settings, cast(Helpdesk, connector))
        if kind_of(configured) == "mailbox":
            cursor = Source.objects.filter(name=name).values_list("cursor", flat=True).first()
            if problem := cast(Mailbox, connector).fetch_after(cursor or None).problem:
                return CheckResult(mistakes=[problem])
    except Exception as error:
        return CheckResult(mistakes=[describe_failure(error, name)])
    return CheckResult()


def release(name: str, by: str) -> list[str]:
    """Check a channel, let it send from now on, and return the warnings."""
    kind, found = channel_kind(name), check(name)
    if found.mistakes:
        raise InputError(f"{name} was not released: {'; '.join(found.mistakes)}")
    with write_transaction():
        released = {"kind": kind, "released_by": by}
        if Channel.objects.get_or_create(name=name, defaults=released)[1]:
            AuditEntry.add(by, "channel released", channel=name)
    return found.warnings


@write_transaction()
def hold(name: str, by: str) -> int:
    """Stop a channel, and return how many waiting deliveries that marked as failed."""
    if not Channel.objects.filter(name=name).delete()[0]:
        channel_kind(name)
        return 0
    AuditEntry.add(by, "channel held", channel=name)
    if name == ALERTS:
        Alert.objects.filter(is_waiting=True).update(is_waiting=False)
    waiting = Delivery.objects.filter(channel=name, state=Delivery.State.WAITING)
    return waiting.update(state=Delivery.State.FAILED, problem="its channel was held")
