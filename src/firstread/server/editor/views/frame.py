"""What the editor's pages share: who may use them, their tabs, and the bar about the draft."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from firstread.errors import DeskError
from firstread.server.accounts.permissions import LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.editor.drafts import Workspace

_TABS = {
    "desk": "Themes",
    "desk-queues": "Queues",
    "desk-rules": "Rules",
    "desk-hours": "Hours",
    "desk-watched": "Watched",
    "desk-examples": "Examples",
    "replay": "YAML",
    "desk-versions": "Versions",
}
_MOST_TOLD = 4

_View = Callable[..., HttpResponseBase]


def editor_view(*methods: str, auditors_post: bool = False) -> Callable[[_View], _View]:
    """Decorate a view, which is given the person's workspace. Auditors may only look."""

    def decorate(view: _View) -> _View:
        @open_to(LEADS_AND_AUDITORS)
        @require_http_methods([*methods, *["HEAD"] * ("GET" in methods)])
        @wraps(view)
        def guarded(request: HttpRequest, /, **arguments: Any) -> HttpResponseBase:
            person = current_person(request)
            if request.method == "POST" and not (person.is_lead or auditors_post):
                raise PermissionDenied
            desk = Workspace.of(person)
            try:
                return view(request, desk, **arguments)
            except DeskError as error:
                return show(request, desk, "broken", "", {"problems": error.problems})

        return guarded

    return decorate


def show(
    request: HttpRequest, desk: Workspace, page: str, tab: str, context: Mapping[str, object]
) -> HttpResponse:
    tabs = [(label, reverse(name), name == tab) for name, label in _TABS.items()]
    frame = {"desk": desk, "tabs": tabs, "can_edit": desk.person.is_lead}
    return render(request, f"editor/{page}.html", frame | dict(context))


def tell_saved(request: HttpRequest, changes: list[str]) -> None:
    if not changes:
        messages.info(request, "Nothing changed.")
        return
    more = [f"And {len(changes) - _MOST_TOLD:,} more."] if len(changes) > _MOST_TOLD else []
    messages.success(request, " ".join(["Saved to your draft.", *changes[:_MOST_TOLD], *more]))
