"""The connector for Zammad: its settings, its API's replies, and the client."""

import hmac
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import count

from pydantic import BaseModel, SecretStr, field_validator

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
    post_once,
    verify_webhook,
    webhook_key,
    write_unless_changed,
)
from firstread.connectors.http import Reply
from firstread.connectors.settings import HelpdeskSettings
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, Tier

PAGE_SIZE = 100
_ENDED = ("closed", "merged", "removed")


class Settings(HelpdeskSettings):
    token: Secret
    webhook_secret: ChosenSecret | None = None

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr) -> SecretStr:
        if not all("!" <= character <= "~" for character in token.get_secret_value()):
            raise ValueError("a token is plain ASCII, with no spaces or line breaks")
        return token


def connect(settings: Settings, budget: Budget) -> Helpdesk:
    return Zammad(settings, budget)


class Changed(BaseModel):
    id: int
    updated_at: Time


class Ticket(Changed):
    title: str
    customer_id: int
    group: str
    priority: str
    state_id: int
    created_at: Time
    close_at: Time | None = None
    last_close_at: Time | None = None

    @property
    def stamp(self) -> str:
        return self.updated_at.isoformat()


class Attachment(BaseModel):
    filename: str


class Article(BaseModel):
    id: int
    body: str | None = None
    content_type: str = "text/plain"
    sender: str
    internal: bool
    created_at: Time
    attachments: list[Attachment] = []
    preferences: dict[str, object] | None = None


class Named(BaseModel):
    id: int
    name: str
    active: bool = True


class State(BaseModel):
    state_type: str


class User(BaseModel):
    email: str | None = None


class Tags(BaseModel):
    tags: list[str]


