"""An IMAP session: signing in, the read-only commands that are sent, and what their errors mean."""

import logging
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from imapclient import IMAPClient
from imapclient.exceptions import (
    CapabilityError,
    IMAPClientAbortError,
    IMAPClientError,
    LoginError,
)

from firstread.connectors.imap.oauth import AccessTokens
from firstread.connectors.imap.settings import Settings
from firstread.failures.errors import CallError, Tier

# RFC 5530's codes, and what Gmail and Exchange say when they throttle.
_BUSY = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|OVERQUOTA|THROTTLED)\]|too many|throttled|try again"
    r"|server unavailable|temporary|authenticated but not connected",
    re.IGNORECASE,
)
# At the debug level IMAPClient logs whole conversations, with their tokens.
# A filter, since configuring logging turns a disabled logger on again.
logging.getLogger("imapclient.imaplib").addFilter(lambda _: False)
# imaplib refuses a line of over a million bytes, and a search is answered in one line.
MAX_SEARCHED = 50_000


@dataclass(frozen=True, slots=True)
class FolderState:
    name: str
    validity: int
    count: int
    next_uid: int | None


@dataclass(frozen=True, slots=True)
class Metadata:
    size: int
    arrived: datetime | None


class Login:
    """Opens connections that are signed in, with a password or an OAuth token."""

    def __init__(self, settings: Settings, tokens: AccessTokens | None) -> None:
        self._settings, self._tokens = settings, tokens

    def open(self) -> IMAPClient:
        if not self._tokens:
            return self._open_with(None)
        try:
            return self._open_with(self._tokens.current())
        except CallError as error:
            if error.kind != "bad_key":
                raise
        # A token can be revoked before its time. Only a fresh one's refusal is a bad key.
        return self._open_with(self._tokens.renewed())

    def _open_with(self, token: str | None) -> IMAPClient:
        settings = self._settings
        tls = None if settings.security == "plain" else self._tls()
        with _as_call_errors():
            client = IMAPClient(
                settings.host,
                settings.port,
                ssl=settings.security == "tls",
                ssl_context=tls,
                timeout=settings.timeout_seconds,
            )
            try:
                if settings.security == "starttls":
                    client.starttls(tls)
                self._sign_in(client, token)
            except BaseException:
                _disconnect(client)
                raise
        client.normalise_times = False
        return client

    def _sign_in(self, client: IMAPClient, token: str | None) -> None:
        username, secret = self._settings.username, self._settings.password
        password = secret.get_secret_value() if secret else ""
        if token:
            client.oauth2_login(username, token)
        elif (username + password).isascii() and " " not in username:
            client.login(username, password)
        else:
            # LOGIN cannot carry these.
            client.plain_login(username, password)

    def _tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self._settings.ca_file)
        except OSError:
            detail = "ca_file cannot be read as PEM certificates"
            raise CallError("bad_certificate", Tier.PERMANENT, detail) from None


