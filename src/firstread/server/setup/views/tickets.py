"""The first step: uploading past tickets, confirming a table's columns, or connecting a mailbox."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from firstread.connectors import imap
from firstread.errors import InputError
from firstread.intake.inputs import KNOWN_SUFFIXES
from firstread.server.accounts.permissions import current_person
from firstread.server.pages import errors_as_messages, errors_of
from firstread.server.setup import files, uploads
from firstread.server.setup.forms import ColumnsForm
from firstread.server.setup.models import Setup, SetupUpload
from firstread.server.setup.views.steps import (
    ACTION,
    PAGE,
    during_setup,
    go_to,
    is_poll,
    render_step,
    step_context,
)
from firstread.server.sync import mailboxes
from firstread.server.sync.registry import kind_of, registry
from firstread.server.sync.views import connect_mailbox
from firstread.util.text import storable

State = SetupUpload.State
_STEP = "setup-tickets"
_ROWS_SHOWN = 5


@during_setup(PAGE)
def tickets_page(request: HttpRequest, setup: Setup) -> HttpResponse:
    if request.method == "POST":
        with errors_as_messages(request):
            _bring_tickets(request, setup)
        return redirect(_STEP)
    listed = list(SetupUpload.objects.annotate(count=Count("tickets")).order_by("pk"))
    is_reading = any(each.is_busy for each in listed)
    waiting = [each for each in listed if each.state == State.UNCONFIRMED]
    if waiting and is_poll(request) and not is_reading:
        return go_to(request, "setup-columns", waiting[0].pk)
    used = {each.connector for each in listed}
    context = {
        "uploads": listed,
        "is_reading": is_reading,
        "has_unconfirmed": bool(waiting),
        "mailboxes": [
            name
            for name, each in registry.all().items()
            if kind_of(each) == "mailbox" and name not in used
        ],
        "suffixes": ",".join((*KNOWN_SUFFIXES, ".zip")),
        "most_bytes": files.MOST_BYTES,
        "most_megabytes": files.MOST_MEGABYTES,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render_step(request, setup, _STEP, "tickets", context)


def _bring_tickets(request: HttpRequest, setup: Setup) -> None:
    if name := request.POST.get("mailbox"):
        uploads.add_mailbox(setup, storable(name))
    elif sent := request.FILES.getlist("files"):
        files.check_size(sum(each.size or 0 for each in sent))
        uploads.receive(setup, [files.File(each.name or "", each.read()) for each in sent])
    else:
        raise InputError("Choose a file first.")


@during_setup(PAGE)
def columns_page(request: HttpRequest, setup: Setup, number: int) -> HttpResponse:
    if not (upload := SetupUpload.objects.filter(pk=number, state=State.UNCONFIRMED).first()):
        return go_to(request, _STEP)
    # A change of column asks for the preview again, with the form in the query.
    sent = request.POST if request.method == "POST" else request.GET or None
    form = ColumnsForm(upload.headings, sent, initial=upload.columns)
    if form.is_valid() and request.method == "POST":
        uploads.confirm_columns(upload, form.cleaned_data)
        return redirect(_STEP)
    shown = [field for field in form if field.value() in upload.headings]
    rows = upload.rows.order_by("pk").values_list("cells", flat=True)[:_ROWS_SHOWN]
    context = {
        "upload": upload,
        "form": form,
        "problems": errors_of(form) if request.method == "POST" else [],
        "shown": shown,
        "rows": [[row.get(field.value(), "") for field in shown] for row in rows],
        "row_count": upload.rows.count(),
    }
    return render_step(request, setup, _STEP, "columns", context)


@during_setup(ACTION)
def remove(request: HttpRequest, setup: Setup, number: int) -> HttpResponse:
    if upload := SetupUpload.objects.filter(pk=number).first():
        uploads.remove(upload, current_person(request).name)
        messages.success(request, f"{upload.name} is removed.")
    return redirect(_STEP)


@during_setup(PAGE)
def mailbox_page(request: HttpRequest, setup: Setup) -> HttpResponse:
    def save(mailbox: imap.Settings) -> str:
        by = current_person(request).name
        uploads.add_mailbox(setup, mailboxes.save(mailbox, by, registry.all(), is_polled=False))
        return reverse(_STEP)

    context = step_context(setup, _STEP) | {"most_mails": uploads.MOST_MAILS}
    return connect_mailbox(request, "setup/mailbox.html", context, save)
