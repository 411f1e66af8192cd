"""Carries a new token or sign-in link across a redirect, to be shown once.

Django's messages would put the secret in a cookie, and a session would put it in the database.
So it is encrypted with a one-time pad. The session holds the result and a cookie holds the pad,
and neither reveals anything alone.
"""

import secrets
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from firstread.server.accounts.services import digest_of

PAD_COOKIE = "firstread_pad"
_PAD_SECONDS = 300


@dataclass(frozen=True, slots=True)
class SecretNotice:
    label: str
    value: str


def put(request: HttpRequest, response: HttpResponseBase, notice: SecretNotice) -> None:
    """Keep a notice for this browser's next request to the same path."""
    value = notice.value.encode()
    pad = secrets.token_hex(len(value))
    request.session[_session_key(pad)] = [notice.label, _xor(value, pad).hex()]
    response.set_cookie(
        PAD_COOKIE,
        pad,
        max_age=_PAD_SECONDS,
        path=request.path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )


def pop(request: HttpRequest) -> SecretNotice | None:
    """Return the notice that is waiting for this browser, if any, and forget it."""
    pad = request.COOKIES.get(PAD_COOKIE, "")
    if not (kept := request.session.pop(_session_key(pad), None)):
        return None
    label, encrypted = kept
    return SecretNotice(label, _xor(bytes.fromhex(encrypted), pad).decode())


def _session_key(pad: str) -> str:
    """Return a key that only this pad finds, so that a stale cookie decrypts nothing."""
    return f"secret:{digest_of(pad)}"


def _xor(data: bytes, pad: str) -> bytes:
    return bytes(a ^ b for a, b in zip(data, bytes.fromhex(pad), strict=True))
