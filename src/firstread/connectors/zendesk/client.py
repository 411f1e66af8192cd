"""The Zendesk client, with its settings, OAuth token and rate-limited export of changes."""

import base64
import hmac
import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from firstread.connectors.base import ClashError, Comment, ForgedError, Page, RemoteTicket
from firstread.connectors.helpdesk import (
    Secret,
    as_text,
    checked_id,
    client,
    distinct_ids,
    id_in_body,
    id_named,
    verify_webhook,
    webhook_key,
)
from firstread.connectors.http import Http
from firstread.connectors.settings import HelpdeskSettings
from firstread.connectors.zendesk import schemas
from firstread.desk.fields import Name
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, Tier

# Each ticket is fetched before the page's cursor is stored, so a small page loses little.
_PAGE_SIZE = 100
# Zendesk refuses a start_time in the last minute. The rest allows for two clocks.
_MIN_AGE_SECONDS = 120
# Until Zendesk gives a cursor, ours is the start time.
_START = "start_time="
_WEBHOOK_TOLERANCE = timedelta(minutes=5)
_RENEW_EARLY_SECONDS = 60
_Listing = TypeVar("_Listing", bound=schemas.Listing)
_PRIORITIES = ("low", "normal", "high", "urgent")
# A ticket holds at most 5,000 comments, so more pages than this is a loop.
_MAX_PAGES = 200


class Settings(HelpdeskSettings):
    client_id: Name
    client_secret: Secret
    scope: Name = "read write"
    webhook_secret: Secret | None = None
    exports_per_minute: Annotated[int, Field(ge=1)] = 10


class Zendesk:
    """Every write is a safe update, which Zendesk refuses if the ticket has changed meanwhile."""

    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._webhook_secret = settings.webhook_secret
        self._http = client(settings, budget, AccessToken(settings, client(settings, budget)))
        self._export = IncrementalExport(self._http, settings.exports_per_minute)

    def ticket_in_webhook(self, headers: Mapping[str, str], secret: str | None, body: bytes) -> str:
        stamp = headers.get("x-zendesk-webhook-signature-timestamp", "")
        digest = hmac.digest(
            webhook_key(self._webhook_secret), stamp.encode(errors="replace") + body, "sha256"
        )
        verify_webhook(
            headers.get("x-zendesk-webhook-signature"), base64.b64encode(digest), "signature"
        )
        try:
            age = datetime.now(UTC) - datetime.fromisoformat(stamp)
        except (ValueError, TypeError):
            raise ForgedError("the webhook's timestamp is not a time") from None
        if abs(age) > _WEBHOOK_TOLERANCE:
            raise ForgedError("the webhook's timestamp is more than 5 minutes from this clock")
        # An event about a user or an article has a detail.id too, which is no ticket's.
        in_event = ["detail.id"] if b'"zen:event-type:ticket.' in body else []
        return id_in_body(body, *in_event, "ticket_id", "ticket.id")

    def changed_after(self, cursor: str | None, since: datetime) -> Page[str]:
        return self._export.after(cursor, since)

    def fetch(self, id: str) -> RemoteTicket | None:
        # The ticket comes first, so that its stamp is never newer than the comments.
        shown = self._http.find(_path(id), schemas.Shown, include="users,groups,metric_sets")
        if shown is None or (ticket := shown.ticket).status == "deleted":
            return None
        metrics = ticket.metric_set or next(iter(shown.metric_sets), schemas.Metrics())
        is_closed = ticket.status in ("solved", "closed")
        return RemoteTicket(
            id=id,
            subject=as_text(ticket.subject),
            requester=next((u.email for u in shown.users if u.id == ticket.requester_id), None),
            created=ticket.created_at,
            stamp=ticket.stamp,
            group=next((g.name for g in shown.groups if g.id == ticket.group_id), None),
            priority=ticket.priority,
            tags=frozenset(ticket.tags),
            closed_at=(metrics.solved_at or ticket.updated_at) if is_closed else None,
            comments=tuple(self._comments(id, ticket.requester_id)),
        )

    def groups(self) -> Sequence[str]:
        return list(self._group_ids())

    def priorities(self) -> Sequence[str]:
        return _PRIORITIES

    def assign(self, ticket: RemoteTicket, group: str | None, priority: str | None) -> None:
        change: dict[str, object] = {}
        if group is not None:
            change["group_id"] = self._http.call(
                lambda: id_named("group", group, self._group_ids())
            )
        if priority is not None:
            change["priority"] = priority
        if not change:
            return

        def attempt() -> bool:
            body = {"ticket": change | _unless_changed(ticket.stamp)}
            return self._http.once("PUT", _path(ticket.id), json=body, expect=[409]).status != 409

        def was_written(_: CallError) -> bool | None:
            """If only the answer was lost, a retry would clash with our own change."""
            now = self._current(ticket.id)
            return all(getattr(now, name) == value for name, value in change.items()) or None

        if not self._http.call(attempt, was_written):
            raise ClashError(f"ticket {ticket.id} changed in Zendesk after it was fetched")

    def add_tags(self, ticket: RemoteTicket, tags: Sequence[str]) -> None:
        # Zendesk lowers a tag's case, and would split it at a space.
        wanted = {"_".join(tag.lower().split()) for tag in tags} - {""}

        def attempt() -> None:
            now = self._current(ticket.id)
            if missing := sorted(wanted - set(now.tags)):
                # PUT adds, where POST would replace. Unless it is safe, a race can lose tags.
                body = {"tags": missing, "safe_update": "true", "updated_stamp": now.stamp}
                self._http.once("PUT", f"{_path(ticket.id)}/tags", json=body)

        if wanted:
            self._http.call(attempt)

    def add_private_note(self, ticket: RemoteTicket, text: str, marker: str) -> None:
        def attempt() -> None:
            # The stamp is taken before looking, so if an earlier try lands meanwhile, this clashes.
            stamp = self._current(ticket.id).stamp
            if not any(
                not comment.public and marker in (comment.body or "")
                for page in self._pages(f"{_path(ticket.id)}/comments", schemas.Comments)
                for comment in page.comments
            ):
                change = {"comment": {"body": text, "public": False}} | _unless_changed(stamp)
                self._http.once("PUT", _path(ticket.id), json={"ticket": change})

        self._http.call(attempt)

    def _current(self, id: str) -> schemas.Ticket:
        return self._http.get(_path(id), schemas.Shown).ticket

    def _group_ids(self) -> dict[str, int]:
        pages = self._pages("api/v2/groups", schemas.Groups)
        return {g.name: g.id for page in pages for g in page.groups if not g.deleted}

    def _comments(self, id: str, requester: int | None) -> Iterator[Comment]:
        for page in self._pages(f"{_path(id)}/comments", schemas.Comments, include="users"):
            end_users = {user.id for user in page.users if user.role == "end-user"}
            for comment in page.comments:
                author, html = comment.author_id, comment.html_body
                yield Comment(
                    id=str(comment.id),
                    text=as_text(html, is_html=True) or as_text(comment.body),
                    at=comment.created_at,
                    is_customers=author in end_users or (author == requester and comment.public),
                    is_private=not comment.public,
                    attachments=tuple(file.file_name for file in comment.attachments),
                    is_automatic=comment.is_automatic,
                )

    def _pages(self, path: str, shape: type[_Listing], **params: str) -> Iterator[_Listing]:
        for _ in range(_MAX_PAGES):
            yield (page := self._http.get(path, shape, **params, **{"page[size]": "100"}))
            if not (page.meta.has_more and page.links.next):
                return
            path = page.links.next
        raise CallError("bad_reply", Tier.PERMANENT, f"a list has over {_MAX_PAGES} pages")


