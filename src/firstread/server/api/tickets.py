"""The operations that route, submit, list and fetch tickets and messages."""

import logging
from collections.abc import Sequence
from typing import Annotated

from django.db.models import QuerySet
from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from django.utils import timezone
from ninja import Header, Query, Router

from firstread import limits
from firstread.errors import InputError
from firstread.message import Failure, Message
from firstread.pipeline import Read
from firstread.server.accounts.scopes import Scope
from firstread.server.api.auth import Token, token_of
from firstread.server.api.bodies import MESSAGE_BODY, read_message
from firstread.server.api.filters import MessageFilters, TicketFilters
from firstread.server.api.schemas import Page, RoutedLine, StoredLine, responses
from firstread.server.api.submissions import store_message
from firstread.server.desks.live import live
from firstread.server.tickets.export import line_of
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.repeats import store_for_trial
from firstread.server.tickets.routing import pipeline_of, route_if_quick

router = Router()

_READ = Token(Scope.READ)
_log = logging.getLogger(__name__)


@router.post(
    "/route",
    auth=Token(Scope.ROUTE, limits.MESSAGE_BYTES),
    tags=["Sending"],
    response=responses({200: RoutedLine}, 413, 415),
    openapi_extra=MESSAGE_BODY,
)
def route(request: HttpRequest) -> JsonResponse:
    """Routes one message as a new ticket, with the store's customers and priors. Stores nothing."""
    served = live.current
    message = read_message(request, served.spec, timezone.now().replace(microsecond=0))
    pipeline = pipeline_of(served)
    (read,) = pipeline.read([message])
    if not isinstance(read, Read):
        raise InputError(read.reason)
    return JsonResponse(pipeline.decide(read, store_for_trial(served.spec, read.message)).to_dict())


@router.get("/tickets", auth=_READ, tags=["Reading"], response=responses({200: Page}))
def list_tickets(request: HttpRequest, filters: Query[TicketFilters]) -> JsonResponse:
    """Tickets as they now stand. New ones never shift a page."""
    numbers, cursor = filters.page(request, StoredTicket.objects.all())
    rows = _opening_messages(numbers)
    return _page([rows[number] for number in numbers if number in rows], cursor)


@router.post(
    "/tickets",
    auth=Token(Scope.SUBMIT, limits.MESSAGE_BYTES),
    tags=["Sending"],
    response=responses(dict.fromkeys((200, 201, 202), StoredLine), 409, 413, 415),
    openapi_extra=MESSAGE_BODY,
)
def submit(
    request: HttpRequest,
    idempotency_key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=255)] = None,
) -> JsonResponse:
    """Stores one message, and routes it.

    201: it is stored and routed. 202: it is stored and waits; fetch its `Location` later.
    200: it was already stored, under this `Idempotency-Key` or else with this id and content.
    """
    now = timezone.now()
    message = read_message(request, live.current.spec, now)
    _check_own_facts(message)
    key, is_new = store_message(message, now, token_of(request), idempotency_key)
    try:
        route_if_quick(key)
    # The message is committed, so the caller must hear that, whatever goes wrong here.
    except Exception:
        _log.exception("A submitted message is left to the routing job.")
    row = StoredMessage.objects.get(key=key)
    return JsonResponse(
        _line(row),
        status=202 if row.status == StoredMessage.Status.WAITING else 201 if is_new else 200,
        headers={"Location": reverse("api:fetch_message", args=[row.pk])},
    )


@router.get(
    "/tickets/{int:number}",
    auth=_READ,
    tags=["Reading"],
    response=responses({200: StoredLine}, 404),
)
def fetch_ticket(request: HttpRequest, number: int) -> JsonResponse:
    """One ticket as it now stands."""
    stored = StoredTicket.objects.only("pk").get(pk=number)
    if not (row := _opening_messages([stored.pk]).get(number)):
        raise StoredTicket.DoesNotExist
    return JsonResponse(_line(row))


@router.get("/messages", auth=_READ, tags=["Reading"], response=responses({200: Page}))
def list_messages(request: HttpRequest, filters: Query[MessageFilters]) -> JsonResponse:
    """Everything that was received: replies, and what is held, duplicate, failed or waiting too."""
    numbers, cursor = filters.page(request, StoredMessage.objects.all())
    rows = _with_tickets().in_bulk(numbers)
    return _page([rows[number] for number in numbers if number in rows], cursor)


@router.get(
    "/messages/{int:number}",
    auth=_READ,
    tags=["Reading"],
    response=responses({200: StoredLine}, 404),
)
def fetch_message(request: HttpRequest, number: int) -> JsonResponse:
    """One message, and what became of it."""
    return JsonResponse(_line(_with_tickets().get(pk=number)))


def _check_own_facts(message: Message) -> None:
    """Refuse a row with a wrong fact, where the reader takes its facts from the row."""
    reader = live.current.reader
    if reader.name == "given" and isinstance(failure := reader.read([message])[0], Failure):
        raise InputError(failure.cause)


def _opening_messages(numbers: Sequence[int]) -> dict[int | None, StoredMessage]:
    """Return the message that opened each ticket, by the ticket's number. Spam has none."""
    # The status is tested here, or SQLite may scan every routed message in place of these few.
    threads = StoredMessage.objects.filter(ticket__in=numbers).values_list("pk", "status")
    firsts = [pk for pk, status in threads if status == StoredMessage.Status.ROUTED]
    return {row.ticket_id: row for row in _with_tickets().filter(pk__in=firsts)}


def _with_tickets() -> QuerySet[StoredMessage]:
    return StoredMessage.objects.select_related("ticket").prefetch_related("ticket__events")


def _page(rows: Sequence[StoredMessage], cursor: str | None) -> JsonResponse:
    return JsonResponse({"items": [_line(row) for row in rows], "next": cursor})


def _line(row: StoredMessage) -> dict[str, object]:
    return line_of(row) | {"message": row.pk}
