"""The automation page."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import InputError
from firstread.server.accounts.permissions import LEADS, OVERSEERS, open_to, person_of
from firstread.server.automation import evidence, services
from firstread.server.automation.evidence import DAYS, Band
from firstread.server.automation.models import AutoConfirm
from firstread.server.automation.services import MOST_SAMPLES_WAITING, SAMPLE, why_never
from firstread.server.desks.live import live
from firstread.server.desks.served import Served

_USUAL_PRECISION = 0.95


@dataclass(frozen=True)
class Standing:
    rule: AutoConfirm
    never: str | None
    bands: list[Band]
    mistakes: list[tuple[int, int, str]]
    is_held_up: bool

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
        """Each bound is rounded down, so that none seems to reach a precision that it misses."""
        return [(band, f"{int(band.least_precision * 1000) / 10}%") for band in self.bands]


def standings(served: Served) -> list[Standing]:
    rules = AutoConfirm.objects.in_bulk(field_name="queue")
    return [
        _standing(served, rules.get(queue) or AutoConfirm(queue=queue, precision=_USUAL_PRECISION))
        for queue in served.spec.queues
    ]


def _standing(served: Served, rule: AutoConfirm) -> Standing:
    reader = served.reader.name
    if never := why_never(served.spec, rule.queue, reader):
        return Standing(rule, never, [], [], is_held_up=False)
    recent = evidence.recent_mistakes(rule) if rule.is_on else {}
    return Standing(
        rule,
        None,
        evidence.bands_of(rule.queue, reader, rule.evidence_from),
        [(sum(wrong), len(wrong), what) for what, wrong in recent.items() if wrong],
        is_held_up=rule.is_on and evidence.samples_waiting(rule.queue) >= MOST_SAMPLES_WAITING,
    )


@open_to(OVERSEERS)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    context = {
        "queues": standings(live.current),
        "days": DAYS,
        "sample": f"{SAMPLE:.0%}",
        "most_waiting": MOST_SAMPLES_WAITING,
        "least": f"{services.LEAST_PRECISION * 100:g}",
        "most": f"{services.MOST_PRECISION * 100:g}",
    }
    return render(request, "automation/page.html", context)


@open_to(LEADS)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    try:
        messages.success(request, _change(request, person_of(request).name))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("automation")


def _change(request: HttpRequest, by: str) -> str:
    queue, action = request.POST.get("queue", ""), request.POST.get("action")
    if action == "off":
        services.turn_off(queue, by)
        return "Automation is off for that queue."
    if action != "on":
        raise InputError("Choose to turn automation on or off.")
    try:
        precision = float(request.POST.get("precision", "")) / 100
    except ValueError:
        raise InputError("Give the precision as a percentage, such as 95.") from None
    rule = services.turn_on(queue, precision, by)
    if not rule.is_on:
        raise InputError(f"{queue} is off, because {rule.turned_off_because}.")
    if rule.threshold:
        return f"{queue} is now confirmed automatically, from a confidence of {rule.threshold}."
    return f"{queue} will be confirmed automatically once that is earned."
