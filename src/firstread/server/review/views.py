"""The monthly review's page, and the page that replays past tickets through a draft desk."""

from collections import Counter
from datetime import timedelta
from pathlib import Path

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from firstread import limits
from firstread.desk.folder import DESK_FILE, parse_desk
from firstread.desk.source import Source
from firstread.errors import DeskError, Problem
from firstread.review.changes import Change
from firstread.review.verdicts import VerdictKind
from firstread.rules.checks import find_dead_rules, find_failing_cases, find_gaps
from firstread.rules.rulebook import Rulebook
from firstread.server.accounts.permissions import LEADS, LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.desks.live import live
from firstread.server.pages import errors_as_messages, errors_of, validated
from firstread.server.review.forms import MonthForm, ReplayForm, ReviewForm
from firstread.server.review.ledger import MOST_FOR_A_PAGE, stored_tickets
from firstread.server.review.models import ReviewRun
from firstread.server.review.services import decide, logged_changes, paused_by, set_paused
from firstread.server.review.tasks import next_due, run_owed
from firstread.tickets.replay.engine import replay
from firstread.tickets.replay.report import headline, sections

# Only a theme that was judged and found sound is green.
_TONES: dict[str, str] = {
    **dict.fromkeys(
        (VerdictKind.SEVERITY_WRONG, VerdictKind.SPLIT, VerdictKind.MERGE, VerdictKind.RETIRE),
        "warn",
    ),
    VerdictKind.BEHAVING: "ok",
}


@open_to(LEADS_AND_AUDITORS)
@require_safe
def review_page(request: HttpRequest) -> HttpResponse:
    served, now = live.current, timezone.now()
    changes = []
    with errors_as_messages(request, OSError):
        changes = logged_changes()
    ran = set(ReviewRun.objects.values_list("month", flat=True))
    months = sorted(ran | {change.month for change in changes}, reverse=True)
    form = MonthForm(request.GET)
    asked = form.cleaned_data["month"] if form.is_valid() else None
    month = asked if asked in months else next(iter(months), None)
    run = ReviewRun.objects.filter(month=month).first() if month else None
    context = {
        "paused_by": paused_by(),
        "is_built_in": served.folder.is_built_in,
        "owed": run_owed(served.spec, now),
        "next_due": next_due(now, served.spec.zone),
        "waiting": [change for change in changes if change.status == "waiting"],
        "months": months,
        "month": month,
        "changes": [c for c in reversed(changes) if c.month == month and c.status != "waiting"],
        **(_run_context(run) if run else {}),
    }
    return render(request, "review/review.html", context)


def _run_context(run: ReviewRun) -> dict[str, object]:
    verdicts = run.record.get("verdicts", [])
    totals = Counter(run.record.get("totals"))
    return {
        "run": run,
        "held": [Change.model_validate_json(row.change) for row in run.held.order_by("pk")],
        "verdicts": [verdict | {"tone": _TONES.get(verdict["verdict"])} for verdict in verdicts],
        "totals": [(kind, totals[kind], _TONES.get(kind)) for kind in VerdictKind if totals[kind]],
    }


@open_to(LEADS)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    by = current_person(request).name
    with errors_as_messages(request, OSError):
        data = validated(ReviewForm(request.POST))
        if data["action"] in ("pause", "resume"):
            set_paused(by, paused=data["action"] == "pause")
        else:
            decided = decide(data["action"], data["change"], by)
            messages.success(request, f"The change {decided.id} is {decided.status}.")
            return redirect(reverse("review", query={"month": decided.month}))
    return redirect("review")


@open_to(LEADS_AND_AUDITORS)
@require_http_methods(["GET", "HEAD", "POST"])
def replay_page(request: HttpRequest) -> HttpResponse:
    """Show what a draft would change. The POST stores nothing, so it needs no redirect."""
    if request.method != "POST":
        form = ReplayForm(initial={"draft": live.current.folder.source.text})
        return render(request, "review/replay.html", {"form": form})
    form = ReplayForm(request.POST)
    try:
        if not form.is_valid():
            raise DeskError([Problem(DESK_FILE, None, cause) for cause in errors_of(form)])
        context = _replay_context(**form.cleaned_data)
    except DeskError as error:
        context = {"problems": error.problems, "is_broken": True}
    return render(request, "review/replay.html", context | {"form": form})


def _replay_context(draft: str, days: int | None) -> dict[str, object]:
    """Replay the last `days` of tickets through a draft. Raise DeskError if it is unusable."""
    source = Source(Path(DESK_FILE), draft)
    if len(source.text) > limits.DESK_BYTES:
        cause = f"larger than the limit of {limits.DESK_BYTES:,} bytes"
        raise DeskError([Problem(DESK_FILE, None, cause)])
    changed = Rulebook(parse_desk(source).spec)
    if gaps := find_gaps(changed):
        raise DeskError(source.locate(gaps))
    since = timezone.now() - timedelta(days=days) if days else None
    result = replay(stored_tickets(since, MOST_FOR_A_PAGE), changed, live.current.rulebook)
    if result.counts["tickets"] == MOST_FOR_A_PAGE:
        result.notes.append(f"Only the latest {MOST_FOR_A_PAGE:,}. `firstread replay` takes all.")
    return {
        "problems": source.locate([*find_dead_rules(changed), *find_failing_cases(changed)]),
        "headline": headline(result),
        "counts": dict(result.counts),
        "sections": list(sections(result)),
        "notes": result.notes,
    }
