"""What people see of the rest of the service while it waits for its desk.

The API is never held back: until there is a desk, the built-in payments desk routes. Once that
has made a ticket the board is open too, unless a lead has begun to set up.
"""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from firstread.server.accounts.models import Role
from firstread.server.accounts.permissions import current_person
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket
from firstread.server.tickets.models import StoredTicket

# The first part of each path that needs no desk.
_ALWAYS_OPEN = ("setup", "api", "webhooks", "sign-in", "sign-out", "account", "people", "audit")


class SetupGate(MiddlewareMixin):
    """Sends a lead to set-up, and tells anyone else that the desk is not ready."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *arguments: object
    ) -> HttpResponse | None:
        if _section(request) in _ALWAYS_OPEN or not request.user.is_authenticated:
            return None
        if not (setup := Setup.current()) or not _is_closed(setup):
            return None
        if "HX-Request" in request.headers:
            return HttpResponseClientRedirect("/")
        if current_person(request).role == Role.LEAD:
            return redirect(next_step(setup))
        return render(request, "setup/not_ready.html")


def next_step(setup: Setup) -> str:
    """Return the name of the page where a lead who comes back should carry on."""
    if not setup.is_begun:
        return "setup"
    has_tickets, has_themes = SetupTicket.objects.exists(), SetupTheme.objects.count() >= 2
    if setup.going_live_by or (setup.clocks and has_themes):
        return "setup-live"
    if has_themes:
        return "setup-labels" if has_tickets else "setup-clocks"
    return "setup-themes" if has_tickets else "setup-tickets"


def frame(request: HttpRequest) -> dict[str, object]:
    """Return what `base.html` shows in place of a desk's name and menus, while there is none."""
    if not (hasattr(request, "user") and request.user.is_authenticated):
        return {}
    if not (setup := Setup.current()):
        return {}
    is_lead = current_person(request).role == Role.LEAD
    if _section(request) != "setup" and not _is_closed(setup):
        return {"offers_setup": is_lead}
    pages = [("Set up", "setup", "s"), ("People", "people", "p")] if is_lead else []
    links = [
        {"label": label, "url": reverse(name), "key": key, "is_current": _section(request) == name}
        for label, name, key in pages
    ]
    board = {"label": "Board", "url": "/", "key": "b"}
    return {
        "spec": None,
        "page_menus": [{"links": links}],
        "navigation": links or [board],
        "awaits_setup": is_lead and _section(request) != "setup",
    }


def _is_closed(setup: Setup) -> bool:
    return setup.is_begun or not StoredTicket.objects.exists()


def _section(request: HttpRequest) -> str:
    return request.path.split("/")[1]
