"""The pages about the desk as a whole: which to start from, its clocks, and going live."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from firstread.data import DESK_NAMES
from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.server.accounts.permissions import current_person
from firstread.server.db.locks import write_transaction
from firstread.server.pages import errors_as_messages, labelled_errors
from firstread.server.setup import labels, services
from firstread.server.setup.forms import ClocksForm
from firstread.server.setup.gate import next_step
from firstread.server.setup.models import Setup, SetupTheme, SetupUpload
from firstread.server.setup.views.steps import ACTION, PAGE, during_setup, render_step
from firstread.server.sync.models import StoredMailbox
from firstread.server.tickets.models import StoredTicket

State = SetupUpload.State


@during_setup(PAGE)
def welcome(request: HttpRequest, setup: Setup) -> HttpResponse:
    if request.method == "POST":
        with errors_as_messages(request):
            if (name := request.POST.get("desk", "")) not in DESK_NAMES:
                raise InputError("Choose one of the built-in desks.")
            services.choose_built_in(name, current_person(request).name)
            return redirect("setup-live")
        return redirect("setup")
    specs = [read_desk(name).spec for name in DESK_NAMES]
    context = {
        "built_in": [(spec, ", ".join(spec.themes).replace("_", " ")) for spec in specs],
        "next_step": next_step(setup) if setup.is_begun else "setup-tickets",
    }
    return render_step(request, setup, "", "welcome", context)


@during_setup(PAGE)
def clocks_page(request: HttpRequest, setup: Setup) -> HttpResponse:
    themes = list(SetupTheme.objects.all())
    form = ClocksForm(themes, setup.clocks, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with write_transaction():
            for theme in themes:
                theme.priority = form.priority_of(theme)
            SetupTheme.objects.bulk_update(themes, ["priority"], 200)
            Setup.changed(clocks=form.clocks())
        return redirect("setup-live" if len(themes) >= 2 else "setup-themes")
    context = {"form": form, "problems": labelled_errors(form)}
    return render_step(request, setup, "setup-clocks", "clocks", context)


@during_setup(PAGE)
def live_page(request: HttpRequest, setup: Setup) -> HttpResponse:
    unread = [
        upload
        for upload in SetupUpload.objects.filter(state__in=(State.READING, State.UNCONFIRMED))
        if not upload.is_cut_off
    ]
    if request.method == "POST":
        with errors_as_messages(request):
            if unread:
                raise InputError(f"{unread[0].name} is not read yet. Finish it, or remove it.")
            services.ask_to_go_live(current_person(request).name)
        return redirect("setup-live")
    context = {
        "themes": SetupTheme.objects.all(),
        "unread": unread,
        "llm_count": labels.labelled_by_llm().count(),
        "mailboxes": [each.settings["username"] for each in StoredMailbox.objects.all()],
        "early_tickets": StoredTicket.objects.count(),
    }
    return render_step(request, setup, "setup-live", "live", context)


@during_setup(ACTION)
def retry(request: HttpRequest, setup: Setup) -> HttpResponse:
    """Have the job look for tickets to label again, as after it met a problem."""
    Setup.changed()
    return redirect("setup-labels")
