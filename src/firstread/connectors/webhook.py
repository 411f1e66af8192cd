"""The connector for any system that takes a webhook, signed as Standard Webhooks specifies."""

import json
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_core import to_jsonable_python
from standardwebhooks import Webhook

from firstread.connectors.base import Receiver
from firstread.connectors.http import Http, url_problem
from firstread.connectors.settings import ConnectorSettings
from firstread.failures.budget import Budget

_MIN_KEY_BYTES = 24


class Settings(ConnectorSettings):
    url: HttpUrl = Field(repr=False)
    """Many services put a secret in it."""
    secret: SecretStr
    allow_plain_http: bool = False

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr) -> SecretStr:
        """The library drops what is not base64, so a passphrase would sign with some other key."""
        written = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
        with suppress(ValueError):
            key = b64decode(written + "=" * (-len(written) % 4), validate=True)
            if len(key) >= _MIN_KEY_BYTES:
                return secret
        raise ValueError(
            f"secret should be whsec_ and then {_MIN_KEY_BYTES} or more random bytes in base64;"
            " `openssl rand -base64 32` makes them"
        )

    @model_validator(mode="after")
    def _is_private(self) -> Self:
        if problem := url_problem(self.url, self.allow_plain_http):
            raise ValueError(problem)
        return self


def connect(settings: Settings, budget: Budget) -> Receiver:
    return SignedWebhook(settings, budget)


class SignedWebhook:
    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._signer = Webhook(settings.secret.get_secret_value())
        self._http = Http(
            settings.url,
            budget,
            settings.timeout_seconds,
            allow_plain_http=settings.allow_plain_http,
        )

    def send(self, id: str, event: Mapping[str, object]) -> None:
        body = json.dumps(dict(event), default=to_jsonable_python, separators=(",", ":"))
        self._http.call(lambda: self._post(id, body))

    def _post(self, id: str, body: str) -> None:
        # Each attempt is signed anew, since receivers refuse an old timestamp.
        now = datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(id, now, body),
        }
        self._http.once("POST", content=body.encode(), headers=headers)
