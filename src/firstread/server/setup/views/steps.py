"""What every step's page shares: who may see it, the list of steps, and the job's progress."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from firstread.server.accounts.permissions import LEADS, open_to
from firstread.server.db import is_postgresql
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket

PAGE, ACTION = ("GET", "HEAD", "POST"), ("POST",)
_View = Callable[..., HttpResponse]


def during_setup(methods: tuple[str, ...]) -> Callable[[_View], Any]:
    """Decorate a lead's view, which is given the set-up while that can still be changed."""

    def decorate(view: _View) -> Any:
        @open_to(LEADS)
        @require_http_methods(list(methods))
        @wraps(view)
        def guarded(request: HttpRequest, /, **arguments: int) -> HttpResponse:
            if not (setup := Setup.current()):
                if is_poll(request):
                    messages.success(request, "Your desk is live.")
                return go_to(request, "board")
            is_watching = request.path == reverse("setup-live") and request.method != "POST"
            if setup.going_live_by and not is_watching:
                return go_to(request, "setup-live")
            return view(request, setup, **arguments)

        return guarded

    return decorate


def is_poll(request: HttpRequest) -> bool:
    """Whether a page is asking for a part of itself."""
    return "HX-Request" in request.headers and request.method == "GET"


def go_to(request: HttpRequest, name: str, *arguments: int) -> HttpResponse:
    url = reverse(name, args=arguments)
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)


def step_context(setup: Setup, step: str) -> dict[str, object]:
    counts = {
        "tickets": SetupTicket.objects.count(),
        "themes": SetupTheme.objects.count(),
        "labelled": SetupTicket.objects.exclude(theme=None).count(),
    }
    steps = (
        ("setup-tickets", "Past tickets", counts["tickets"] > 0),
        ("setup-themes", "Themes", counts["themes"] > 1),
        ("setup-labels", "Label a few", counts["labelled"] > 0),
        ("setup-clocks", "Priorities and hours", bool(setup.clocks)),
        ("setup-live", "Go live", False),
    )
    return {
        "setup": setup,
        "counts": counts,
        "steps": [
            {"url": reverse(name), "label": label, "is_done": is_done, "is_current": name == step}
            for name, label, is_done in steps
        ],
        "lacks_worker": is_postgresql() and setup.is_busy and setup.is_silent and not setup.task,
    }


def render_step(
    request: HttpRequest, setup: Setup, step: str, template: str, context: Mapping[str, Any]
) -> HttpResponse:
    status = 400 if context.get("problems") else 200
    whole = {**step_context(setup, step), **context}
    return render(request, f"setup/{template}.html", whole, status=status)
