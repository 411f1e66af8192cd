"""Recording the first response, and how a ticket ended."""

from datetime import datetime

from django.utils import timezone

from firstread.masking import mask
from firstread.server.tickets.actions import changing
from firstread.server.tickets.ending import Outcome
from firstread.server.tickets.events import append
from firstread.server.tickets.models import StoredTicket
from firstread.tickets import events
from firstread.util.text import storable


def record_response(
    number: int, revision: int | None, by: str, at: datetime | None = None
) -> StoredTicket:
    """Record when the customer was first answered, unless an earlier time is known."""
    now = timezone.now()
    with changing(number, revision) as stored:
        known = stored.first_response_at
        if not known or max(at or now, stored.received) < known:
            append(stored, events.Responded(by, now, at or now))
    return stored


def record_outcome(
    number: int, revision: int | None, by: str, outcome: Outcome, at: datetime | None = None
) -> StoredTicket:
    """Record the fields that are given. `at` is when the ticket was resolved."""
    fields = outcome.model_dump(exclude_unset=True)
    if "answer" in fields:
        fields["answer"] = mask(storable(fields["answer"] or "")) or None
    with changing(number, revision) as stored:
        append(stored, events.OutcomeRecorded(by, timezone.now(), fields, at))
    return stored
