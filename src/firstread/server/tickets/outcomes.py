"""Recording the first response, and how a ticket ended."""

from datetime import datetime

from django.utils import timezone

from firstread.masking import mask
from firstread.server.accounts.models import AuditEntry
from firstread.server.tickets.actions import changing
from firstread.server.tickets.ending import Outcome
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.standing import is_held

State = StoredTicket.State


def record_response(
    number: int, revision: int | None, by: str, at: datetime | None = None
) -> StoredTicket:
    """The earliest one stands."""
    at = at or timezone.now()
    with changing(number, revision) as stored:
        at = max(at, stored.received)
        if not stored.first_response_at or at < stored.first_response_at:
            stored.first_response_at = at
            stored.revision += 1
            stored.save()
            AuditEntry.add(by, "first response", number)
    return stored


def record_outcome(
    number: int, revision: int | None, by: str, outcome: Outcome, at: datetime | None = None
) -> StoredTicket:
    with changing(number, revision) as stored:
        fields = (
            Outcome().model_dump() | (stored.outcome or {}) | outcome.model_dump(exclude_unset=True)
        )
        fields["answer"] = mask(fields["answer"] or "") or None
        if not fields["resolved"]:
            stored.resolved_at = None
        elif at or not stored.resolved_at:
            stored.resolved_at = max(at or timezone.now(), stored.received)
        taken = stored.resolved_at - stored.received if stored.resolved_at else None
        fields["hours_to_resolve"] = (
            None if taken is None else round(taken.total_seconds() / 3600, 2)
        )
        if stored.state not in (State.HISTORY, State.SPAM):
            if fields["resolved"]:
                stored.state = State.RESOLVED
            elif is_held(stored):
                stored.state = State.DISPATCH_HELD
            elif stored.state == State.RESOLVED:
                stored.state = State.CONFIRMED if stored.confirmed_at else State.OPEN
        stored.outcome = fields
        stored.revision += 1
        stored.save()
        AuditEntry.add(by, "outcome recorded", number, resolved=fields["resolved"])
    return stored
