"""Prometheus metrics. They come from indexes, so finished tickets do not slow them."""

import time
from collections.abc import Callable, Iterator

from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from firstread.server.desks.live import live
from firstread.server.tickets.models import StoredMessage, StoredTicket

Status = StoredMessage.Status
_Handler = Callable[[HttpRequest], HttpResponseBase]


class _StoreCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        served = live.current
        desk = {"name": served.spec.name, "version": served.spec.version}
        yield InfoMetricFamily("firstread_desk", "The desk that is served.", desk)
        yield GaugeMetricFamily(
            "firstread_desk_broken", "1 while a broken edit is ignored.", bool(live.problem)
        )
        for name, model in (("messages", StoredMessage), ("tickets", StoredTicket)):
            last = model.objects.aggregate(last=Max("pk"))["last"] or 0
            yield CounterMetricFamily(f"firstread_{name}", f"The {name} ever stored.", last)
        yield from _message_gauges()
        yield from _ticket_gauges(served.spec.queues_and_refusal)


def _message_gauges() -> Iterator[Metric]:
    for status in (Status.WAITING, Status.FAILED):
        count = StoredMessage.objects.filter(status=status).count()
        yield GaugeMetricFamily(f"firstread_messages_{status}", f"Messages now {status}.", count)
    waiting = StoredMessage.objects.filter(status=Status.WAITING, lane=StoredMessage.Lane.LIVE)
    oldest = waiting.aggregate(oldest=Min("stored_at"))["oldest"]
    yield GaugeMetricFamily(
        "firstread_routing_lag_seconds",
        "How long the oldest live message has waited to be routed.",
        (timezone.now() - oldest).total_seconds() if oldest else 0,
    )


def _ticket_gauges(queues: list[str]) -> Iterator[Metric]:
    kinds = {
        "unconfirmed": ("Tickets that wait for a person.", Q()),
        "unconfirmed_past_due": ("Those past their due time.", Q(due_at__lt=timezone.now())),
        "unconfirmed_watched": (
            "Those that may be about a watched value.",
            Q(urgency=StoredTicket.Urgency.WATCHED),
        ),
    }
    awaiting = StoredTicket.objects.filter(state__in=StoredTicket.AWAITING)
    counts = {kind: Count("pk", filter=which or None) for kind, (_, which) in kinds.items()}
    found = {row[0]: row[1:] for row in awaiting.values_list("queue").annotate(**counts)}
    for place, (kind, (meaning, _)) in enumerate(kinds.items()):
        gauge = GaugeMetricFamily(f"firstread_tickets_{kind}", meaning, labels=["queue"])
        for queue in dict.fromkeys([*queues, *found]):
            gauge.add_metric([queue], found[queue][place] if queue in found else 0)
        yield gauge


REGISTRY = CollectorRegistry()
REGISTRY.register(_StoreCollector())
ProcessCollector(registry=REGISTRY)
_REQUESTS = Histogram(
    "firstread_request_seconds",
    "The time taken to answer, by the name of the page or operation.",
    ["view", "status"],
    buckets=(0.025, 0.1, 0.25, 1, 5, 30),
    registry=REGISTRY,
)


def timed(respond: _Handler) -> _Handler:
    """Middleware that records how long each request takes."""

    def with_timing(request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        response = respond(request)
        view = request.resolver_match.view_name if request.resolver_match else "none"
        _REQUESTS.labels(view, response.status_code).observe(time.perf_counter() - began)
        return response

    return with_timing
