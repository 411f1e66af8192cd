"""Deletes what is older than the retention period, if the operator has set one."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from firstread.server.accounts.models import AuditEntry
from firstread.server.config import retention_period
from firstread.server.db.locks import write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.db.scrub import scrub
from firstread.server.judge.findings import delete_findings
from firstread.server.judge.models import StoredFinding
from firstread.server.learning.services import forget
from firstread.server.privacy.desk import expire_from_desk, ids_of
from firstread.server.privacy.rows import Purge
from firstread.server.sync.retention import delete_leftovers
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.tickets.events import SYSTEM

Status = StoredMessage.Status
_CHUNK = 200
# The reader is trained again whenever unlabelled tickets go, so they go in this few batches.
_BATCHES = 4


def delete_expired(now: datetime | None = None) -> None:
    """Delete finished tickets, other messages, findings and unlabelled tickets that are too old."""
    if not (period := retention_period()):
        return
    cutoff = (now or timezone.now()) - period
    recent_messages = StoredMessage.objects.filter(ticket=OuterRef("pk"), received__gte=cutoff)
    tickets = (
        StoredTicket.objects.filter(received__lt=cutoff)
        .exclude(state__in=StoredTicket.AWAITING)
        .exclude(confirmed_at__gte=cutoff)
        .exclude(resolved_at__gte=cutoff)
        .exclude(Exists(recent_messages))
    )
    if rows := expire_from_desk(
        Purge(ids_of(tickets), cutoff=cutoff, ahead=period / _BATCHES)
    ).rows:
        AuditEntry.add(SYSTEM, "retention", None, days=period.days, desk_rows=rows)
    others = StoredMessage.objects.filter(
        status__in=(Status.HELD, Status.DUPLICATE, Status.FAILED), received__lt=cutoff, ticket=None
    )
    judged = StoredFinding.objects.filter(judged_at__lt=cutoff).values_list("pk", flat=True)
    if findings := delete_findings(list(judged)):
        AuditEntry.add(SYSTEM, "retention", None, days=period.days, findings=findings)
    deleted = _delete(tickets, "tickets", period) + _delete(others, "messages", period)
    if deleted or findings or rows:
        scrub(rewrite=False)
    delete_leftovers(cutoff)


def _delete(rows: QuerySet[Any], kind: str, period: timedelta) -> int:
    """Delete the rows in short transactions, and return how many went."""
    numbers, total = list(rows.values_list("pk", flat=True)), 0
    for chunk in in_chunks(numbers, _CHUNK):
        with write_transaction():
            # Filtered again, since a reply may have just reopened one.
            expired = rows.filter(pk__in=chunk)
            _forget_models(expired)
            _, counts = expired.delete()
            if count := counts.get(rows.model._meta.label, 0):
                AuditEntry.add(SYSTEM, "retention", None, days=period.days, **{kind: count})
        total += count
    return total


def _forget_models(expired: QuerySet[Any]) -> None:
    numbers = list(expired.values_list("pk", flat=True))
    if expired.model is StoredMessage:
        forget([], numbers)
    else:
        threads = StoredMessage.objects.filter(ticket__in=numbers)
        forget(numbers, threads.values_list("pk", flat=True))
