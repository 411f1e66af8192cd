"""Turns each error into {"detail": "its cause"}, with any card number masked."""

import logging

from django.core.exceptions import BadRequest, ObjectDoesNotExist, SuspiciousOperation
from django.db import OperationalError
from django.http import HttpRequest, JsonResponse
from ninja.errors import HttpError, ValidationError

from firstread.errors import InputError
from firstread.masking import mask
from firstread.server.db import outages
from firstread.server.tickets.actions import ConflictError, LeadOnlyError

_MAX_PROBLEMS = 10
_log = logging.getLogger(__name__)


def error_response(request: HttpRequest, error: object) -> JsonResponse:
    match error:
        case HttpError(status_code=401):
            return unauthorised()
        case HttpError():
            return _problem(error.status_code, str(error))
        case ValidationError():
            return _problem(422, "; ".join(map(_describe, error.errors[:_MAX_PROBLEMS])))
        case ConflictError():
            return _problem(409, str(error))
        case LeadOnlyError():
            return _problem(403, f"{error} Name the lead in `person`.")
        case InputError():
            return _problem(422, str(error))
        case ObjectDoesNotExist():
            return _problem(404, "there is none with that number")
        case BadRequest() | SuspiciousOperation():
            return _problem(400, "the request cannot be read")
        case OperationalError():
            return _problem(503, outages.report_outage(request, error), outages.RETRY_HEADERS)
    _log.exception("%s %r failed.", request.method, request.path)
    return _problem(500, "firstread failed; its log has the details")


def unauthorised() -> JsonResponse:
    cause = "send a token that is in use, as Authorization: Bearer TOKEN"
    return _problem(401, cause, {"WWW-Authenticate": "Bearer"})


def _describe(problem: dict[str, object]) -> str:
    """Return "field: message", without the leading "body" and our own argument's name."""
    place = problem["loc"]
    parts = [str(part) for part in place] if isinstance(place, tuple) else []
    names = [part for part in parts[1:] if part not in ("call", "filters")] or parts[:1]
    return f"{'.'.join(names)}: {problem['msg']}"


def _problem(status: int, cause: str, headers: dict[str, str] | None = None) -> JsonResponse:
    return JsonResponse({"detail": mask(cause)}, status=status, headers=headers)
