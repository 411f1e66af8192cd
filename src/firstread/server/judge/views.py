"""The findings page, and a lead's buttons."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from firstread.judge.verdict import Outcome
from firstread.server.accounts.permissions import EVERYONE, LEADS, open_to, person_of
from firstread.server.judge.document import WAITING, run_totals, standing
from firstread.server.judge.findings import finding_of, mark_out_of_scope, put_back
from firstread.server.judge.models import JudgeRun, StoredFinding
from firstread.server.judge.tasks import run_judge
from firstread.server.tickets.actions import ConflictError

_PAGE, _RUNS_LISTED = 50, 10
_ACTIONS = {
    Outcome.OUT_OF_SCOPE.value: (mark_out_of_scope, "Marked out of scope."),
    "put-back": (put_back, "It will be judged in the next run."),
}


@open_to(EVERYONE)
@require_safe
def findings(request: HttpRequest) -> HttpResponse:
    rows = StoredFinding.objects.order_by("-pk")
    totals = standing(rows)
    if chosen := next((name for name in totals if name == request.GET.get("outcome")), None):
        rows = rows.filter(outcome="" if chosen == WAITING else chosen)
    page = Paginator(rows, _PAGE).get_page(request.GET.get("page"))
    context = {
        "totals": totals,
        "chosen": chosen,
        "page": page,
        "listed": [(row, finding_of(row)) for row in page],
        "runs": JudgeRun.objects.order_by("-pk")[:_RUNS_LISTED],
    }
    return render(request, "judging/page.html", context)


@open_to(LEADS)
@require_POST
def judge_now(request: HttpRequest) -> HttpResponse:
    try:
        totals = run_totals(run_judge(person_of(request).name))
    except ConflictError as error:
        messages.error(request, str(error))
    else:
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in totals.items())
        messages.info(request, f"Judged: {counts}." if any(totals.values()) else "Nothing waited.")
    return redirect("findings")


@open_to(LEADS)
@require_POST
def change_scope(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(StoredFinding, pk=pk)
    if (name := request.POST.get("action", "")) not in _ACTIONS:
        messages.error(request, "A lead can only mark a finding out of scope, or put it back.")
    else:
        act, done = _ACTIONS[name]
        try:
            act(pk, person_of(request).name)
            messages.info(request, done)
        except ConflictError as error:
            messages.error(request, str(error))
    return redirect(reverse("findings", query=request.GET))
