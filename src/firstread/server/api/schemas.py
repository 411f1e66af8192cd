"""The request and response types that several operations share.

Class names and docstrings in this package's schemas and operations appear in the OpenAPI document,
from which users generate clients.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from firstread import limits
from firstread.server.desks.live import live
from firstread.tickets.routing import Routing, Status


class Problem(BaseModel):
    detail: str = Field(description="The cause.")


class Candidate(BaseModel):
    serial: str | None
    device_family: str | None
    name: str | None


_ROUTING: dict[str, Any] = get_type_hints(Routing) | {"candidates": list[Candidate]}
_STORED: dict[str, Any] = {
    "status": Status | Literal["waiting"],
    "message": (int, Field(description="The message's number.")),
    "number": (int | None, Field(description="Its ticket's number, if it has a ticket.")),
    "revision": (int | None, Field(description="Send it back with a change.")),
    "state": str | None,
    "first": (dict[str, Any] | None, Field(description="How the ticket was first routed.")),
    "refiled": (
        dict[str, Any] | None,
        Field(description="If it was corrected, its first routing under the theme that it has."),
    ),
    "confirmation": dict[str, Any] | None,
    "incident": int | None,
    "first_response_at": datetime | None,
    "outcome": dict[str, Any] | None,
}
RoutedLine = create_model("Routing", __doc__="A line of `route --format jsonl`.", **_ROUTING)
StoredLine = create_model("Line", __doc__="A line of `firstread export`.", **_ROUTING | _STORED)
Page = create_model(
    "Page",
    items=list[StoredLine],
    next=(str | None, Field(description="The `cursor` of the next page, or null on the last.")),
)


class RequestBody(BaseModel):
    # With a length to check, pydantic also refuses half a character, which SQLite cannot store.
    model_config = ConfigDict(extra="forbid", str_max_length=limits.TEXT_CHARACTERS)


def responses(schemas: dict[int, Any], *errors: int) -> dict[int, Any]:
    """Return an operation's schemas by status, with `errors` and those that any may give."""
    return schemas | dict.fromkeys((401, 403, 422, *errors), Problem)


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year < 3000:
        raise ValueError("the year is out of range")
    return time.replace(tzinfo=time.tzinfo or live.current.spec.zone).astimezone(UTC)


Time = Annotated[datetime, AfterValidator(_in_utc)]
