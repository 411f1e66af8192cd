"""The connectors page: each connector's status, dry runs, stuck deliveries and disagreements."""

from collections.abc import Callable, Mapping

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from firstread.connectors import imap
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
from firstread.server.pages import errors_as_messages, labelled_errors, validated
from firstread.server.sync import channels, mailboxes
from firstread.server.sync.deliveries import give_up, send_again, stuck
from firstread.server.sync.dry_run import dry_run
from firstread.server.sync.forms import ChannelForm, MailboxForm, ResolveForm
from firstread.server.sync.models import Disagreement, StoredMailbox
from firstread.server.sync.registry import registry
from firstread.server.sync.retries import describe_failure
from firstread.server.sync.status import connector_statuses, open_disagreements
from firstread.util.text import storable

_LISTED = 50
# Each costs a call to the helpdesk, while someone waits.
_TICKETS_IN_A_DRY_RUN = 5


@open_to(EVERYONE)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    context = {
        "connectors": connector_statuses(),
        "stored_mailboxes": set(StoredMailbox.objects.values_list("name", flat=True)),
        "file_problem": registry.problem,
        "stuck": stuck().order_by("pk")[:_LISTED],
        "stuck_count": stuck().count(),
        "disagreements": open_disagreements().select_related("link").order_by("-at")[:_LISTED],
        "disagreement_count": open_disagreements().count(),
    }
    return render(request, "sync/page.html", context)


@open_to(LEADS)
@require_http_methods(["GET", "HEAD", "POST"])
def mailbox_page(request: HttpRequest) -> HttpResponse:
    def save(settings: imap.Settings) -> str:
        name = mailboxes.save(settings, current_person(request).name, registry.all())
        messages.success(request, f"{name} is connected. Its new mail will be on the board.")
        return reverse("connectors")

    return connect_mailbox(request, "sync/mailbox.html", {}, save)


def connect_mailbox(
    request: HttpRequest,
    template: str,
    context: Mapping[str, object],
    save: Callable[[imap.Settings], str],
) -> HttpResponse:
    """Show the mailbox form, and try what is posted. If that works, go where `save` says."""
    known = StoredMailbox.objects.filter(name=storable(request.GET.get("name", ""))).first()
    initial = known.settings | {"folder": known.settings["folders"][0]} if known else None
    form = MailboxForm(request.POST if request.method == "POST" else None, initial=initial)
    # With htmx the form stays as it was typed, so the password is never sent back.
    is_htmx = "HX-Request" in request.headers
    if form.is_valid():
        try:
            mailboxes.check(form.settings)
            onward = save(form.settings)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return HttpResponseClientRedirect(onward) if is_htmx else redirect(onward)
    problems = labelled_errors(form)
    status = 400 if problems and not is_htmx else 200
    return render(request, template, {**context, "form": form, "problems": problems}, status=status)


@open_to(LEADS)
@require_POST
def disconnect(request: HttpRequest) -> HttpResponse:
    with errors_as_messages(request):
        name = storable(request.POST.get("name", ""))
        mailboxes.disconnect(name, current_person(request).name)
        messages.success(request, f"{name} is disconnected, and its password is deleted.")
    return redirect("connectors")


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
