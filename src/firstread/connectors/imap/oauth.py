"""Access tokens for XOAUTH2, by the refresh-token or the client-credentials grant (RFC 6749)."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from filelock import FileLock
from pydantic import BaseModel, Field

from firstread.connectors.http import Http, Reply
from firstread.connectors.imap.settings import OAuth
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, Tier
from firstread.settings import home
from firstread.util.files import atomic_write

_RENEW_EARLY_SECONDS = 60
_ADVICE = {
    "invalid_grant": "the refresh_token has expired or was revoked",
    "invalid_client": "check client_id and client_secret",
    "unauthorized_client": "this client may not use this grant",
    "unsupported_grant_type": "the provider does not offer this grant",
    "invalid_scope": "check scope",
}


class _Grant(BaseModel):
    access_token: str = Field(min_length=1, repr=False)
    expires_in: float | None = None
    refresh_token: str | None = Field(default=None, repr=False)


class _Refusal(BaseModel):
    error: str


class AccessTokens:
    """The current access token, kept only in memory. Use it inside a budgeted call."""

    def __init__(self, oauth: OAuth, budget: Budget, timeout_seconds: float) -> None:
        self._oauth, self._http = oauth, Http(oauth.token_url, budget, timeout_seconds)
        self._token, self._renew_at = "", 0.0

    def current(self) -> str:
        # The wall clock, since the monotonic one stops while a machine sleeps.
        return self._token if time.time() < self._renew_at else self.renewed()

    def renewed(self) -> str:
        asked_at, self._renew_at = time.time(), 0
        granted = self._grant()
        lifetime = 3600 if granted.expires_in is None else granted.expires_in
        self._token = granted.access_token
        self._renew_at = asked_at + lifetime - _RENEW_EARLY_SECONDS
        return granted.access_token

    def _grant(self) -> _Grant:
        oauth = self._oauth
        if not oauth.refresh_token:
            return self._ask(grant_type="client_credentials")
        stored = StoredRefreshToken(oauth.refresh_token.get_secret_value())
        with stored.locked() as token:
            granted = self._ask(grant_type="refresh_token", refresh_token=token)
            if granted.refresh_token and granted.refresh_token != token:
                stored.replace(granted.refresh_token)
        return granted

    def _ask(self, **form: str) -> _Grant:
        oauth = self._oauth
        form["client_id"] = oauth.client_id
        if oauth.client_secret:
            form["client_secret"] = oauth.client_secret.get_secret_value()
        if oauth.scope:
            form["scope"] = oauth.scope
        reply = self._http.once(
            "POST",
            content=urlencode(form).encode(),
            headers={"Content-Type": "application/x-www-form-urlencoded"},
            expect=(400, 401, 403),
        )
        if reply.status >= 400:
            raise _refusal(reply)
        return reply.parse(_Grant)


class StoredRefreshToken:
    """The latest refresh token, on disk, for providers that issue a new one with each use."""

    def __init__(self, configured: str) -> None:
        self._configured = configured
        # Named after the configured token, so that a new one in the settings takes over.
        self._path = home() / "tokens" / hashlib.sha256(configured.encode()).hexdigest()[:32]

    @contextmanager
    def locked(self) -> Iterator[str]:
        """Yield the token to one process at a time, as using it twice may get it revoked."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock")):
                stored = self._path.read_text("utf-8", "replace") if self._path.exists() else ""
                yield stored.strip() or self._configured
        except OSError as error:
            detail = f"{self._path.parent}: {error.strerror}"
            raise CallError("token_not_kept", Tier.DATA_INTEGRITY, detail) from None

    def replace(self, token: str) -> None:
        """Store a new token. Call it inside `locked`."""
        with atomic_write(self._path) as out:
            Path(out.name).chmod(0o600)
            out.write(token.encode())


def _refusal(reply: Reply) -> CallError:
    code = ""
    with suppress(CallError):
        code = reply.parse(_Refusal).error
    if code in ("temporarily_unavailable", "server_error"):
        return CallError("unavailable", Tier.OPERATIONAL, "the token server")
    detail = _ADVICE.get(code, f"the token server answered HTTP {reply.status}")
    return CallError("token_refused", Tier.PERMANENT, detail, pauses=True)
