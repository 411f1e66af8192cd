"""What callers and agents are told when the store cannot be used. It names no file or host."""

import logging

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from firstread.server.db.startup import explain_error

RETRY_HEADERS = {"Retry-After": "5"}
_CAUSES = {
    "full": "its disk is full",
    "I/O": "its disk is full, or failing",
    "locked": "another program has it locked",
    "lock timeout": "another program has it locked",
}
_log = logging.getLogger(__name__)


def report_outage(request: HttpRequest, error: OperationalError) -> str:
    """Log the details of a database error, and return a sentence for whoever made the request."""
    _log.error("%s %r failed. %s", request.method, request.path, explain_error(error))
    cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), "see the log")
    return (
        f"The store cannot be used just now: {cause}."
        " What was stored before is safe. Try this again."
    )


class ExplainOutages(MiddlewareMixin):
    """Answers a request that met a database outage with a 503 that gives the cause."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError):
            return None
        sentence = report_outage(request, error)
        if request.get_preferred_type(["text/plain", "text/html"]) != "text/html":
            return HttpResponse(
                f"{sentence}\n", "text/plain; charset=utf-8", 503, headers=RETRY_HEADERS
            )
        # Without the request, since the page's frame would ask the store again.
        page = render_to_string("503.html", {"sentence": sentence})
        return HttpResponse(page, status=503, headers=RETRY_HEADERS)
