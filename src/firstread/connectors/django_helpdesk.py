"""The connector for django-helpdesk: its settings, its API's replies, and the client."""

import hashlib
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from math import ceil
from typing import ClassVar, Self

from pydantic import BaseModel, Field, PositiveInt, model_validator

from firstread.connectors.base import Comment, Helpdesk, Page, RemoteTicket
from firstread.connectors.helpdesk import (
    ChosenSecret,
    Secret,
    Time,
    as_text,
    checked_id,
    client,
    cursor_limit,
    distinct_ids,
    id_in_body,
    id_named,
    verify_webhook,
    webhook_key,
    write_unless_changed,
)
from firstread.connectors.settings import HelpdeskSettings
from firstread.desk.fields import Name
from firstread.failures.budget import Budget

PAGE_SIZE = 100
BLANK = "\N{INVISIBLE SEPARATOR}"
"""The whole comment of a follow-up that is waiting for our note."""
_RESOLVED_CLOSED_OR_DUPLICATE = (3, 4, 5)
# Written by the escalate_tickets command, with no user, as a customer's reply is.
_ESCALATED = "Ticket Escalated"


class Settings(HelpdeskSettings):
    has_tags: ClassVar[bool] = False

    username: Name
    password: Secret
    webhook_secret: ChosenSecret | None = None
    queue_ids: dict[Name, PositiveInt] = Field(default_factory=dict)
    """Names for the helpdesk's queues. Its API knows them by number only."""

    @model_validator(mode="after")
    def _names_each_queue_once(self) -> Self:
        named = set(map(str, self.queue_ids.values()))
        if len(named) < len(self.queue_ids):
            raise ValueError("queue_ids gives two names to one queue")
        if twice := named & (set(self.queues.values()) - set(self.queue_ids)):
            raise ValueError(f"queue {min(twice)} has a name in queue_ids; use it in queues")
        return self


def connect(settings: Settings, budget: Budget) -> Helpdesk:
    return DjangoHelpdesk(settings, budget)


class Attachment(BaseModel):
    filename: str


class Change(BaseModel):
    id: int
    ticket: int
    date: Time


class Changes(BaseModel):
    count: int
    results: list[Change]


class FollowUp(Change):
    user: int | None
    title: str | None
    comment: str | None
    public: bool
    new_status: int | None
    followupattachment_set: list[Attachment]


class Ticket(BaseModel):
    id: int
    queue: int
    title: str
    description: str | None
    submitter_email: str | None
    # Read only as a part of the stamp, which must change when someone takes the ticket.
    assigned_to: int | None
    status: int
    priority: int
    followup_set: list[FollowUp]


class _Choice(BaseModel):
    value: int


class _Field(BaseModel):
    choices: list[_Choice]


class _Form(BaseModel):
    priority: _Field


class Options(BaseModel):
    actions: dict[str, _Form]


