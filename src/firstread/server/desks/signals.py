"""What the desk asks of the features above it."""

from datetime import datetime
from typing import Protocol

from django.dispatch import Signal

# With `since` and `most`. A receiver returns that many stored tickets, newest first.
past_tickets_wanted = Signal()
# With `purge`, from erasure and retention. A receiver deletes the rows that it covers from the
# drafts or uploads that it keeps, and returns how many went. An export sends one that covers
# nothing, to be shown the rows.
purging = Signal()


class Purge(Protocol):
    """Says which tickets and examples must go."""

    def covers(
        self,
        subject: str,
        body: str,
        sender: str = "",
        customer_id: str = "",
        received: datetime | None = None,
    ) -> bool: ...
