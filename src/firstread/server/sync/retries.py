"""Sharing outside calls among workers, and coming back to those that fail."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.db.models import Q, QuerySet
from django.utils import timezone

from firstread.connectors.http import AskedToWaitError
from firstread.errors import FirstreadError
from firstread.failures.errors import CallError, Tier

# One failure is weather. After this many, people are told.
FAILURES_TO_SHOW = 3
_LEASE = timedelta(minutes=10)
_FIRST_WAIT_SECONDS = 15
_LONGEST_WAIT_SECONDS = 3600
_log = logging.getLogger(__name__)


def unleased(rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()))


@contextmanager
def leased(row: QuerySet[Any], pk: int) -> Iterator[bool]:
    """Whether this worker got the row, if it still matches. A dead worker's lease runs out."""
    now = timezone.now()
    if not unleased(row).filter(pk=pk).update(leased_until=now + _LEASE):
        yield False
        return
    try:
        yield True
    finally:
        row.model.objects.filter(pk=pk, leased_until=now + _LEASE).update(leased_until=None)


def wait_asked_for(error: Exception) -> float:
    if isinstance(error, AskedToWaitError):
        return error.seconds
    return (error.retry_after or 0) if isinstance(error, CallError) else 0


def retry_at(failures: int, error: Exception) -> datetime:
    asked = wait_asked_for(error)
    backoff = _FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 20)
    return timezone.now() + timedelta(seconds=min(max(backoff, asked), _LONGEST_WAIT_SECONDS))


def is_its_own_fault(error: Exception) -> bool:
    """As against an outage or a bad key, which the next ticket would meet too."""
    if isinstance(error, CallError):
        return error.tier is Tier.PERMANENT and not error.pauses
    return not isinstance(error, FirstreadError)


def cause_of(error: Exception, connector: str) -> str:
    """Fit to keep and to show. Raises the error again if it is the store's own."""
    if isinstance(error, DatabaseError):
        raise error
    if isinstance(error, FirstreadError):
        return str(error)
    # Only its type and place, since its words may quote a ticket or a secret.
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    where = f"{place.tb_frame.f_code.co_filename}:{place.tb_lineno}" if place else "?"
    _log.error("The connector %s raised %s at %s.", connector, type(error).__name__, where)
    return f"an unexpected {type(error).__name__}; the log says where"
