"""Listing and fetching tickets and messages."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, replace
from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from django.utils import timezone
from ninja import Header, Query

from firstread import limits
from firstread.errors import InputError, unknown
from firstread.message import Failure, Message
from firstread.pipeline import Read
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.services import actor_of
from firstread.server.api.auth import Token, token_of
from firstread.server.api.bodies import MESSAGE_BODY, message_in
from firstread.server.api.router import router
from firstread.server.api.schemas import (
    MessageFilters,
    Page,
    Paging,
    RoutedLine,
    StoredLine,
    TicketFilters,
    answers,
)
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.tickets.actions import ConflictError
from firstread.server.tickets.export import line_of
from firstread.server.tickets.inbox import accept, digest, key_of
from firstread.server.tickets.live_lane import route_if_quick
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.processing import pipeline_of
from firstread.server.tickets.repeats import store_for_trial

_READ = Token(Scope.READ)


@router.get("/tickets", auth=_READ, tags=["Reading"], response=answers({200: Page}))
def list_tickets(request: HttpRequest, filters: Query[TicketFilters]) -> JsonResponse:
    """Tickets as they now stand. New ones never shift a page."""
    numbers, cursor = _paged(request, StoredTicket.objects.all(), filters)
    rows = _first_messages(numbers)
    return _page([rows[number] for number in numbers if number in rows], cursor)


@router.get(
    "/tickets/{int:number}", auth=_READ, tags=["Reading"], response=answers({200: StoredLine}, 404)
)
def fetch_ticket(request: HttpRequest, number: int) -> JsonResponse:
    """One ticket as it now stands."""
    if not (
        row := _first_messages([StoredTicket.objects.only("pk").get(pk=number).pk]).get(number)
    ):
        raise StoredTicket.DoesNotExist
    return JsonResponse(numbered_line(row))


@router.get("/messages", auth=_READ, tags=["Reading"], response=answers({200: Page}))
def list_messages(request: HttpRequest, filters: Query[MessageFilters]) -> JsonResponse:
    """Everything that was received: replies, and what is held, duplicate, failed or waiting too."""
    numbers, cursor = _paged(request, StoredMessage.objects.all(), filters)
    rows = _with_tickets().in_bulk(numbers)
    return _page([rows[number] for number in numbers if number in rows], cursor)


@router.get(
    "/messages/{int:number}", auth=_READ, tags=["Reading"], response=answers({200: StoredLine}, 404)
)
def fetch_message(request: HttpRequest, number: int) -> JsonResponse:
    """One message, and what became of it."""
    return JsonResponse(numbered_line(_with_tickets().get(pk=number)))


def numbered_line(row: StoredMessage) -> dict[str, object]:
    return line_of(row) | {"message": row.pk}


def _paged(
    request: HttpRequest, rows: QuerySet[StoredTicket] | QuerySet[StoredMessage], filters: Paging
) -> tuple[list[int], str | None]:
    known = type(filters).model_fields
    # Or a misspelt filter would list everything.
    for name in request.GET:
        if name not in known:
            raise InputError(unknown("filter", name, known))
        if len(request.GET.getlist(name)) > 1:
            raise InputError(f"{name} takes one value")
    found = rows.filter(filters.wanted()).order_by("pk" if filters.order == "oldest" else "-pk")
    numbers = list(found.values_list("pk", flat=True)[: filters.limit + 1])
    page = numbers[: filters.limit]
    return page, str(page[-1]) if len(numbers) > filters.limit else None


def _first_messages(numbers: Sequence[int]) -> dict[int | None, StoredMessage]:
    # The status is tested here, or SQLite may scan every routed message in place of these few.
    threads = StoredMessage.objects.filter(ticket__in=numbers).values_list("pk", "status")
    firsts = [pk for pk, status in threads if status == StoredMessage.Status.ROUTED]
    return {row.ticket_id: row for row in _with_tickets().filter(pk__in=firsts)}


def _with_tickets() -> QuerySet[StoredMessage]:
    return StoredMessage.objects.select_related("ticket").prefetch_related("ticket__events")


def _page(rows: Sequence[StoredMessage], cursor: str | None) -> JsonResponse:
    return JsonResponse({"items": [numbered_line(row) for row in rows], "next": cursor})


Lane = StoredMessage.Lane
Status = StoredMessage.Status

_log = logging.getLogger(__name__)


@router.post(
    "/tickets",
    auth=Token(Scope.SUBMIT, limits.MESSAGE_BYTES),
    tags=["Sending"],
    response=answers(dict.fromkeys((200, 201, 202), StoredLine), 409, 413, 415),
    openapi_extra=MESSAGE_BODY,
)
def submit(
    request: HttpRequest,
    given_key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=255)] = None,
) -> JsonResponse:
    """Stores one message, and routes it.

    201: it is stored and routed. 202: it is stored and waits; fetch its `Location` later.
    200: it was already stored, under this `Idempotency-Key` or else with this id and content.
    """
    now = timezone.now()
    message = message_in(request, live.current.spec, now)
    _check_own_facts(message)
    if given_key:
        callers = digest(token_of(request).name, given_key)
        key = f"{callers}:{_content_of(message)}"
    else:
        key = _own_key(message, now)
    if not message.has_own_id:
        message = replace(message, id=f"api-{key[:12]}")
    if not message.has_own_time:
        message = replace(message, received=now.replace(microsecond=0))
    with write_transaction():
        if given_key:
            # A range, since SQLite's LIKE would not use the index.
            same = StoredMessage.objects.filter(key__range=(f"{callers}:", f"{callers};"))
            if is_postgresql():
                # PostgreSQL may sort by a language's rules, which skip punctuation.
                same = StoredMessage.objects.filter(key__startswith=f"{callers}:")
            if same.exclude(key=key).exists():
                raise ConflictError("this Idempotency-Key was used for a different message")
        is_new = accept([message], Lane.LIVE, now, [key], by=actor_of(token_of(request)))
    _try_to_route(key)
    row = StoredMessage.objects.get(key=key)
    return JsonResponse(
        numbered_line(row),
        status=202 if row.status == Status.WAITING else 201 if is_new else 200,
        headers={"Location": reverse("api:fetch_message", args=[row.pk])},
    )


def _check_own_facts(message: Message) -> None:
    """Where rows bring their own facts, one with a wrong fact is a bad row like any other."""
    reader = live.current.reader
    if reader.name == "given" and isinstance(failure := reader.read([message])[0], Failure):
        raise InputError(failure.cause)


def _own_key(message: Message, now: datetime) -> str:
    """With no id and no time, nothing tells a retry from the same words sent again next week."""
    is_known = message.has_own_id or message.message_id or message.has_own_time
    if not is_known:
        return digest(_content_of(message), now.isoformat())
    return key_of(message, now) if message.has_own_id else _content_of(message)


def _content_of(message: Message) -> str:
    """Of the masked message, so that a card number cannot be worked back from it."""
    return digest(
        *(message.id, message.subject, message.full_body or message.body, message.sender),
        *(message.channel, astuple(message.record), message.message_id, message.references),
        [astuple(attachment) for attachment in message.attachments],
        sorted(message.labels.items()),
        message.received.timestamp() if message.has_own_time else None,
    )


def _try_to_route(key: str) -> None:
    try:
        route_if_quick(key)
    # The message is committed, so the caller must hear that, whatever goes wrong here.
    except Exception:
        _log.exception("A submitted message is left to the routing job.")


@router.post(
    "/route",
    auth=Token(Scope.ROUTE, limits.MESSAGE_BYTES),
    tags=["Sending"],
    response=answers({200: RoutedLine}, 413, 415),
    openapi_extra=MESSAGE_BODY,
)
def route(request: HttpRequest) -> JsonResponse:
    """Routes one message as a new ticket, with the store's customers and priors. Stores nothing."""
    served = live.current
    message = message_in(request, served.spec, timezone.now().replace(microsecond=0))
    pipeline = pipeline_of(served)
    (read,) = pipeline.read([message])
    if not isinstance(read, Read):
        raise InputError(read.reason)
    return JsonResponse(pipeline.decide(read, store_for_trial(served.spec, read.message)).to_dict())
