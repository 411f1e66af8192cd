"""A request's body as a message: one JSON row, or one raw mail."""

import json
import threading
from contextlib import nullcontext
from datetime import datetime

from django.http import HttpRequest
from ninja.errors import HttpError

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.intake.inputs import Intake
from firstread.intake.rows import RECORD_COLUMNS
from firstread.message import Failure, Message
from firstread.tables.table import TableOptions

_JSON, _MAIL = "application/json", "message/rfc822"
_NAME = "api"
_COLUMNS = ("body", "id", "subject", "from", "received", "channel", "parent_id", *RECORD_COLUMNS)
# Masking holds the GIL. Side by side, large bodies end no sooner, and every other request crawls.
_LARGE_BYTES, _large_bodies = 200_000, threading.Lock()
MESSAGE_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            _JSON: {
                "schema": {
                    "type": "object",
                    "description": "A ticket row, as `firstread route` takes it.",
                    "properties": {column: {"type": "string"} for column in _COLUMNS},
                    "required": ["body"],
                },
                "example": {"id": "T-1", "from": "dee@example.invalid", "body": "It is offline."},
            },
            _MAIL: {"schema": {"type": "string", "format": "binary"}},
        },
    }
}


def read_message(request: HttpRequest, spec: DeskSpec, now: datetime) -> Message:
    """Return the message in the request's body, or raise an error that says what is wrong."""
    if request.content_type not in (_JSON, _MAIL):
        raise HttpError(415, f"the Content-Type should be {_JSON} or {_MAIL}")
    intake = Intake(spec, now, TableOptions(date_order=spec.date_order))
    # Not `body`, whose limit is a form's. `Token` has checked the size.
    if not (data := request.read()).strip():
        raise InputError("the request has no body")
    with _large_bodies if len(data) > _LARGE_BYTES else nullcontext():
        if request.content_type == _MAIL:
            item = intake.from_mail(data, _NAME, _NAME)
        else:
            item = intake.from_fields(_parse_row(data), _NAME)
    if isinstance(item, Failure):
        raise InputError(item.cause.partition("; if it has another name")[0])
    return item


def _parse_row(data: bytes) -> dict[str, object]:
    try:
        row = json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"the body is not JSON: {error}") from None
    except (ValueError, RecursionError):
        raise InputError("the body is not JSON in UTF-8, or it is nested too deeply") from None
    if not isinstance(row, dict):
        raise InputError('expected one object, such as {"body": "..."}')
    return row
