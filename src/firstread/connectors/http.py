"""The HTTP client of all connectors: URL checks, limits, Retry-After and the failure budget."""

import hashlib
import logging
import math
import ssl
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from typing import Protocol, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from firstread.errors import InputError
from firstread.failures.budget import Budget, Policy, with_timeout
from firstread.failures.errors import CallError, NotCalledError, Tier, http_error
from firstread.failures.state import State

# A wrong header must not silence a connector for days.
_MAX_WAIT_SECONDS = 3600
_SCHEMA = "CREATE TABLE IF NOT EXISTS http_waits (service TEXT PRIMARY KEY, until REAL)"
MAX_REPLY_BYTES = 32 * 2**20
_Result = TypeVar("_Result")
_tls = cache(httpx.create_ssl_context)
_adapter = cache(TypeAdapter)
# httpx logs every URL, and a URL may hold a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


class _Attempt(threading.local):
    """Whether this thread is inside `Http.call`, so that nested calls do not multiply retries."""

    is_running = False


_attempt = _Attempt()


class AskedToWaitError(NotCalledError):
    """The service asked for a wait. The call may be made again in `seconds`."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the service asked for a wait, which ends in {math.ceil(seconds)} s")
        self.seconds = seconds


class Token(Protocol):
    """An Authorization header that expires."""

    def header(self) -> str: ...

    def invalidate(self, header: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes = field(repr=False)

    def parse(self, shape: type[_Result]) -> _Result:
        """Return the JSON body validated as `shape`, or raise CallError."""
        try:
            parsed: _Result = _adapter(shape).validate_json(self.body)  # type: ignore[arg-type]
        except ValidationError as error:
            # Pydantic's own message quotes the reply.
            place = ".".join(map(str, error.errors()[0]["loc"])) or "the body"
            detail = f"{place} is not what the API documents; check the url"
            raise CallError("bad_reply", Tier.PERMANENT, detail) from None
        return parsed


class Http:
    """A client for one base URL. It follows no redirect, and no link to another host."""

    def __init__(
        self,
        url: object,
        budget: Budget,
        timeout_seconds: float,
        *,
        allow_plain_http: bool = False,
        headers: Mapping[str, str] | None = None,
        token: Token | None = None,
    ) -> None:
        self._url = httpx.URL(str(url))
        if problem := url_problem(self._url, allow_plain_http):
            raise InputError(problem)
        self._budget, self._seconds, self._token = budget, timeout_seconds, token
        self._headers = {"Accept": "application/json", "User-Agent": "firstread", **(headers or {})}
        self._retry_after = _RetryAfter(str(url), budget)
        # A proxy from the environment would take loopback traffic off the machine.
        self._client = httpx.Client(
            timeout=timeout_seconds, verify=_tls(), trust_env=not is_loopback(self._url)
        )

    def get(self, path: str, shape: type[_Result], **params: str | int) -> _Result:
        """Return the JSON at `path`, validated as `shape`."""
        return self.call(lambda: self.once("GET", path, params=params).parse(shape))

    def find(self, path: str, shape: type[_Result], **params: str | int) -> _Result | None:
        """Like `get`, with None for a 404."""

        def attempt() -> _Result | None:
            reply = self.once("GET", path, params=params, expect=[404])
            return None if reply.status == 404 else reply.parse(shape)

        return self.call(attempt)

    def request(
        self,
        method: str,
        path: str = "",
        *,
        json: object = None,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        expect: Collection[int] = (),
    ) -> Reply:
        """Make a request that is safe to repeat. The arguments are those of `once`."""
        return self.call(
            lambda: self.once(
                method, path, json=json, content=content, headers=headers, expect=expect
            )
        )

    def call(
        self,
        attempt: Callable[[], _Result],
        before_retry: Callable[[CallError], _Result | None] | None = None,
    ) -> _Result:
        """Run `attempt` under the budget. Calls made inside it are part of the same attempt.

        `before_retry` gets the last failure. If it returns a result, no retry is made.
        """
        if _attempt.is_running:
            return attempt()
        failure: CallError | None = None

        def run() -> _Result:
            nonlocal failure
            _attempt.is_running = True
            try:
                if failure and before_retry and (result := before_retry(failure)) is not None:
                    return result
                try:
                    return attempt()
                except CallError as error:
                    failure = error
                    raise
            finally:
                _attempt.is_running = False

        self._retry_after.check()
        return self._budget.call(run)

    def once(
        self,
        method: str,
        path: str = "",
        *,
        params: Mapping[str, str | int] | None = None,
        json: object = None,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        expect: Collection[int] = (),
    ) -> Reply:
        """Make one request, inside `call`. A status in `expect` is returned, not raised.

        `path` is under the configured URL, is empty for that URL itself, or is a paging link.
        """
        self._retry_after.check()
        url = self._resolve(path)
        request = httpx.Request(
            method,
            url.copy_merge_params(params) if params else url,
            json=json,
            content=content,
            headers=self._headers | dict(headers or {}),
        )
        token = self._token
        if token:
            request.headers["Authorization"] = token.header()
        reply, reply_headers = self._send(request)
        if token and reply.status == 401:
            # A token can be revoked before its time. Only a fresh one's refusal is a bad key.
            token.invalidate(request.headers["Authorization"])
            request.headers["Authorization"] = token.header()
            reply, reply_headers = self._send(request)
        if reply.status in expect or 200 <= reply.status < 300:
            return reply
        if 300 <= reply.status < 400:
            detail = f"HTTP {reply.status}, which is never followed; check the url"
            raise CallError("redirected", Tier.PERMANENT, detail)
        raise self._retry_after.record(http_error(reply.status, reply_headers))

    def _resolve(self, path: str) -> httpx.URL:
        if not path:
            return self._url
        base = self._url
        try:
            url = base.copy_with(path=base.path.rstrip("/") + "/").join(path)
        except httpx.InvalidURL:
            raise CallError("bad_reply", Tier.PERMANENT, "a link is not a URL") from None
        if (url.scheme, url.host, url.port) != (base.scheme, base.host, base.port):
            detail = "a link leads away from the configured scheme, host and port"
            raise CallError("foreign_link", Tier.PERMANENT, detail)
        return url

    def _send(self, request: httpx.Request) -> tuple[Reply, httpx.Headers]:
        """Send a request. No error quotes httpx's message, which may hold a URL or a header."""
        try:
            return with_timeout(self._seconds, lambda: self._read(request))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            if _is_about_certificate(error):
                detail = "SSL_CERT_FILE can name your own authority"
                raise CallError("bad_certificate", Tier.PERMANENT, detail) from None
            raise CallError("unreachable", Tier.OPERATIONAL) from None
        except httpx.TimeoutException:
            raise CallError("timeout", Tier.OPERATIONAL) from None
        except httpx.HTTPError as error:
            raise CallError("connection_lost", Tier.OPERATIONAL, type(error).__name__) from None

    def _read(self, request: httpx.Request) -> tuple[Reply, httpx.Headers]:
        deadline, body = time.monotonic() + self._seconds, bytearray()
        response = self._client.send(request, stream=True, follow_redirects=False)
        try:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    detail = f"over {MAX_REPLY_BYTES:,} bytes"
                    raise CallError("reply_too_large", Tier.PERMANENT, detail)
                if time.monotonic() > deadline:
                    raise CallError("timeout", Tier.OPERATIONAL)
        finally:
            response.close()
        return Reply(response.status_code, bytes(body)), response.headers