class Zammad:
    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._webhook_secret = settings.webhook_secret
        self._http = client(settings, budget, f"Token token={settings.token.get_secret_value()}")
        self._state_types: dict[int, str] = {}

    def ticket_in_webhook(self, headers: Mapping[str, str], secret: str | None, body: bytes) -> str:
        digest = hmac.digest(webhook_key(self._webhook_secret), body, "sha1")
        verify_webhook(headers.get("x-hub-signature"), f"sha1={digest.hex()}".encode(), "signature")
        return id_in_body(body, "ticket.id")

    def changed_after(self, cursor: str | None, since: datetime) -> Page[str]:
        """Page by time and then by number, since numbers alone shift as tickets are updated."""
        written, number = (cursor or f"{since.isoformat()} 1").split()
        at = datetime.fromisoformat(written).astimezone(UTC)
        condition = {
            "condition[ticket.updated_at][operator]": "after (absolute)",
            "condition[ticket.updated_at][value]": at.isoformat(timespec="milliseconds"),
        }
        tickets = self._http.get(
            "api/v1/tickets/search",
            list[Changed],
            sort_by="updated_at,id",
            order_by="asc,asc",
            expand="true",
            per_page=PAGE_SIZE,
            page=number,
            **condition,
        )
        last, page = tickets[-1].updated_at if tickets else at, 1
        if not (has_more := len(tickets) == PAGE_SIZE):
            last = cursor_limit(last)
        elif last <= at:
            # "After" includes the time itself, and a bulk edit can fill a page with one time.
            page = int(number) + 1
        ids = distinct_ids(ticket.id for ticket in tickets)
        return Page(ids, f"{max(at, last).isoformat()} {page}", has_more)

    def fetch(self, id: str) -> RemoteTicket | None:
        if (ticket := self._http.call(lambda: self._find(id))) is None:
            return None
        customer = self._http.find(f"api/v1/users/{ticket.customer_id}", User)
        closed_at = ticket.last_close_at or ticket.close_at or ticket.updated_at
        articles = self._articles(id)
        return RemoteTicket(
            id=id,
            subject=as_text(ticket.title),
            requester=(customer and customer.email) or None,
            created=ticket.created_at,
            stamp=ticket.stamp,
            group=ticket.group,
            priority=ticket.priority,
            tags=self._tags(id),
            closed_at=closed_at if self._has_ended(ticket.state_id) else None,
            # A trigger's automatic answer is neither the customer's nor an agent's.
            comments=tuple(
                _comment(article)
                for article in articles
                if article.sender != "System" or article is articles[0]
            ),
        )

    def groups(self) -> Sequence[str]:
        return list(self._ids("groups"))

    def priorities(self) -> Sequence[str]:
        return list(self._ids("ticket_priorities"))

    def assign(self, ticket: RemoteTicket, group: str | None, priority: str | None) -> None:
        change: dict[str, int] = {}

        def look_up_ids() -> None:
            if group is not None:
                change["group_id"] = id_named("group", group, self._ids("groups"))
            if priority is not None:
                change["priority_id"] = id_named(
                    "priority", priority, self._ids("ticket_priorities")
                )

        def look() -> tuple[str, str, str]:
            now = self._on_ticket("GET", f"{_path(ticket.id)}?expand=true").parse(Ticket)
            return now.stamp, now.group, now.priority

        def write() -> None:
            self._on_ticket("PUT", _path(ticket.id), change)

        self._http.call(look_up_ids)
        write_unless_changed(self._http, ticket, group, priority, look=look, write=write)

    def add_tags(self, ticket: RemoteTicket, tags: Sequence[str]) -> None:
        # Adding a tag again does nothing, so a retry is safe.
        def add(tag: str) -> None:
            body = {"object": "Ticket", "o_id": int(checked_id(ticket.id)), "item": tag}
            self._http.call(lambda: self._on_ticket("POST", "api/v1/tags/add", body))

        for tag in sorted(set(tags) - ticket.tags):
            add(tag)

    def add_private_note(self, ticket: RemoteTicket, text: str, marker: str) -> None:
        def is_posted() -> bool:
            return any(a.internal and marker in (a.body or "") for a in self._articles(ticket.id))

        def post() -> None:
            # Zammad silently makes a non-agent's note public. Only an agent may see the history.
            self._on_ticket("GET", f"api/v1/ticket_history/{ticket.id}")
            # An internal article of the type "email" would still be sent.
            note = {"type": "note", "internal": True, "sender": "Agent"}
            body = {"ticket_id": int(ticket.id), "body": text, "content_type": "text/plain"}
            self._on_ticket("POST", "api/v1/ticket_articles", body | note)

        post_once(self._http, is_posted, post)

    def _find(self, id: str) -> Ticket | None:
        reply = self._http.once("GET", f"{_path(id)}?expand=true", expect=[403, 404])
        if reply.status == 403:
            # If the token still works, the ticket went to a group that it may not read.
            self.priorities()
        return None if reply.status >= 400 else reply.parse(Ticket)

    def _on_ticket(self, method: str, path: str, body: object = None) -> Reply:
        """Make a request for which a 403 is about one ticket, and must not pause the connector."""
        if (reply := self._http.once(method, path, json=body, expect=[403])).status == 403:
            detail = "HTTP 403; the token needs ticket.agent, and full access to the ticket's group"
            raise CallError("no_access", Tier.PERMANENT, detail)
        return reply

    def _articles(self, id: str) -> list[Article]:
        path = f"api/v1/ticket_articles/by_ticket/{checked_id(id)}"
        articles = self._http.get(path, list[Article], expand="true")
        return sorted(articles, key=lambda article: (article.created_at, article.id))

    def _tags(self, id: str) -> frozenset[str]:
        return frozenset(self._http.get("api/v1/tags", Tags, object="Ticket", o_id=id).tags)

    def _has_ended(self, state: int) -> bool:
        """Return whether a state is a final one, by its type, since states can be renamed."""
        if state not in self._state_types:
            found = self._http.get(f"api/v1/ticket_states/{state}", State, expand="true")
            self._state_types[state] = found.state_type
        return self._state_types[state] in _ENDED

    def _ids(self, kind: str) -> dict[str, int]:
        """Return the ids of the active groups or priorities, by name."""
        found: dict[int, Named] = {}
        for page in count(1):
            known, size = len(found), PAGE_SIZE
            items = self._http.get(f"api/v1/{kind}", list[Named], page=page, per_page=size)
            found |= {item.id: item for item in items}
            if len(found) - known < size:
                break
        return {item.name: item.id for item in found.values() if item.active}


def _path(id: str) -> str:
    return f"api/v1/tickets/{checked_id(id)}"


def _comment(article: Article) -> Comment:
    return Comment(
        id=str(article.id),
        text=as_text(article.body, is_html="html" in article.content_type.lower()),
        at=article.created_at,
        is_customers=article.sender == "Customer",
        is_private=article.internal,
        attachments=tuple(file.filename for file in article.attachments),
        is_automatic=(article.preferences or {}).get("is-auto-response") is True,
    )
