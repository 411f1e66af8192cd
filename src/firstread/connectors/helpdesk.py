"""What the helpdesk connectors share: webhook checks, cursors, and writes that can be retried."""

import hmac
import html
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field, SecretStr, TypeAdapter, ValidationError

from firstread.connectors.base import ClashError, ForgedError, RemoteTicket
from firstread.connectors.http import Http, Token
from firstread.connectors.settings import HelpdeskSettings
from firstread.errors import InputError, describe_unknown
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, NotCalledError, Tier
from firstread.parts.html import html_to_text
from firstread.util.text import storable

_Value = TypeVar("_Value")
_ID = re.compile(r"[0-9]{1,19}")
_TAG = re.compile(r"<[^<>]*+>")
_JSON = TypeAdapter(dict[str, object])
# A change can be committed a while after the time that it bears.
_COMMIT_LAG = timedelta(minutes=1)
_UNANSWERED = ("timeout", "connection_lost", "HTTP 502", "HTTP 504")

Secret = Annotated[SecretStr, Field(min_length=1)]
ChosenSecret = Annotated[SecretStr, Field(min_length=16)]
"""One that the operator makes up, and that a stranger could try to guess."""
Time = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]


def client(
    settings: HelpdeskSettings, budget: Budget, authorization: str | Token | None = None
) -> Http:
    """Return a client for the helpdesk, with a fixed Authorization header or an expiring one."""
    return Http(
        settings.url,
        budget,
        settings.timeout_seconds,
        allow_plain_http=settings.allow_plain_http,
        headers={"Authorization": authorization} if isinstance(authorization, str) else None,
        token=None if isinstance(authorization, str) else authorization,
    )


def checked_id(id: object) -> str:
    """Return a ticket id that is safe to put in a path, or raise InputError."""
    if not _ID.fullmatch(str(id)):
        raise InputError("a helpdesk's ticket id is a whole number")
    return str(id)


def id_in_body(body: bytes, *paths: str) -> str:
    """Return the ticket id at the first of these dotted paths that has one."""
    try:
        payload = _JSON.validate_json(body)
    except ValidationError:
        raise InputError("the webhook's body is not a JSON object") from None
    for path in paths:
        found: object = payload
        for key in path.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        if _ID.fullmatch(str(found)):
            return str(found)
    raise InputError(f"the webhook names no ticket; expected a number at {' or '.join(paths)}")


def webhook_key(secret: SecretStr | None) -> bytes:
    if secret is None:
        raise ForgedError("the connector has no webhook_secret, so it takes no webhooks")
    return secret.get_secret_value().encode()


def verify_webhook(given: str | None, expected: bytes, what: str) -> None:
    """Raise ForgedError unless a webhook's signature or secret is the expected one."""
    if not hmac.compare_digest((given or "").encode(errors="replace"), expected):
        raise ForgedError(f"the webhook's {what} is missing or wrong")


def as_text(body: str | None, *, is_html: bool = False) -> str:
    if is_html and body:
        try:
            return html_to_text(body)
        except InputError:
            # Nested too deeply to lay out. One such comment must not block its ticket.
            body = html.unescape(_TAG.sub(" ", body))
    return storable(body or "").strip()


def id_named(what: str, name: str, known: Mapping[str, _Value]) -> _Value:
    """Return the id of the group or priority with this name, or raise CallError."""
    if name not in known:
        raise CallError(f"unknown_{what}", Tier.PERMANENT, describe_unknown(what, name, known))
    return known[name]


def distinct_ids(ids: Iterable[int]) -> list[str]:
    return list(dict.fromkeys(map(str, ids)))


def cursor_limit(at: datetime) -> datetime:
    """Return how far a cursor may go towards `at`, so that the next poll sees late commits."""
    return min(at, datetime.now(UTC) - _COMMIT_LAG)


def post_once(http: Http, is_posted: Callable[[], bool], post: Callable[[], object]) -> None:
    """Call `post` unless `is_posted`, for a helpdesk that cannot refuse a repeat."""

    def attempt() -> bool:
        if not is_posted():
            post()
        return True

    def before_retry(failure: CallError) -> bool | None:
        if {failure.kind, failure.detail}.isdisjoint(_UNANSWERED):
            return None
        if is_posted():
            return True
        # The helpdesk may still be at work on it, so only a later delivery may post again.
        raise NotCalledError("the note got no answer and may yet appear, so it is left for later")

    http.call(attempt, before_retry)


def write_unless_changed(
    http: Http,
    ticket: RemoteTicket,
    group: str | None,
    priority: str | None,
    *,
    look: Callable[[], tuple[str, str | None, str | None]],
    write: Callable[[], object],
) -> None:
    """Call `write`, or raise ClashError, for a helpdesk with no conditional write.

    `look` returns the ticket's current stamp, group and priority.
    """

    def attempt() -> None:
        stamp, its_group, its_priority = look()
        # This is how a write whose answer was lost ends, too.
        if group in (None, its_group) and priority in (None, its_priority):
            return
        if stamp != ticket.stamp:
            raise ClashError(f"ticket {ticket.id} changed in the helpdesk after it was fetched")
        write()

    if group is not None or priority is not None:
        http.call(attempt)
