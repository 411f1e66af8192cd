"""Which roles may open a page, and who is asking for it."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from firstread.server.accounts.models import Person, Role

_Arguments = ParamSpec("_Arguments")
_View = Callable[Concatenate[HttpRequest, _Arguments], HttpResponseBase]

EVERYONE = (Role.AGENT, Role.LEAD, Role.AUDITOR)
AGENTS_AND_LEADS = (Role.AGENT, Role.LEAD)
LEADS_AND_AUDITORS = (Role.LEAD, Role.AUDITOR)
LEADS = (Role.LEAD,)


def open_to(roles: tuple[Role, ...]) -> Callable[[_View[_Arguments]], _View[_Arguments]]:
    """Decorate a view so that other roles get a 403, and strangers are sent to sign in."""

    def guard(view: _View[_Arguments]) -> _View[_Arguments]:
        @wraps(view)
        def guarded(
            request: HttpRequest, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
        ) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _redirect_to_sign_in(request)
            if current_person(request).role not in roles:
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return guarded

    return guard


def current_person(request: HttpRequest) -> Person:
    """Return the signed-in person, or raise PermissionDenied."""
    if not isinstance(request.user, Person):
        raise PermissionDenied
    return request.user


def _redirect_to_sign_in(request: HttpRequest) -> HttpResponseBase:
    """Redirect to sign in, and then back to the page, not to a form's or a fragment's URL."""
    is_fragment = "HX-Request" in request.headers
    back = request.get_full_path()
    if is_fragment or request.method not in ("GET", "HEAD"):
        try:
            page = urlsplit(request.headers.get("Referer", ""))
            back = page._replace(scheme="", netloc="").geturl() or "/"
        except ValueError:
            back = "/"
    response = redirect_to_login(back)
    # htmx would follow a redirect, and put the sign-in form inside the page.
    return (
        HttpResponse(status=401, headers={"HX-Redirect": response.url}) if is_fragment else response
    )
