"""The status of every connector, for the command and the page alike."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from firstread.connectors.settings import HelpdeskSettings
from firstread.server.desks.live import live
from firstread.server.sync.deliveries import stuck
from firstread.server.sync.mailboxes import without_password
from firstread.server.sync.mapping import agrees
from firstread.server.sync.models import Alert, Channel, Delivery, Disagreement, Link, Source
from firstread.server.sync.registry import ALERTS, FILE, kind_of, registry
from firstread.server.sync.retries import FAILURES_TO_SHOW
from firstread.server.sync.sources import alarms
from firstread.util.statistics import Rate
from firstread.util.text import pluralize

_NO_PASSWORD = "the store has a new secret key, so a lead must enter its password again"


@dataclass(frozen=True, slots=True)
class Agreement:
    """How often a helpdesk's agents chose the same queue as we did."""

    rate: Rate
    refused: int
    """Neither agreement nor a wrong queue."""
    differences: list[tuple[str, str, int]]
    """Our queue, their group and how many, the commonest first."""

    def __str__(self) -> str:
        if not (interval := self.rate.interval):
            return f"nothing to compare yet; {self.refused:,} refused"
        return (
            f"{self.rate.percent} ({self.rate.count:,} of {self.rate.of:,};"
            f" 95% interval {interval[0]:.0%} to {interval[1]:.0%}); {self.refused:,} refused"
        )


def agreement(name: str, settings: HelpdeskSettings, *, in_history: bool = False) -> Agreement:
    """Compare queues with groups, on tickets that an agent handled and whose group we never set."""
    handled = Q(was_moved=True) | Q(responded_at__isnull=False) | Q(closed_at__isnull=False)
    links = Link.objects.filter(handled, connector=name, is_history=in_history, wrote_group=False)
    pairs = links.exclude(group="").exclude(first_queue="").values_list("first_queue", "group")
    rows = list(pairs.annotate(count=Count("pk")).order_by("-count", "first_queue", "group"))
    chosen = [pair for pair in rows if pair[0] != live.current.spec.refusal]
    differences = [pair for pair in chosen if not agrees(live.current.spec, settings, *pair[:2])]
    total, compared, differing = (
        sum(pair[2] for pair in pairs) for pairs in (rows, chosen, differences)
    )
    return Agreement(Rate(compared - differing, compared), total - compared, differences)


def open_disagreements() -> QuerySet[Disagreement]:
    """Return the disagreements whose ticket still has the disputed queue."""
    return Disagreement.objects.filter(queue=F("ticket__queue"))


@dataclass
class ConnectorStatus:
    name: str
    type: str
    is_read: bool = False
    can_send: bool = True
    channel: Channel | None = None
    worked_at: datetime | None = None
    heard_at: datetime | None = None
    problems: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    agreements: dict[str, Agreement] = field(default_factory=dict)


def connector_statuses() -> list[ConnectorStatus]:
    """Return the status of each connector and channel."""
    found = {}
    for name, configured in registry.all().items():
        kind = kind_of(configured)
        found[name] = ConnectorStatus(
            name, configured.settings.type, kind != "receiver", kind != "mailbox"
        )
        if isinstance(configured.settings, HelpdeskSettings):
            _add_helpdesk(found[name], configured.settings)
    for name in without_password():
        found.setdefault(name, ConnectorStatus(name, "imap", True, False, problems=[_NO_PASSWORD]))
    found[ALERTS] = ConnectorStatus(ALERTS, "apprise")
    if waiting := Alert.objects.filter(is_waiting=True).count():
        found[ALERTS].counts["waiting"] = waiting
    for channel in Channel.objects.all():
        gone = ConnectorStatus(channel.name, channel.kind, problems=[f"it is no longer in {FILE}"])
        found.setdefault(channel.name, gone).channel = channel
        found[channel.name].problems += filter(None, [channel.problem])
    for source in Source.objects.filter(name__in=found):
        each = found[source.name]
        each.worked_at, each.heard_at = source.worked_at, source.heard_at
        if source.problem:
            each.problems.append(f"its last poll failed: {source.problem}")
    for alarm in alarms(timezone.now()):
        if alarm.kind == "quiet":
            found[alarm.name].problems.append(alarm.sentence)
    deliveries = Delivery.objects.filter(channel__in=found)
    for name, state, count in deliveries.values_list("channel", "state").annotate(n=Count("pk")):
        found[name].counts[state] = count
    unsent = deliveries.filter(state__in=(Delivery.State.WAITING, Delivery.State.FAILED))
    for name, problem in unsent.exclude(problem="").values_list("channel", "problem").distinct():
        found[name].problems.append(f"a delivery was not sent: {problem}")
    return list(found.values())


def _add_helpdesk(status: ConnectorStatus, settings: HelpdeskSettings) -> None:
    noted = Link.objects.filter(connector=status.name, fetch_at__isnull=False)
    if count := noted.count():
        status.counts["to fetch"] = count
    for remote_id, problem in noted.exclude(problem="").values_list("remote_id", "problem")[:5]:
        status.problems.append(f"its ticket {remote_id} could not be fetched: {problem}")
    status.agreements["Agents chose the same queue"] = agreement(status.name, settings)
    if (past := agreement(status.name, settings, in_history=True)).rate.of:
        status.agreements["In the imported history"] = past


def notices() -> list[str]:
    """Return the problems that are shown on every page."""
    found = [alarm.sentence for alarm in alarms(timezone.now())]
    found += [f"{name} is not read: {_NO_PASSWORD}" for name in without_password()]
    if registry.problem:
        found.append(f"{FILE} is broken, so changes to it are not in use")
    if count := stuck().count():
        found.append(f"{pluralize(count, 'confirmed routing')} could not be delivered")
    if configured := registry.all():
        failing = Link.objects.filter(fetch_at__isnull=False, failures__gte=FAILURES_TO_SHOW)
        if count := failing.filter(connector__in=configured).count():
            found.append(f"{pluralize(count, 'helpdesk ticket')} could not be fetched")
    if Channel.objects.exclude(problem="").exists():
        found.append("alerts cannot be sent")
    return found