class DjangoHelpdesk:
    def __init__(self, settings: Settings, budget: Budget) -> None:
        login = f"{settings.username}:{settings.password.get_secret_value()}"
        self._http = client(settings, budget, f"Basic {b64encode(login.encode()).decode()}")
        self._webhook_secret = settings.webhook_secret
        numbered = {name: int(name) for name in settings.queues.values() if name.isdecimal()}
        self._queue_ids = numbered | settings.queue_ids
        self._queue_names = {id: name for name, id in self._queue_ids.items()}

    def ticket_in_webhook(self, headers: Mapping[str, str], secret: str | None, body: bytes) -> str:
        verify_webhook(secret, webhook_key(self._webhook_secret), "secret")
        return id_in_body(body, "ticket.id")

    def changed_after(self, cursor: str | None, since: datetime) -> Page[str]:
        """Page through follow-ups by date and id, since deleting a ticket shifts page numbers."""
        written, id = (cursor or f"{since.isoformat()} 0").split()
        seen = datetime.fromisoformat(written), int(id)

        @cache
        def page(number: int | str) -> Changes:
            return self._http.get("api/followups/", Changes, page=number, page_size=PAGE_SIZE)

        def has_news(number: int) -> bool:
            return any((change.date, change.id) > seen for change in page(number).results)

        found = page("last")
        number = last = ceil(found.count / PAGE_SIZE)
        if last > 1 and all((change.date, change.id) > seen for change in found.results):
            number = bisect_left(range(last), True, lo=1, key=has_news)
            found = found if number == last else page(number)
        news = [change for change in found.results if (change.date, change.id) > seen]
        date, reached = max(((change.date, change.id) for change in news), default=seen)
        if not (has_more := number < last) and cursor_limit(date) < date:
            date, reached = max(seen, (cursor_limit(date), 0))
        ids = distinct_ids(change.ticket for change in news)
        return Page(ids, f"{date.isoformat()} {reached}", has_more)

    def fetch(self, id: str) -> RemoteTicket | None:
        ticket = self._http.find(_path(id), Ticket)
        return None if ticket is None else self._as_remote(ticket)

    def groups(self) -> Sequence[str]:
        """Return the configured queues that exist. The API cannot list queues."""
        return [name for name, id in self._queue_ids.items() if self._has_queue(id)]

    def priorities(self) -> Sequence[str]:
        def ask() -> Options:
            return self._http.once("OPTIONS", "api/tickets/").parse(Options)

        forms = self._http.call(ask).actions.values()
        return [str(choice.value) for form in forms for choice in form.priority.choices]

    def assign(self, ticket: RemoteTicket, group: str | None, priority: str | None) -> None:
        def look() -> tuple[str, str | None, str | None]:
            now = self._as_remote(self._http.get(_path(ticket.id), Ticket))
            return now.stamp, now.group, now.priority

        def write() -> None:
            change: dict[str, object] = {} if priority is None else {"priority": priority}
            if group is not None:
                change["queue"] = id_named("group", group, self._queue_ids)
            self._http.once("PATCH", _path(ticket.id), json=change)

        write_unless_changed(self._http, ticket, group, priority, look=look, write=write)

    def add_tags(self, ticket: RemoteTicket, tags: Sequence[str]) -> None:
        """django-helpdesk has no tags, so nothing is written."""

    def add_private_note(self, ticket: RemoteTicket, text: str, marker: str) -> None:
        """Post a blank follow-up, and then edit the note into it.

        A new follow-up, even a private one, is mailed to the ticket's CCs and rendered as a
        template. An edit is neither, and is safe to repeat.
        """

        def attempt() -> None:
            followups = self._http.get(_path(ticket.id), Ticket).followup_set
            private = [followup for followup in followups if not followup.public]
            if any(marker in (followup.comment or "") for followup in private):
                return
            blank = min((each.id for each in private if each.comment == BLANK), default=None)
            if blank is None:
                # A title here would rename the ticket.
                body = {"ticket": ticket.id, "comment": BLANK, "public": False, "user": None}
                blank = self._http.once("POST", "api/followups/", json=body).parse(Change).id
            note = {"title": "firstread", "comment": text, "public": False}
            self._http.once("PATCH", f"api/followups/{blank}/", json=note)

        self._http.call(attempt)

    def _as_remote(self, ticket: Ticket) -> RemoteTicket:
        followups = sorted(ticket.followup_set, key=lambda followup: (followup.date, followup.id))
        # The API gives no creation time, and a ticket made in Django's admin has no follow-up.
        created = followups[0].date if followups else datetime.now(UTC)
        is_closed = ticket.status in _RESOLVED_CLOSED_OR_DUPLICATE
        return RemoteTicket(
            id=str(ticket.id),
            subject=as_text(ticket.title),
            requester=ticket.submitter_email or None,
            created=created,
            stamp=hashlib.sha256(ticket.model_dump_json().encode()).hexdigest()[:32],
            group=self._queue_names.get(ticket.queue, str(ticket.queue)),
            priority=str(ticket.priority),
            tags=frozenset(),
            closed_at=(_closed_at(followups) or created) if is_closed else None,
            comments=tuple(_comments(ticket, followups, created)),
        )

    def _has_queue(self, id: int) -> bool:
        """Submit a ticket that can never be valid, and see whether its queue is rejected too."""
        invalid = {"queue": id, "title": None, "priority": "none"}

        def ask() -> dict[str, object]:
            reply = self._http.once("POST", "api/tickets/", json=invalid, expect=[400])
            return reply.parse(dict[str, object])

        return "queue" not in self._http.call(ask)


def _closed_at(followups: list[FollowUp]) -> datetime | None:
    """Return when the ticket was last resolved, even if it was closed later."""
    moves = [followup for followup in reversed(followups) if followup.new_status]
    endings = list(takewhile(lambda move: move.new_status in _RESOLVED_CLOSED_OR_DUPLICATE, moves))
    return next((followup.date for followup in reversed(endings or followups)), None)


def _comments(ticket: Ticket, followups: list[FollowUp], created: datetime) -> Iterator[Comment]:
    # The opening follow-up repeats the description, and holds its attachments.
    opening = followups[0] if followups and followups[0].public else None
    files = _files(opening) if opening else ()
    yield Comment(f"{ticket.id}.0", as_text(ticket.description), created, True, False, files)
    for followup in followups:
        text, files = as_text(followup.comment), _files(followup)
        if followup is opening or followup.comment == BLANK or not (text or files):
            continue
        if followup.user is None and followup.title == _ESCALATED:
            continue
        is_customers = followup.user is None and followup.public
        yield Comment(
            str(followup.id), text, followup.date, is_customers, not followup.public, files
        )


def _files(followup: FollowUp) -> tuple[str, ...]:
    return tuple(file.filename for file in followup.followupattachment_set)


def _path(id: str) -> str:
    return f"api/tickets/{checked_id(id)}/"