class IncrementalExport:
    """Pages of changed tickets, within the export endpoint's own rate limit."""

    def __init__(self, http: Http, per_minute: int) -> None:
        self._http, self._lock = http, threading.Lock()
        self._asked_at: deque[float] = deque(maxlen=per_minute)
        self._caught_up_at: str | None = None

    def after(self, cursor: str | None, since: datetime) -> Page[str]:
        start = max(1, int(min(since.timestamp(), time.time() - _MIN_AGE_SECONDS)))
        cursor = cursor or f"{_START}{start}"
        # A poll can skip its turn. An import, which is behind, waits for it.
        if cursor == self._caught_up_at and self._seconds_to_wait():
            return Page([], cursor, has_more=False)
        page = self._http.call(lambda: self._ask(cursor))
        after = page.after_cursor or cursor
        has_more = not page.end_of_stream and after != cursor
        self._caught_up_at = None if has_more else after
        return Page(distinct_ids(ticket.id for ticket in page.tickets), after, has_more)

    def _ask(self, cursor: str) -> schemas.Export:
        with self._lock:
            if seconds := self._seconds_to_wait():
                time.sleep(seconds)
            self._asked_at.append(time.monotonic())
        name = "start_time" if cursor.startswith(_START) else "cursor"
        place = {name: cursor.removeprefix(_START)}
        path = "api/v2/incremental/tickets/cursor"
        return self._http.get(path, schemas.Export, per_page=_PAGE_SIZE, **place)

    def _seconds_to_wait(self) -> float:
        if len(self._asked_at) != self._asked_at.maxlen:
            return 0
        return max(0, self._asked_at[0] + 61 - time.monotonic())


class _Grant(BaseModel):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$", repr=False)]
    expires_in: float | None = None


class AccessToken:
    """An OAuth token from the client-credentials grant, renewed shortly before it expires."""

    def __init__(self, settings: Settings, http: Http) -> None:
        self._settings, self._http, self._lock = settings, http, threading.Lock()
        self._header, self._renew_at = "", 0.0

    def header(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                grant = self._http.call(self._ask)
                life = math.inf if grant.expires_in is None else grant.expires_in
                self._header = f"Bearer {grant.access_token}"
                self._renew_at = now + max(life - _RENEW_EARLY_SECONDS, life / 2)
            return self._header

    def invalidate(self, header: str) -> None:
        with self._lock:
            # Another thread may have replaced it already.
            if header == self._header:
                self._renew_at = 0

    def _ask(self) -> _Grant:
        form = {
            "grant_type": "client_credentials",
            "client_id": self._settings.client_id,
            "client_secret": self._settings.client_secret.get_secret_value(),
            "scope": self._settings.scope,
        }
        reply = self._http.once("POST", "oauth/tokens", json=form, expect=[400, 401])
        if reply.status >= 400:
            detail = f"HTTP {reply.status}; check client_id, client_secret and scope"
            raise CallError("bad_key", Tier.PERMANENT, detail, pauses=True)
        return reply.parse(_Grant)


def _path(id: str) -> str:
    return f"api/v2/tickets/{checked_id(id)}"


def _unless_changed(stamp: str) -> dict[str, object]:
    return {"safe_update": True, "updated_stamp": stamp}