class Session:
    """A connection on demand. Any failure closes it, and the next `examine` opens another."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._client: IMAPClient | None = None

    def open(self) -> None:
        self._client = self._client or self._login.open()

    def close(self) -> None:
        if client := self._client:
            self._client = None
            with suppress(OSError, IMAPClientError):
                client.logout()
            _disconnect(client)

    def examine(self, folder: str) -> FolderState:
        """Select a folder, read-only."""
        self.open()
        try:
            with self._connection() as client:
                found = client.select_folder(folder, readonly=True)
                validity, count = found[b"UIDVALIDITY"], found[b"EXISTS"]
        except CallError as error:
            if error.kind != "refused":
                raise
            detail = f"{folder!r} is missing, or cannot be opened"
            raise CallError("bad_folder", Tier.PERMANENT, detail) from None
        return FolderState(folder, validity, count, found.get(b"UIDNEXT"))

    def uids_after(self, uid: int, since: datetime, folder: FolderState) -> Iterator[int]:
        """Yield later UIDs in order. Mail from up to two days before `since` may be included."""
        # SINCE compares dates, in a time zone of the server's choosing.
        day = (since.astimezone(UTC) - timedelta(days=1)).date()
        while folder.count:
            last = uid + MAX_SEARCHED
            is_split = folder.count > MAX_SEARCHED and last < (folder.next_uid or 0)
            with self._connection() as client:
                found = client.search(
                    ["UID", f"{uid + 1}:{last if is_split else '*'}", "SINCE", day]
                )
            # `n:*` takes in the newest message even when that is below n.
            yield from sorted(each for each in found if each > uid)
            if not is_split:
                return
            uid = last

    def has(self, uid: int) -> bool:
        with self._connection() as client:
            return uid in client.search(["UID", uid])

    def uids_at_ends(self, folder: FolderState) -> list[int]:
        """Return the UIDs of the newest two messages and the oldest."""
        with self._connection() as client:
            found = client.search(f"1,{max(folder.count - 1, 1)}:*")
        return sorted(found, reverse=True)

    def metadata(self, uid: int) -> Metadata:
        with self._connection() as client:
            found = client.fetch([uid], ["RFC822.SIZE", "INTERNALDATE"])[uid]
            arrived = found.get(b"INTERNALDATE")
            return Metadata(int(found[b"RFC822.SIZE"]), arrived and arrived.astimezone(UTC))

    def body(self, uid: int, *, only_start: bool = False) -> bytes:
        with self._connection() as client:
            part = "BODY.PEEK[]<0.1024>" if only_start else "BODY.PEEK[]"
            found = client.fetch([uid], [part])[uid]
            data = next((data for key, data in found.items() if key.startswith(b"BODY[")), None)
            # Exchange can answer OK with nothing, and Dovecot with NIL.
            if not (isinstance(data, bytes) and data):
                raise CallError("empty_reply", Tier.OPERATIONAL)
            return data

    @contextmanager
    def _connection(self) -> Iterator[IMAPClient]:
        if not (client := self._client):
            raise CallError("connection_lost", Tier.OPERATIONAL)
        try:
            with _as_call_errors():
                yield client
        except CallError:
            # Half a reply may still be on its way.
            self._client = None
            _disconnect(client)
            raise


@contextmanager
def _as_call_errors() -> Iterator[None]:
    try:
        yield
    # The last three are what the parsers raise for a reply that is not IMAP.
    except (OSError, IMAPClientError, ValueError, LookupError, TypeError) as error:
        raise _call_error(error) from None


def _call_error(error: BaseException) -> CallError:
    # IMAPClient reports even a dropped connection as a refused login.
    if isinstance(error, LoginError) and isinstance(error.__context__, IMAPClientAbortError):
        error = error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        detail = "check host; ca_file can name your own authority"
        return CallError("bad_certificate", Tier.PERMANENT, detail)
    if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
        detail = "this port does not answer in TLS; try port: 993, or security: starttls"
        return CallError("no_tls", Tier.PERMANENT, detail)
    if isinstance(error, CapabilityError):
        return CallError("no_tls", Tier.PERMANENT, "the server does not offer STARTTLS")
    if isinstance(error, TimeoutError):
        return CallError("timeout", Tier.OPERATIONAL)
    if isinstance(error, IMAPClientError) and _BUSY.search(str(error)):
        return CallError("busy", Tier.OPERATIONAL)
    if isinstance(error, IMAPClientAbortError | ConnectionResetError | BrokenPipeError):
        return CallError("connection_lost", Tier.OPERATIONAL)
    if isinstance(error, OSError):
        return CallError("unreachable", Tier.OPERATIONAL, type(error).__name__)
    if isinstance(error, LoginError):
        return CallError("bad_key", Tier.PERMANENT, "the server refused the login", pauses=True)
    return CallError(
        "refused" if isinstance(error, IMAPClientError) else "bad_reply", Tier.OPERATIONAL
    )


def _disconnect(client: IMAPClient) -> None:
    with suppress(OSError):
        client.shutdown()
