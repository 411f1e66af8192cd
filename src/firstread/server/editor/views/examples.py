"""The pages of examples: the list, adding some, and those that look mislabelled."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from firstread.errors import InputError
from firstread.server.editor import suspects, uploads
from firstread.server.editor.drafts import Workspace
from firstread.server.editor.examples import change_examples, labels_of, list_examples, search
from firstread.server.editor.forms import SHOWN, ExamplesForm, ExamplesQuery, UploadForm
from firstread.server.editor.views.frame import editor_view, show
from firstread.server.pages import errors_as_messages, validated
from firstread.tables.rows import Row
from firstread.util.text import pluralize

_PAGE_SIZE = 50
_SUSPECTS_SHOWN = 10
_DONE = {
    "relabel": "Relabelled {} in your draft.",
    "confirm": "Confirmed the label of {}.",
    "delete": "Deleted {} in your draft.",
    "undo": "Undid your changes to {}.",
}


@editor_view("GET", "POST")
def listing(request: HttpRequest, desk: Workspace) -> HttpResponse:
    if request.method == "POST":
        with errors_as_messages(request):
            _change(request, desk)
        return redirect(reverse("desk-examples", query=request.GET))
    query = ExamplesQuery(request.GET)
    query.is_valid()
    wanted, found = query.cleaned_data, list_examples(desk)
    total = len(found)
    if theme := wanted.get("theme"):
        found = [each for each in found if each.theme == theme]
    if wanted.get("show") == "model":
        found = [each for each in found if each.is_model_labelled]
    elif wanted.get("show") == "changed":
        found = [each for each in found if each.change]
    found = search(found, wanted.get("q", ""))
    context = {
        "page": Paginator(found, _PAGE_SIZE).get_page(wanted.get("page") or 1),
        "total": total,
        "wanted": wanted,
        "labels": labels_of(desk.spec),
        "shown": SHOWN.items(),
    }
    return show(request, desk, "examples", "desk-examples", context)


@editor_view("GET", "POST")
def add(request: HttpRequest, desk: Workspace) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = UploadForm(labels_of(desk.spec), *posted)
    if form.is_valid():
        data = form.cleaned_data
        try:
            rows = [Row("", {"body": data["text"]})] if data["text"] else []
            if file := data["file"]:
                rows += uploads.read_table(desk.spec, file.read(), needs_label=not data["theme"])
            added = uploads.add_examples(desk, rows, data["theme"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Added {pluralize(added.count, 'example')} to your draft.")
            if added.left_out:
                messages.warning(request, added.reasons)
            return redirect("desk-examples")
    return show(request, desk, "upload", "desk-examples", {"form": form, "shows_errors": True})


@editor_view("GET", "POST")
def mislabelled(request: HttpRequest, desk: Workspace) -> HttpResponse:
    if request.method == "POST":
        with errors_as_messages(request):
            action, keys = _change(request, desk)
            for key in keys if action == "confirm" else ():
                suspects.dismiss(key)
        return redirect("desk-suspects")
    check = suspects.last_check()
    waiting, spec = [] if check.is_running else suspects.waiting(desk), desk.spec
    context = {
        "check": check,
        "count": len(waiting),
        "waiting": [
            (example, suspect, spec.current_theme(suspect.likelier) or suspect.likelier)
            for example, suspect in waiting[:_SUSPECTS_SHOWN]
        ],
        "labels": labels_of(spec),
    }
    return show(request, desk, "suspects", "desk-examples", context)


@editor_view("POST")
def check_labels(request: HttpRequest, desk: Workspace) -> HttpResponse:
    suspects.ask_for_check()
    return redirect("desk-suspects")


def _change(request: HttpRequest, desk: Workspace) -> tuple[str, list[str]]:
    data = validated(ExamplesForm(labels_of(desk.spec), request.POST))
    count = change_examples(desk, set(data["ticked"]), data["action"], data["label"])
    messages.success(request, _DONE[data["action"]].format(pluralize(count, "example")))
    return data["action"], data["ticked"]
