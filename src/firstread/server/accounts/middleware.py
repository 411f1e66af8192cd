"""The middleware that keeps a page to its own host, and out of caches and frames."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_Handler = Callable[[HttpRequest], HttpResponseBase]


def strict_headers(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware
