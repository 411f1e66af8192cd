"""The query parameters that filter and page the lists of tickets and messages."""

from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field

from firstread.errors import InputError, describe_unknown, format_value
from firstread.language.codes import CODES, describe_bad_code
from firstread.server.api.schemas import Time
from firstread.server.desks.live import live
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.util.text import normalize_name


class Paging(BaseModel):
    id: str | None = Field(None, description="The id that it came with.")
    since: Time | None = Field(None, description="Received at or after this time.")
    until: Time | None = Field(None, description="Received before this time.")
    order: Literal["oldest", "newest"] = Field("oldest", description="By when it was stored.")
    limit: int = Field(100, ge=1, le=500)
    cursor: str | None = Field(None, pattern="^[0-9]{1,18}$", description="A page's `next`.")

    def condition(self) -> Q:
        beyond = "pk__gt" if self.order == "oldest" else "pk__lt"
        times = _given(received__gte=self.since, received__lt=self.until)
        return times & _given(ref=self.id, **{beyond: self.cursor})

    def page(self, request: HttpRequest, rows: QuerySet[Any]) -> tuple[list[int], str | None]:
        """Return the numbers of the rows on this page, and the cursor of the next page."""
        known = type(self).model_fields
        # Or a misspelt filter would list everything.
        for name in request.GET:
            if name not in known:
                raise InputError(describe_unknown("filter", name, known))
            if len(request.GET.getlist(name)) > 1:
                raise InputError(f"{name} takes one value")
        found = rows.filter(self.condition()).order_by("pk" if self.order == "oldest" else "-pk")
        numbers = list(found.values_list("pk", flat=True)[: self.limit + 1])
        page = numbers[: self.limit]
        return page, str(page[-1]) if len(numbers) > self.limit else None


class MessageFilters(Paging):
    status: StoredMessage.Status | None = None
    ticket: int | None = Field(None, description="A ticket's number, to get its thread.")

    def condition(self) -> Q:
        return super().condition() & _given(status=self.status, ticket__pk=self.ticket)


class TicketFilters(Paging):
    state: Literal["open", "dispatch_held", "confirmed", "resolved", "history"] | None = None
    queue: str | None = None
    priority: str | None = None
    theme: str | None = Field(None, description="A value of the desk's main fact.")
    plan: str | None = None
    flag: str | None = None
    language: str | None = Field(None, description="An ISO 639-1 code, such as `de`.")
    customer_id: str | None = None
    serial: str | None = None

    def condition(self) -> Q:
        spec = live.current.spec
        named = {
            "queue": (self.queue, spec.queues_and_refusal),
            "priority": (self.priority, list(spec.priorities)),
            "theme": (self.theme, list(map(format_value, spec.facts[spec.main_fact].domain))),
            "plan": (self.plan, list(spec.plans)),
        }
        condition = super().condition() & ~Q(state=StoredTicket.State.SPAM)
        for column, (value, known) in named.items():
            same = _given(**{column: value})
            # An older desk may have had it.
            if value not in (None, *known) and not StoredTicket.objects.filter(same).exists():
                raise InputError(describe_unknown(column, str(value), known))
            condition &= same
        if self.language not in (None, *CODES):
            raise InputError(describe_bad_code(self.language))
        return condition & _given(
            state=self.state,
            language=self.language,
            customer_id=self.customer_id,
            device=self.serial and (normalize_name(self.serial) or self.serial),
            flags__contains=self.flag and f" {self.flag} ",
        )


def _given(**lookups: object) -> Q:
    """Return a condition of those lookups whose value is not None."""
    return Q(**{lookup: value for lookup, value in lookups.items() if value is not None})
