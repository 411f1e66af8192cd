"""The headers that keep a page to its own host, and out of caches and frames."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_Handler = Callable[[HttpRequest], HttpResponseBase]


def strict_headers(respond: _Handler) -> _Handler:
    def with_headers(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        response["Content-Security-Policy"] = _POLICY
        response.setdefault("Cache-Control", "no-store")
        return response

    return with_headers
