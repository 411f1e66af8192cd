"""The connectors page: each connector's status, dry runs, stuck deliveries and disagreements."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import InputError
from firstread.server.accounts.models import AuditEntry
from firstread.server.accounts.permissions import (
    AGENTS_AND_LEADS,
    EVERYONE,
    LEADS,
    LEADS_AND_AUDITORS,
    current_person,
    open_to,
)
from firstread.server.db.locks import write_transaction
from firstread.server.pages import errors_as_messages, validated
from firstread.server.sync import channels
from firstread.server.sync.deliveries import give_up, send_again, stuck
from firstread.server.sync.dry_run import dry_run
from firstread.server.sync.forms import ChannelForm, ResolveForm
from firstread.server.sync.models import Disagreement
from firstread.server.sync.registry import registry
from firstread.server.sync.retries import describe_failure
from firstread.server.sync.status import connector_statuses, open_disagreements

_LISTED = 50
# Each costs a call to the helpdesk, while someone waits.
_TICKETS_IN_A_DRY_RUN = 5


@open_to(EVERYONE)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    context = {
        "connectors": connector_statuses(),
        "file_problem": registry.problem,
        "stuck": stuck().order_by("pk")[:_LISTED],
        "stuck_count": stuck().count(),
        "disagreements": open_disagreements().select_related("link").order_by("-at")[:_LISTED],
        "disagreement_count": open_disagreements().count(),
    }
    return render(request, "sync/page.html", context)


@open_to(LEADS_AND_AUDITORS)
@require_safe
def dry_run_page(request: HttpRequest, name: str) -> HttpResponse:
    paragraphs, problem = [], None
    try:
        paragraphs = list(dry_run(name, _TICKETS_IN_A_DRY_RUN))
    except Exception as error:
        problem = describe_failure(error, name)
    context = {"name": name, "paragraphs": paragraphs, "problem": problem}
    return render(request, "sync/dry_run.html", context)


@open_to(LEADS)
@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    by = current_person(request).name
    with errors_as_messages(request):
        data = validated(ChannelForm(request.POST))
        name = data["name"]
        if data["action"] == "release":
            for warning in channels.release(name, by):
                messages.warning(request, f"{name}: {warning}.")
            messages.success(request, f"{name} is released. Nothing from before now will be sent.")
        else:
            channels.hold(name, by)
            messages.success(request, f"{name} is held.")
    return redirect("connectors")


@open_to(AGENTS_AND_LEADS)
@require_POST
def resolve(request: HttpRequest) -> HttpResponse:
    with errors_as_messages(request):
        data = validated(ResolveForm(request.POST))
        messages.success(request, _resolve(current_person(request).name, **data))
    return redirect("connectors")


def _resolve(by: str, action: str, number: int) -> str:
    """Act on a stuck delivery or a disagreement, and return what to tell the person."""
    if action == "looked":
        with write_transaction():
            if Disagreement.objects.filter(pk=number).delete()[0]:
                AuditEntry.add(by, "disagreement looked at", number)
        return "The disagreement is put away."
    chosen = stuck() if action == "send-all" else stuck().filter(pk=number)
    if action == "give-up":
        count = give_up(chosen, by)
        return "It will not be sent." if count else "That delivery is no longer stuck."
    if not (count := send_again(chosen, by)):
        raise InputError("Nothing will be sent: it has gone already, or its channel is held.")
    return f"{count:,} will be sent again."
