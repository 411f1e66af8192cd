"""The automation page: each queue's evidence, and a lead's switch for it."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import InputError
from firstread.server.accounts.permissions import LEADS, LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.automation import evidence, services
from firstread.server.automation.evidence import DAYS, Band
from firstread.server.automation.forms import AutomationForm
from firstread.server.automation.models import AutoConfirm
from firstread.server.automation.services import MAX_SAMPLES_WAITING, SAMPLE, why_never
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.pages import errors_as_messages, validated

_DEFAULT_PRECISION = 0.95


@dataclass(frozen=True)
class QueueStatus:
    """What the page shows of one queue."""

    rule: AutoConfirm
    why_never: str | None
    bands: list[Band]
    # Each is how many were wrong, out of how many, and of what kind of ticket.
    mistakes: list[tuple[int, int, str]]
    # Whether too many sampled tickets are waiting for a person.
    is_blocked: bool

    @property
    def percent(self) -> str:
        return f"{self.rule.precision * 100:g}"

    @property
    def earned(self) -> float | None:
        return evidence.earned_threshold(self.bands, self.rule.precision)

    @property
    def agreements_needed(self) -> int | None:
        needs = (band.agreements_needed(self.rule.precision) for band in self.bands)
        return min((need for need in needs if need is not None), default=None)

    @property
    def rows(self) -> list[tuple[Band, str]]:
        """Each band with its lower bound, rounded down so that it never overstates."""
        return [(band, f"{int(band.least_precision * 1000) / 10}%") for band in self.bands]


def _queue_status(served: Served, rule: AutoConfirm) -> QueueStatus:
    reader = served.reader.name
    if reason := why_never(served.spec, rule.queue, reader):
        return QueueStatus(rule, reason, [], [], is_blocked=False)
    recent = evidence.recent_mistakes(rule) if rule.is_on else {}
    return QueueStatus(
        rule,
        None,
        evidence.bands_of(rule.queue, reader, rule.evidence_from),
        [(sum(wrong), len(wrong), what) for what, wrong in recent.items() if wrong],
        is_blocked=rule.is_on and evidence.samples_waiting(rule.queue) >= MAX_SAMPLES_WAITING,
    )


@open_to(LEADS_AND_AUDITORS)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    served, stored = live.current, AutoConfirm.objects.in_bulk(field_name="queue")
    rules = [
        stored.get(queue) or AutoConfirm(queue=queue, precision=_DEFAULT_PRECISION)
        for queue in served.spec.queues
    ]
    context = {
        "queues": [_queue_status(served, rule) for rule in rules],
        "days": DAYS,
        "sample": f"{SAMPLE:.0%}",
        "most_waiting": MAX_SAMPLES_WAITING,
        "least": f"{services.MIN_PRECISION * 100:g}",
        "most": f"{services.MAX_PRECISION * 100:g}",
    }
    return render(request, "automation/page.html", context)


@open_to(LEADS)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    with errors_as_messages(request):
        data = validated(AutomationForm(request.POST))
        messages.success(request, _change(current_person(request).name, **data))
    return redirect("automation")


def _change(by: str, action: str, queue: str, precision: float) -> str:
    """Turn a queue's automation on or off, and return what to tell the lead."""
    if action == "off":
        services.turn_off(queue, by)
        return "Automation is off for that queue."
    rule = services.turn_on(queue, precision, by)
    if not rule.is_on:
        raise InputError(f"{queue} is off, because {rule.turned_off_because}.")
    if rule.threshold:
        return f"{queue} is now confirmed automatically, from a confidence of {rule.threshold}."
    return f"{queue} will be confirmed automatically once that is earned."
