"""The findings page, and a lead's buttons."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from firstread.server.accounts.permissions import EVERYONE, LEADS, current_person, open_to
from firstread.server.judge.document import WAITING, describe_totals, outcome_totals, run_totals
from firstread.server.judge.findings import finding_of, mark_out_of_scope, put_back
from firstread.server.judge.forms import FilterForm, ScopeForm
from firstread.server.judge.models import JudgeRun, StoredFinding
from firstread.server.judge.tasks import run_judge
from firstread.server.pages import errors_as_messages, paginate, validated

_PAGE_SIZE = 50
_RUNS_LISTED = 10


@open_to(EVERYONE)
@require_safe
def findings(request: HttpRequest) -> HttpResponse:
    rows = StoredFinding.objects.order_by("-pk")
    totals, form = outcome_totals(rows), FilterForm(request.GET)
    if chosen := form.cleaned_data["outcome"] if form.is_valid() else None:
        rows = rows.filter(outcome="" if chosen == WAITING else chosen)
    page = paginate(request, rows, _PAGE_SIZE)
    context = {
        "totals": totals,
        "chosen": chosen,
        "page": page,
        "listed": [(row, finding_of(row)) for row in page],
        "runs": JudgeRun.objects.order_by("-pk")[:_RUNS_LISTED],
    }
    return render(request, "judge/page.html", context)


@open_to(LEADS)
@require_POST
def judge_now(request: HttpRequest) -> HttpResponse:
    with errors_as_messages(request):
        totals = run_totals(run_judge(current_person(request).name))
        judged = f"Judged: {describe_totals(totals)}."
        messages.info(request, judged if any(totals.values()) else "Nothing waited.")
    return redirect("findings")


@open_to(LEADS)
@require_POST
def change_scope(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(StoredFinding, pk=pk)
    with errors_as_messages(request):
        if validated(ScopeForm(request.POST))["action"] == "put-back":
            put_back(pk, current_person(request).name)
            messages.info(request, "It will be judged in the next run.")
        else:
            mark_out_of_scope(pk, current_person(request).name)
            messages.info(request, "Marked out of scope.")
    # Back to the same filter and page.
    return redirect(reverse("findings", query=request.GET))
