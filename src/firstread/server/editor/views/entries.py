"""Adding, changing, moving and removing one part of the desk."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from firstread.desk.editor import Edit
from firstread.desk.names import Document
from firstread.errors import InputError
from firstread.server.editor import entry_forms, rule_forms
from firstread.server.editor.drafts import Workspace, fingerprint
from firstread.server.editor.entry_forms import EntryForm
from firstread.server.editor.forms import EntryQuery, MoveForm, RemovalForm, SeenForm
from firstread.server.editor.views.frame import editor_view, show, tell_saved
from firstread.server.pages import errors_as_messages, validated

_FORMS: dict[str, type[EntryForm]] = {
    "themes": entry_forms.ThemeForm,
    "watched": entry_forms.WatchForm,
    "queues": entry_forms.QueueForm,
    "plans": entry_forms.PlanForm,
    "calendars": entry_forms.CalendarForm,
    "queue_rules": rule_forms.QueueRuleForm,
    "priority_rules": rule_forms.PriorityRuleForm,
    "flag_rules": rule_forms.FlagRuleForm,
    "lines": rule_forms.LineForm,
}
_CHANGED = "This has changed since you opened it, in another tab or in a newly published version."


@editor_view("GET", "POST")
def edit(request: HttpRequest, desk: Workspace, kind: str) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    try:
        form = _form_for(request, desk, kind, data)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(_FORMS[kind].page)
    seen, is_saving = _seen(form), data is not None
    if data is not None and form.conditions and form.conditions.was_reshaped:
        seen, is_saving = _posted_seen(request), False
    if is_saving and form.is_valid():
        try:
            if not form.is_new and _posted_seen(request) != seen:
                raise InputError(f"{_CHANGED} Save again to replace that with what is below.")
            tell_saved(request, desk.edit(*form.steps()))
            return redirect(form.page)
        except InputError as error:
            form.add_error(None, str(error))
    context = {"form": form, "kind": kind, "seen": seen, "shows_errors": is_saving}
    return show(request, desk, "entry", form.page, context)


@editor_view("POST")
def remove(request: HttpRequest, desk: Workspace, kind: str) -> HttpResponse:
    with errors_as_messages(request):
        form, data = _form_for(request, desk, kind, None), validated(RemovalForm(request.POST))
        if form.is_new or data["seen"] != _seen(form):
            raise InputError(f"{_CHANGED} It was not removed.")
        if data["heir"] not in (dict(form.heirs()) or [""]):
            raise InputError("Choose what becomes of its tickets.")
        tell_saved(request, desk.edit(lambda document: form.remove(document, data["heir"])))
    return redirect(_FORMS[kind].page)


@editor_view("POST")
def move(request: HttpRequest, desk: Workspace) -> HttpResponse:
    """Move a rule one place up or down."""
    with errors_as_messages(request):
        data = validated(MoveForm(request.GET.dict() | request.POST.dict()))
        section = data["section"]
        ids = [rule.id for rule in getattr(desk.spec, section)]
        if data["seen"] != fingerprint(desk.text) or data["name"] not in ids:
            raise InputError(f"{_CHANGED} Nothing was moved.")
        at = ids.index(data["name"])

        def change(document: Document) -> list[Edit]:
            return rule_forms.moved((section,), document[section], at, at + data["step"])

        tell_saved(request, desk.edit(change))
        return redirect(reverse("desk-rules", fragment=section))
    return redirect("desk-rules")


def _form_for(
    request: HttpRequest, desk: Workspace, kind: str, data: QueryDict | None
) -> EntryForm:
    if kind not in _FORMS:
        raise Http404
    query = validated(EntryQuery(request.GET))
    return _FORMS[kind](desk, query["name"] or None, query["line"], data)


def _seen(form: EntryForm) -> str:
    return fingerprint(form.entry, [field.initial for field in form.fields.values()])


def _posted_seen(request: HttpRequest) -> str:
    form = SeenForm(request.POST)
    return form.cleaned_data["seen"] if form.is_valid() else ""
