"""The connectors page."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import InputError
from firstread.server.accounts.models import AuditEntry
from firstread.server.accounts.permissions import (
    EVERYONE,
    LEADS,
    OVERSEERS,
    WORKERS,
    open_to,
    person_of,
)
from firstread.server.sync import channels
from firstread.server.sync.deliveries import give_up, send_again, stuck
from firstread.server.sync.dry_run import dry_run
from firstread.server.sync.models import Disagreement
from firstread.server.sync.registry import registry
from firstread.server.sync.retries import cause_of
from firstread.server.sync.status import open_disagreements, standings

_LISTED = 50
# Each costs a call to the helpdesk, while someone waits.
_TICKETS_IN_A_DRY_RUN = 5


@open_to(EVERYONE)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    context = {
        "standings": standings(),
        "file_problem": registry.problem,
        "stuck": stuck().order_by("pk")[:_LISTED],
        "stuck_count": stuck().count(),
        "disagreements": open_disagreements().select_related("link").order_by("-at")[:_LISTED],
        "disagreement_count": open_disagreements().count(),
    }
    return render(request, "relay/page.html", context)


@open_to(OVERSEERS)
@require_safe
def dry_run_page(request: HttpRequest, name: str) -> HttpResponse:
    paragraphs, problem = [], None
    try:
        paragraphs = list(dry_run(name, _TICKETS_IN_A_DRY_RUN))
    except Exception as error:
        problem = cause_of(error, name)
    context = {"name": name, "paragraphs": paragraphs, "problem": problem}
    return render(request, "relay/dry_run.html", context)


@open_to(LEADS)
@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    name, action = request.POST.get("name", ""), request.POST.get("action")
    by = person_of(request).name
    try:
        if action == "release":
            for warning in channels.release(name, by):
                messages.warning(request, f"{name}: {warning}.")
            messages.success(request, f"{name} is released. Nothing from before now will be sent.")
        elif action == "hold":
            channels.hold(name, by)
            messages.success(request, f"{name} is held.")
        else:
            raise InputError("Choose to release a channel, or to hold it.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("connectors")


@open_to(WORKERS)
@require_POST
def settle(request: HttpRequest) -> HttpResponse:
    try:
        messages.success(request, _settle(request, person_of(request).name))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("connectors")


def _settle(request: HttpRequest, by: str) -> str:
    action = request.POST.get("action")
    if action == "looked":
        with transaction.atomic():
            if Disagreement.objects.filter(pk=(number := _number(request))).delete()[0]:
                AuditEntry.add(by, "disagreement looked at", number)
        return "The disagreement is put away."
    if action == "give-up":
        count = give_up(stuck().filter(pk=_number(request)), by)
        return "It will not be sent." if count else "That delivery is no longer stuck."
    if action not in ("send", "send-all"):
        raise InputError("Choose what to do.")
    chosen = stuck() if action == "send-all" else stuck().filter(pk=_number(request))
    if not (count := send_again(chosen, by)):
        raise InputError("Nothing will be sent: it has gone already, or its channel is held.")
    return f"{count:,} will be sent again."


def _number(request: HttpRequest) -> int:
    written = request.POST.get("number", "")
    if not (written.isdecimal() and len(written) < 19):
        raise InputError("Choose a row.")
    return int(written)
