"""A report as a page, and as a CSV file."""

from collections.abc import Callable
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from firstread.errors import FirstreadError, InputError
from firstread.server.accounts.permissions import EVERYONE, open_to
from firstread.server.desks.live import live
from firstread.server.pages import validated
from firstread.server.reports.calls import failure_budget, llm_cost
from firstread.server.reports.forms import ReportForm
from firstread.server.reports.report import Period, Report
from firstread.server.reports.tickets import clocks, corrections, repeat_devices, volume

REPORTS: dict[str, tuple[str, Callable[[Period], Report]]] = {
    "themes": ("Volume by theme", partial(volume, "theme")),
    "queues": ("Volume by queue", partial(volume, "queue")),
    "priorities": ("Volume by priority", partial(volume, "priority")),
    "clocks": ("Clocks met", clocks),
    "corrections": ("Corrections", corrections),
    "repeats": ("Repeat devices", repeat_devices),
    "llm": ("LLM cost", llm_cost),
    "failures": ("Failure budget", failure_budget),
}


@open_to(EVERYONE)
@require_safe
def reports(request: HttpRequest) -> HttpResponse:
    form = _form(request)
    context: dict[str, object] = {
        "titles": {name: title for name, (title, _) in REPORTS.items()},
        "show": form.cleaned_data.get("show", ""),
        "first": form["first"].value() or "",
        "last": form["last"].value() or "",
        "zone": live.current.spec.timezone,
    }
    try:
        name, period = _requested(form)
        title, build = REPORTS[name]
        context |= {"first": str(period.first), "last": str(period.last), "title": title}
        context["report"] = build(period)
    except FirstreadError as error:
        context["problem"] = str(error)
        return render(request, "reports/report.html", context, status=_status(error))
    return render(request, "reports/report.html", context)


@open_to(EVERYONE)
@require_safe
def download(request: HttpRequest) -> HttpResponse:
    try:
        name, period = _requested(_form(request))
        text = REPORTS[name][1](period).as_csv()
    except FirstreadError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", _status(error))
    disposition = content_disposition_header(True, f"{name}-{period.first}-to-{period.last}.csv")
    return HttpResponse(
        text, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )


def _form(request: HttpRequest) -> ReportForm:
    """Return the query string's form, already cleaned."""
    form = ReportForm(request.GET, REPORTS, timezone.localdate(timezone=live.current.spec.zone))
    form.full_clean()
    return form


def _requested(form: ReportForm) -> tuple[str, Period]:
    """Return the report's name and period, or raise InputError."""
    data = validated(form)
    return data["show"], Period(data["first"], data["last"], live.current.spec.zone)


def _status(error: FirstreadError) -> int:
    return 400 if isinstance(error, InputError) else 503
