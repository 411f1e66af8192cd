"""The monthly review's page."""

from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from firstread.review.changes import Change
from firstread.review.verdicts import VerdictKind
from firstread.server.accounts.permissions import LEADS, LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.desks.live import live
from firstread.server.pages import errors_as_messages, validated
from firstread.server.review.cards import card_of
from firstread.server.review.forms import NewThemeForm, ReviewForm, ShownForm
from firstread.server.review.models import RequestedRun, ReviewRun, Run
from firstread.server.review.schedule import next_due, run_owed
from firstread.server.review.services import (
    decide,
    logged_changes,
    open_request,
    paused_by,
    request_review,
    set_paused,
)

# Only a theme that was judged and found sound is green.
_TONES: dict[str, str] = {
    **dict.fromkeys(
        (VerdictKind.SEVERITY_WRONG, VerdictKind.SPLIT, VerdictKind.MERGE, VerdictKind.RETIRE),
        "warn",
    ),
    VerdictKind.BEHAVING: "ok",
}
_REQUESTS_LISTED = 5


@open_to(LEADS_AND_AUDITORS)
@require_safe
def review_page(request: HttpRequest) -> HttpResponse:
    if request.headers.get("HX-Request"):
        # The page of a run that is under way asks whether it has ended.
        return HttpResponse(status=204) if open_request() else HttpResponseClientRefresh()
    return _page(request)


def _page(request: HttpRequest, typed: QueryDict | None = None) -> HttpResponse:
    spec, now = live.current.spec, timezone.now()
    changes = []
    with errors_as_messages(request, OSError):
        changes = logged_changes()
    ran = set(ReviewRun.objects.values_list("month", flat=True))
    months = sorted(ran | {change.month for change in changes}, reverse=True)
    run, month = _shown(request, months)
    decided = [c for c in reversed(changes) if c.month == month and c.status != "waiting"]
    if isinstance(run, RequestedRun):
        own = {each["id"] for key in ("changes", "proposals") for each in run.record.get(key, ())}
        decided = [change for change in decided if change.id in own]
    held = (
        [Change.model_validate_json(row.change) for row in run.held.order_by("pk")] if run else []
    )
    context = {
        "paused_by": paused_by(),
        "is_built_in": live.current.folder.is_built_in,
        "owed": run_owed(spec, now),
        "open_request": open_request(),
        "next_due": next_due(now, spec.zone),
        "waiting": [card_of(spec, c, typed) for c in changes if c.status == "waiting"],
        "months": months,
        "requests": RequestedRun.objects.order_by("-pk")[:_REQUESTS_LISTED],
        "month": month,
        "cards": [card_of(spec, change) for change in (*decided, *held)],
        **(_run_context(run) if run else {}),
    }
    return render(request, "review/review.html", context)


def _shown(request: HttpRequest, months: list[str]) -> tuple[Run | None, str | None]:
    """Return the run and month that the address asks for, or else the latest."""
    form = ShownForm(request.GET)
    asked = form.cleaned_data if form.is_valid() else {}
    if requested := RequestedRun.objects.filter(pk=asked.get("run") or 0).first():
        return requested, requested.month
    month = asked["month"] if asked.get("month") in months else next(iter(months), None)
    run = ReviewRun.objects.filter(month=month).first() if month else None
    latest = RequestedRun.objects.order_by("pk").last()
    is_newest = latest and latest.month >= (month or "") and not (run and run.month == latest.month)
    if latest and is_newest and asked.get("month") not in months:
        return latest, latest.month
    return run, month


def _run_context(run: Run) -> dict[str, object]:
    verdicts = run.record.get("verdicts", [])
    totals = Counter(run.record.get("totals"))
    return {
        "run": run,
        "verdicts": [verdict | {"tone": _TONES.get(verdict["verdict"])} for verdict in verdicts],
        "totals": [(kind, totals[kind], _TONES.get(kind)) for kind in VerdictKind if totals[kind]],
    }


@open_to(LEADS)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    by = current_person(request).name
    with errors_as_messages(request, OSError):
        data = validated(ReviewForm(request.POST))
        action, id = data["action"], data["change"]
        if action == "run":
            return redirect(reverse("review", query={"run": request_review(by).pk}))
        if action in ("pause", "resume"):
            set_paused(by, paused=action == "pause")
            return redirect("review")
        name, queue = _amendments(request, id) if action == "accept" else (None, None)
        decided = decide(action, id, by, name, queue)
        messages.success(request, f"The change {decided.id} is {decided.status}.")
        return redirect(reverse("review", query={"month": decided.month}))
    return _page(request, request.POST) if "name" in request.POST else redirect("review")


def _amendments(request: HttpRequest, id: str) -> tuple[str | None, str | None]:
    for each in logged_changes():
        if each.id == id and each.new_theme:
            return NewThemeForm(live.current.spec, each, request.POST).amendments()
    return None, None
