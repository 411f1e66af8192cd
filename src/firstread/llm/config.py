"""The FIRSTREAD_LLM_* settings: which LLM to call, and how."""

import hashlib
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from firstread.errors import InputError
from firstread.llm import providers
from firstread.settings import Settings

_NAMES = ("PROVIDER", "MODEL", "BASE_URL", "API_KEY", "TIMEOUT", "CONCURRENCY", "DAILY_CAP")
# People copy the whole address from an example, and the SDKs add this part themselves.
_ENDPOINT = re.compile(r"(/chat/completions|/messages)?/*$")


@dataclass(frozen=True)
class LlmConfig:
    provider: str
    model: str
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    timeout_seconds: float = 20
    concurrency: int = 8
    daily_cap: int = 1_000

    @property
    def account(self) -> str:
        """An id that changes with the provider, model, address or key, and reveals none."""
        parts = self.provider, self.model, self.base_url, self.api_key
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def is_configured(settings: Settings) -> bool:
    """Return whether the operator has begun to set up an LLM, even incompletely."""
    return any(settings.text(f"LLM_{name}") for name in ("PROVIDER", "MODEL", "BASE_URL"))


def llm_config(settings: Settings) -> LlmConfig:
    """Return the checked settings, or raise InputError."""
    settings.warn_of_misspellings([f"LLM_{name}" for name in _NAMES])
    provider, model = settings.text("LLM_PROVIDER"), settings.text("LLM_MODEL")
    base_url, key = settings.text("LLM_BASE_URL"), settings.text("LLM_API_KEY")
    if not provider or not model:
        missing = "MODEL" if provider else "PROVIDER"
        raise InputError(f"no LLM is set up: FIRSTREAD_LLM_{missing} is missing")
    if provider.lower() not in providers.NAMES:
        # The value is not quoted, since it may be a key that was pasted on the wrong line.
        raise InputError(f"FIRSTREAD_LLM_PROVIDER should be {' or '.join(providers.NAMES)}")
    if base_url and not _is_web_address(base_url):
        raise InputError("FIRSTREAD_LLM_BASE_URL should be like http://127.0.0.1:8080/v1")
    if not (key or base_url):
        raise InputError("set FIRSTREAD_LLM_API_KEY, or FIRSTREAD_LLM_BASE_URL for a local server")
    if key and not (key.isascii() and key.isprintable()):
        raise InputError("FIRSTREAD_LLM_API_KEY has a character that no key has; paste it again")
    return LlmConfig(
        provider.lower(),
        model,
        base_url and _ENDPOINT.sub("", base_url),
        key,
        min(settings.number("LLM_TIMEOUT", LlmConfig.timeout_seconds, least=0.01), 86_400),
        int(settings.number("LLM_CONCURRENCY", LlmConfig.concurrency, least=1)),
        int(settings.number("LLM_DAILY_CAP", LlmConfig.daily_cap)),
    )


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