class _RetryAfter:
    """A wait that is too long to sleep through, shared by every process that calls the URL."""

    def __init__(self, url: str, budget: Budget) -> None:
        self._service = hashlib.sha256(url.encode()).hexdigest()
        self._state, self._budget = State(_SCHEMA), budget

    def check(self) -> None:
        if (left := self._budget.guard(self._until) - time.time()) > 0:
            raise AskedToWaitError(left)

    def record(self, error: CallError) -> CallError:
        """Store the wait that `error` asks for, if it is a long one, and return `error`."""
        if (seconds := error.retry_after or 0) > Policy.longest_wait_seconds:
            with self._state.transaction() as db:
                until = time.time() + min(seconds, _MAX_WAIT_SECONDS)
                db.execute("REPLACE INTO http_waits VALUES (?, ?)", (self._service, until))
            # The retry will be refused, so the budget need not sleep for it.
            error.retry_after = None
        return error

    def _until(self) -> float:
        with self._state.reading() as db:
            query = "SELECT until FROM http_waits WHERE service = ?"
            row = db.execute(query, (self._service,)).fetchone()
        return float(row[0]) if row else 0


def url_problem(url: object, allow_plain_http: bool) -> str | None:
    """Return why a URL may not be used, or None. Never quotes it, as it may hold a secret."""
    parsed = httpx.URL(str(url))
    if parsed.scheme not in ("http", "https") or not parsed.host:
        return "the url must start with https://"
    if parsed.userinfo:
        return "the url must hold no user name or password"
    if parsed.scheme == "http" and not (allow_plain_http or is_loopback(parsed)):
        return (
            "the url is plain http, which anyone on the way can read;"
            " use https, or set allow_plain_http: true"
        )
    return None


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def _is_about_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
