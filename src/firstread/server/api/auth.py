"""Bearer tokens. A session never opens the API, so it needs no CSRF check."""

from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from firstread.server.accounts.models import ApiToken
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.services import actor_of, find_token


class Token(HttpBearer):
    """Admits a request whose token has the scope, and whose body is within the limit."""

    def __init__(self, scope: Scope, max_bytes: int | None = None) -> None:
        super().__init__()
        self.scope = scope
        self.max_bytes = max_bytes or settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        if not (found := find_token(token)):
            return None
        if self.scope not in found.scopes:
            raise HttpError(403, f"this token lacks the {self.scope} scope")
        # Waitress gives a chunked body its length too.
        if (size := int(request.META.get("CONTENT_LENGTH") or 0)) > self.max_bytes:
            raise HttpError(413, f"the body has {size:,} bytes; the limit is {self.max_bytes:,}")
        return found


def token_of(request: HttpRequest) -> ApiToken:
    """Return the token that admitted the request."""
    return cast(ApiToken, cast(Any, request).auth)


def caller_of(request: HttpRequest) -> str:
    """Return the name under which the request's actions are recorded."""
    return actor_of(token_of(request))
