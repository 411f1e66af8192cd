"""The errors that outside calls raise, their tiers, and the report made of a failure."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from firstread.errors import FirstreadError


class Tier(enum.StrEnum):
    OPERATIONAL = "operational"
    """It may work next time: a rate limit, an outage, a timeout."""
    PERMANENT = "permanent"
    """The same request would fail again."""
    DATA_INTEGRITY = "data_integrity"
    """Something that we keep could not be written or read."""


class Action(enum.StrEnum):
    SUPPRESSED = "suppressed"
    ESCALATED = "escalated"
    PAUSED = "paused and escalated"
    HALTED = "halted and escalated"


class CallError(FirstreadError):
    """An outside call failed.

    `detail` is stored, so it must hold no ticket text and no secret. `pauses` marks a failure that
    every call on the same account would meet, such as a bad key.
    """

    def __init__(
        self,
        kind: str,
        tier: Tier,
        detail: str = "",
        *,
        retry_after: float | None = None,
        pauses: bool = False,
    ) -> None:
        super().__init__(f"{kind.replace('_', ' ')}" + (f" ({detail})" if detail else ""))
        self.kind, self.tier, self.detail = kind, tier, detail
        self.retry_after, self.pauses = retry_after, pauses


class NotCalledError(FirstreadError):
    """The call was not made, because its service is paused, halted or at its cap."""


@dataclass(frozen=True, slots=True)
class FailureReport:
    at: datetime
    signal: str
    """The service and the kind of failure, as in `llm.openai.rate_limit`."""
    tier: Tier
    attempts: int
    action: Action
    count: int
    first_seen: datetime
    detail: str

    def __str__(self) -> str:
        times = f", {self.count} times since {self.first_seen:%d %b %H:%M} UTC" * (self.count > 1)
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.signal}{detail}: {self.tier} failure{times}; {self.action}."


def http_error(status: int, headers: Mapping[str, str]) -> CallError:
    """Return the error for an HTTP status, as it is understood at any service."""
    detail = f"HTTP {status}"
    if status in (408, 409, 429) or status >= 500:
        kind = {408: "timeout", 429: "rate_limit"}.get(status, "unavailable")
        return CallError(kind, Tier.OPERATIONAL, detail, retry_after=_retry_after(headers))
    if status in (401, 402, 403):
        kind = "empty_account" if status == 402 else "bad_key"
        return CallError(kind, Tier.PERMANENT, detail, pauses=True)
    return CallError("wrong_request", Tier.PERMANENT, detail)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that Retry-After asks for, whether as a number or as a date."""
    written = headers.get("retry-after", "")
    if written.replace(".", "", 1).isdecimal():
        return float(written)
    try:
        return (parsedate_to_datetime(written) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return None
