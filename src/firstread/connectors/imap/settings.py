"""An IMAP connector's part of connectors.yaml."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, Self

import httpx
from pydantic import BeforeValidator, Field, HttpUrl, SecretStr, field_validator, model_validator

from firstread.connectors.http import is_loopback, url_problem
from firstread.connectors.settings import MailboxSettings
from firstread.desk.fields import Name, Names, Section
from firstread.settings import home

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _one_line(written: object) -> object:
    """Refuse control characters, which would end the IMAP command that carries the value."""
    if isinstance(written, str) and re.search(r"[\x00-\x1f\x7f]", written):
        raise ValueError("this value has a line break or another control character")
    return written


Line = Annotated[Name, BeforeValidator(_one_line)]
Secret = Annotated[SecretStr, Field(min_length=1), BeforeValidator(_one_line)]


class OAuth(Section):
    token_url: HttpUrl
    client_id: Line
    client_secret: Secret | None = None
    refresh_token: Secret | None = None
    """Without one, the grant is client credentials."""
    scope: Line | None = None

    @field_validator("token_url")
    @classmethod
    def _is_private(cls, url: HttpUrl) -> HttpUrl:
        if url_problem(url, allow_plain_http=False):
            raise ValueError("token_url must start with https://, and hold no user name")
        return url

    @model_validator(mode="after")
    def _has_a_grant(self) -> Self:
        if not (self.client_secret or self.refresh_token):
            raise ValueError("oauth needs a refresh_token, a client_secret, or both")
        return self


class Settings(MailboxSettings):
    host: Name
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    security: Literal["tls", "starttls", "plain"] = "tls"
    ca_file: Path | None = None
    username: Line
    password: Secret | None = None
    oauth: OAuth | None = None
    folders: Annotated[Names, Field(min_length=1)] = ("INBOX",)
    since: datetime | None = None
    retry_minutes: Annotated[float, Field(ge=0, le=10_080)] = 15
    """How long a message that cannot be fetched is tried for, while others can be."""

    @field_validator("host")
    @classmethod
    def _is_only_a_host(cls, host: str) -> str:
        try:
            if re.fullmatch(r"[\w.:-]+", host) and _url_of(host) and host.encode("idna"):
                return host.lower()
        except (httpx.InvalidURL, UnicodeError):
            pass
        raise ValueError("host should be a name like imap.example.com, with no scheme or port")

    @field_validator("folders")
    @classmethod
    def _each_once(cls, folders: tuple[str, ...]) -> tuple[str, ...]:
        """INBOX alone is the same folder in any case."""
        return tuple(dict.fromkeys("INBOX" if f.upper() == "INBOX" else f for f in folders))

    @field_validator("ca_file")
    @classmethod
    def _is_a_file(cls, path: Path | None) -> Path | None:
        if path and not (path := home() / path.expanduser()).is_file():
            raise ValueError("ca_file names no file; a relative path starts at FIRSTREAD_HOME")
        return path

    @field_validator("since", mode="before")
    @classmethod
    def _is_a_time(cls, written: object) -> datetime | None:
        """Pydantic would read 2026 or 30 as seconds from 1970, and so let all mail in."""
        if written is None:
            return None
        try:
            time = datetime.fromisoformat(str(written))
        except ValueError:
            raise ValueError("since should be like 2026-09-01 or 2026-09-01T09:00+01:00") from None
        return max(time if time.tzinfo else time.replace(tzinfo=UTC), _EPOCH)

    @model_validator(mode="after")
    def _signs_in_safely(self) -> Self:
        if (self.password is None) == (self.oauth is None):
            raise ValueError("give either a password or oauth")
        if self.security == "plain" and not is_loopback(_url_of(self.host)):
            raise ValueError("security: plain is only for a server on this machine; use tls")
        return self


def _url_of(host: str) -> httpx.URL:
    return httpx.URL(scheme="imap", host=host)
