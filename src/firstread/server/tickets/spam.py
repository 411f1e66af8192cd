"""A person's verdict on the gate: restoring what it held, and holding what it let in."""

from django.utils import timezone

from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.tickets.actions import ConflictError, changing
from firstread.server.tickets.events import append
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.repeats import recount
from firstread.server.tickets.routing import process
from firstread.server.tickets.signals import tickets_changed
from firstread.tickets import events

Status = StoredMessage.Status
Verdict = StoredMessage.Verdict
State = StoredTicket.State


def restore(message_number: int, by: str) -> StoredMessage:
    """Route a held, duplicate or failed message, on the clock of its arrival."""
    with write_transaction():
        row = StoredMessage.objects.get(pk=message_number)
        if row.status not in (Status.HELD, Status.DUPLICATE, Status.FAILED):
            raise ConflictError("This message is not held. Someone may have restored it already.")
        if not row.data:
            raise ConflictError("Nothing of this message could be read, so it cannot be restored.")
        AuditEntry.add(by, "restored", row.ticket_id, message=row.pk)
        if row.ticket:
            _reopen(row.ticket, row, by)
            return StoredMessage.objects.get(pk=row.pk)
        if row.status != Status.FAILED:
            # Trying a failure again says nothing about the gate, which it must still pass.
            row.verdict = Verdict.RESTORED
        row.status, row.reason, row.original_ref = Status.WAITING, "", ""
        row.lane = row.lane if row.lane == StoredMessage.Lane.HISTORY else StoredMessage.Lane.LIVE
        row.save()
    process([row])
    return StoredMessage.objects.get(pk=row.pk)


def _reopen(stored: StoredTicket, restored: StoredMessage, by: str) -> None:
    """Undo `mark_as_spam`: the same ticket comes back, with its thread and its decision."""
    append(stored, events.Restored(by, timezone.now()))
    reason = f"a reply to {stored.ref}"
    stored.messages.update(status=Status.REPLY, reason=reason, verdict=Verdict.NONE)
    opening = stored.messages.filter(ref=stored.ref, received=stored.received).earliest("pk")
    stored.messages.filter(pk=opening.pk).update(status=Status.ROUTED, reason="")
    stored.messages.filter(pk=restored.pk).update(verdict=Verdict.RESTORED)
    recount({stored.device: stored.received})
    tickets_changed.send(StoredTicket, tickets=[stored])


def mark_as_spam(number: int, revision: int | None, by: str) -> None:
    """Hold an open ticket's messages as spam. `restore` brings the ticket back."""
    with changing(number, revision) as stored:
        if stored.state != State.OPEN:
            raise ConflictError(f"This ticket is already {stored.state.replace('dispatch_', '')}.")
        append(stored, events.MarkedAsSpam(by, timezone.now()))
        reason = f"marked as spam by {by}"
        stored.messages.update(status=Status.HELD, reason=reason, verdict=Verdict.SPAM)
        recount({stored.device: stored.received})
