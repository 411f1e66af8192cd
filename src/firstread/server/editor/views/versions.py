"""The desk's versions, and restoring one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from firstread.desk.diff import describe_changes
from firstread.desk.files import TRAINING_TABLES, is_table
from firstread.errors import DeskError
from firstread.server.desks import publishing
from firstread.server.desks.publishing import Publication
from firstread.server.editor.drafts import Workspace, spec_of
from firstread.server.editor.forms import RestoreForm
from firstread.server.editor.models import Draft
from firstread.server.editor.views.frame import editor_view, show
from firstread.server.editor.views.publish import announce
from firstread.server.pages import errors_as_messages, paginate, validated

_PAGE_SIZE = 20


@editor_view("GET")
def listing(request: HttpRequest, desk: Workspace) -> HttpResponse:
    sent = Draft.objects.filter(person=desk.person).values_list("published_as", flat=True)
    context = {
        "page": paginate(request, publishing.history().defer("text", "files"), _PAGE_SIZE),
        "is_training": desk.latest.state == Publication.State.TRAINING,
        "own_drafts": set(sent),
    }
    return show(request, desk, "versions", "desk-versions", context)


@editor_view("GET", "POST")
def version(request: HttpRequest, desk: Workspace, number: int) -> HttpResponse:
    found = get_object_or_404(publishing.history(), number=number)
    if request.method == "POST":
        with errors_as_messages(request):
            base = validated(RestoreForm(request.POST))["base"]
            return announce(request, publishing.restore(number, base=base, by=desk.person.name))
        return redirect("desk-version", number)
    context = {"version": found, "restoring": _restoring(found, desk.latest)}
    return show(request, desk, "version", "desk-versions", context)


def _restoring(old: Publication, latest: Publication) -> list[str]:
    """Return what restoring a version would change."""
    try:
        said = describe_changes(spec_of(latest.text), spec_of(old.text))
    except DeskError:
        return ["Its desk file no longer loads."]
    first, last = sorted((old.number, latest.number))
    between = publishing.history().filter(number__gt=first, number__lte=last)
    changed = {name for names in between.values_list("changed", flat=True) for name in names}
    tables = sorted(name for name in changed if is_table(name, TRAINING_TABLES))
    return [*said, *(f"Puts {name} back as it was then." for name in tables)]
