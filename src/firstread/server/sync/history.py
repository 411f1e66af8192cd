"""Walking through a helpdesk's past tickets, within its rate limits. It needs no store."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar, cast

from firstread.connectors.base import Helpdesk, Page, RemoteTicket
from firstread.connectors.config import Configured
from firstread.connectors.http import AskedToWaitError
from firstread.connectors.settings import HelpdeskSettings
from firstread.errors import InputError
from firstread.failures.budget import Policy
from firstread.failures.errors import CallError, NotCalledError, Tier
from firstread.review.grades import ANSWER_NOT_KEPT
from firstread.server.sync import comments
from firstread.server.sync.exchanges import exchanges
from firstread.util.progress import Progress

_BEGINNING = datetime(2000, 1, 1, tzinfo=UTC)
_MAX_WAITS = 10
_LONGEST_WAIT_SECONDS = 3600
_ANSWER_CHARACTERS = 20_000
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class HelpdeskHistory:
    """A helpdesk's past tickets."""

    configured: Configured
    progress: Progress

    def __post_init__(self) -> None:
        if not isinstance(self.configured.settings, HelpdeskSettings):
            raise InputError(f"{self.configured.name} is not a helpdesk, so it has no past tickets")

    def pages(self, cursor: str | None) -> Iterator[Page[str]]:
        """Yield pages of ticket ids, from a cursor or from the beginning."""
        helpdesk = cast(Helpdesk, self.configured.connector)
        while True:
            yield (
                page := self._within_rate_limit(partial(helpdesk.changed_after, cursor, _BEGINNING))
            )
            if not page.has_more or page.cursor == cursor:
                return
            cursor = page.cursor

    def fetch(self, remote_id: str) -> RemoteTicket | None:
        """Return a ticket, or None if it is gone, cannot be fetched or has no customer comment."""
        self.progress.advance(1)
        try:
            remote = self._within_rate_limit(
                partial(cast(Helpdesk, self.configured.connector).fetch, remote_id)
            )
        except CallError as error:
            if error.tier is not Tier.PERMANENT or error.pauses:
                raise
            self.progress.skipped(f"{comments.ref_of(self.configured.name, remote_id)}: {error}")
            return None
        return remote if remote and comments.customers_comments(remote) else None

    def row_of(self, remote: RemoteTicket, now: datetime) -> dict[str, object]:
        """Return a ticket's outcome and opening comment, which is all that routing would see."""
        first = comments.customers_comments(remote)[0]
        row = comments.row_of(self.configured.name, remote, first, now, opens=True)
        if remote.closed_at:
            counted = exchanges(remote)
            hours = max(0, (remote.closed_at - first.at).total_seconds() / 3600)
            row |= {"outcome_exchanges": len(counted), "outcome_hours_to_resolve": round(hours, 2)}
            if answers := [each.text for each in counted if not each.is_customers]:
                # Left out and not cut short, since a cut could hide a card number from masking.
                fits = len(answers[-1]) <= _ANSWER_CHARACTERS // 2
                row["outcome_answer"] = answers[-1] if fits else ANSWER_NOT_KEPT
        return row

    def _within_rate_limit(self, call: Callable[[], _Result]) -> _Result:
        """Make a call, sleeping through any rate limit."""
        is_limited = False
        for _ in range(_MAX_WAITS):
            try:
                return call()
            except AskedToWaitError as error:
                seconds = error.seconds
            except CallError as error:
                if error.kind != "rate_limit":
                    raise
                seconds = error.retry_after or Policy.rest.total_seconds()
            except NotCalledError:
                # The budget rests a service that has just been limiting us.
                if not is_limited:
                    raise
                seconds = Policy.rest.total_seconds()
            is_limited, seconds = True, min(max(seconds, 0), _LONGEST_WAIT_SECONDS)
            self.progress.note(f"Waiting {seconds:.0f} s for {self.configured.name}'s rate limit.")
            time.sleep(seconds)
        return call()
