"""What the API answers, for its OpenAPI schema."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_type_hints

from django.db.models import Q
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from firstread import limits
from firstread.errors import InputError, spell, unknown
from firstread.server.desks.live import live
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.tickets.routing import Routing, Status
from firstread.util.text import fold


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


class Standing(BaseModel):
    """A ticket after a change. Its text needs the read scope, and so is not here."""

    number: int
    revision: int
    state: str
    queue: str
    priority: str | None
    due_at: datetime
    confirmed_how: str | None


class Call(BaseModel):
    # With a length to check, pydantic also refuses half a character, which SQLite cannot store.
    model_config = ConfigDict(extra="forbid", str_max_length=limits.TEXT_CHARACTERS)


def answers(shapes: dict[int, Any], *refusals: int) -> dict[int, Any]:
    return shapes | dict.fromkeys((401, 403, 422, *refusals), Problem)


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year < 3000:
        raise ValueError("the year is out of range")
    return time.replace(tzinfo=time.tzinfo or live.current.spec.zone).astimezone(UTC)


Time = Annotated[datetime, AfterValidator(_in_utc)]


class Paging(BaseModel):
    id: str | None = Field(None, description="The id that it came with.")
    since: Time | None = Field(None, description="Received at or after this time.")
    until: Time | None = Field(None, description="Received before this time.")
    order: Literal["oldest", "newest"] = Field("oldest", description="By when it was stored.")
    limit: int = Field(100, ge=1, le=500)
    cursor: str | None = Field(None, pattern="^[0-9]{1,18}$", description="A page's `next`.")

    def wanted(self) -> Q:
        beyond = "pk__gt" if self.order == "oldest" else "pk__lt"
        times = _given(received__gte=self.since, received__lt=self.until)
        return times & _given(ref=self.id, **{beyond: self.cursor})


class MessageFilters(Paging):
    status: StoredMessage.Status | None = None
    ticket: int | None = Field(None, description="A ticket's number, to get its thread.")

    def wanted(self) -> Q:
        return super().wanted() & _given(status=self.status, ticket__pk=self.ticket)


class TicketFilters(Paging):
    state: Literal["open", "dispatch_held", "confirmed", "resolved", "history"] | None = None
    queue: str | None = None
    priority: str | None = None
    theme: str | None = Field(None, description="A value of the desk's main fact.")
    plan: str | None = None
    flag: str | None = None
    customer_id: str | None = None
    serial: str | None = None

    def wanted(self) -> Q:
        spec = live.current.spec
        named = {
            "queue": (self.queue, spec.queues_and_refusal),
            "priority": (self.priority, list(spec.priorities)),
            "theme": (self.theme, list(map(spell, spec.facts[spec.main_fact].domain))),
            "plan": (self.plan, list(spec.plans)),
        }
        wanted = super().wanted() & ~Q(state=StoredTicket.State.SPAM)
        for column, (value, known) in named.items():
            same = _given(**{column: value})
            # An older desk may have had it.
            if (
                value is not None
                and value not in known
                and not StoredTicket.objects.filter(same).exists()
            ):
                raise InputError(unknown(column, value, known))
            wanted &= same
        return wanted & _given(
            state=self.state,
            customer_id=self.customer_id,
            device=self.serial and (fold(self.serial) or self.serial),
            flags__contains=self.flag and f" {self.flag} ",
        )


def _given(**lookups: object) -> Q:
    return Q(**{lookup: value for lookup, value in lookups.items() if value is not None})
