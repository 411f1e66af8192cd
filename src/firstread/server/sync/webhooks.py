"""The webhook by which a helpdesk says that a ticket has changed. Only the id is taken from it."""

from typing import cast

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from firstread import limits
from firstread.connectors.base import ForgedError, Helpdesk
from firstread.errors import InputError
from firstread.server.sync.links import queue_fetch
from firstread.server.sync.registry import kind_of, registry
from firstread.server.sync.sources import source_of

_FORGED = "the name, signature or secret is wrong"


@csrf_exempt
@require_POST
def receive(request: HttpRequest, name: str) -> HttpResponse:
    """Check the signature or secret, and queue the ticket to be fetched."""
    configured = registry.all().get(name)
    headers = {header.lower(): value for header, value in request.headers.items()}
    # The same answer as for a forgery, so that a stranger learns no names.
    if not configured or kind_of(configured) != "helpdesk":
        return _plain_response(403, _FORGED)
    helpdesk = cast(Helpdesk, configured.connector)
    try:
        remote_id = helpdesk.ticket_in_webhook(headers, request.GET.get("secret"), request.body)
        if not (0 < len(remote_id) <= limits.FIELD_CHARACTERS and remote_id.isprintable()):
            raise InputError("the ticket's id is not one")
    except ForgedError:
        return _plain_response(403, _FORGED)
    except InputError as error:
        return _plain_response(400, str(error))
    source_of(name)
    queue_fetch(name, [remote_id])
    return _plain_response(200, "noted")


def _plain_response(status: int, text: str) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain; charset=utf-8")
