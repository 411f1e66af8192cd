"""The interface of a provider, and the set-up and error handling that the SDKs share."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from firstread.failures.errors import CallError, Tier, http_error
from firstread.llm.config import LlmConfig
from firstread.reading import Tokens

# A local server wants no key, but given none, the SDKs would look for one of their own.
_NO_KEY = "none"
_OUT_OF_MONEY = {
    400: re.compile(r"credit balance is too low|reached your .{0,40}(spend|usage)\w* limit", re.I),
    429: re.compile(r"insufficient_quota|spend_limit"),
}
_ERROR_CODE = re.compile(r"[a-z_]{3,40}")
_environment_lock = threading.Lock()
MAX_OUTPUT_TOKENS = 2_000


@dataclass(frozen=True, slots=True)
class Request:
    stable: str
    """The same for every ticket, and first, so that the provider can cache it."""
    varying: str
    schema: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    tokens: Tokens | None
    bad_ending: str | None = None
    """`truncated`, `refused` or `nonsense`. The tokens were spent all the same."""


# Makes one attempt. Raises CallError.
Provider = Callable[[Request], Reply]


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def client_options(sdk: ModuleType, config: LlmConfig, url: str) -> dict[str, Any]:
    """Return the keyword arguments for either SDK's client."""
    return {
        "api_key": config.api_key or _NO_KEY,
        "base_url": url,
        "timeout": config.timeout_seconds,
        "max_retries": 0,
        # A redirect, or a proxy in front of a local server, would take the ticket elsewhere.
        "http_client": sdk.DefaultHttpxClient(
            follow_redirects=False, trust_env=not is_loopback(url)
        ),
    }


@contextmanager
def without_variables(prefix: str) -> Iterator[None]:
    """Hide the environment variables that start with `prefix`.

    A new client takes headers and accounts from them, and has no option to turn that off.
    """
    with _environment_lock:
        names = [name for name in os.environ if name.startswith(prefix)]
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            yield
        finally:
            os.environ.update(hidden)


@contextmanager
def sdk_errors(sdk: ModuleType) -> Iterator[None]:
    """Turn an SDK's errors into CallError, without messages that may quote the key or ticket."""
    try:
        yield
    except sdk.APITimeoutError:
        raise CallError("timeout", Tier.OPERATIONAL) from None
    except sdk.APIConnectionError:
        raise CallError("unavailable", Tier.OPERATIONAL, "no connection") from None
    except sdk.APIStatusError as error:
        raise _status_error(error.status_code, error.response.headers, error.body) from None
    # A server that is not what it should be gets past the SDK, and fails in the adapter.
    except (sdk.APIError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        raise CallError("nonsense", Tier.PERMANENT, "not this provider's protocol") from None


def _status_error(status: int, headers: Mapping[str, str], body: object) -> CallError:
    if status in _OUT_OF_MONEY and _OUT_OF_MONEY[status].search(str(body)):
        return CallError("empty_account", Tier.PERMANENT, f"HTTP {status}", pauses=True)
    if status < 400 or status in (404, 405):
        return CallError("unknown_model_or_url", Tier.PERMANENT, f"HTTP {status}", pauses=True)
    error = http_error(status, headers)
    inner = body.get("error", body) if isinstance(body, dict) else None
    if error.kind == "wrong_request" and isinstance(inner, dict):
        codes = dict.fromkeys(str(inner.get(key)) for key in ("type", "code", "param"))
        detail = ", ".join([error.detail, *filter(_ERROR_CODE.fullmatch, codes)])
        return CallError(error.kind, error.tier, detail)
    return error
