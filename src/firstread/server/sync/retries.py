"""Leases, so that one worker makes each outside call, and what to do when a call fails."""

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
from firstread.util.backoff import backoff_seconds

# After this many failures in a row, people are told.
FAILURES_TO_SHOW = 3
_LEASE = timedelta(minutes=10)
_log = logging.getLogger(__name__)


def unleased(rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()))


@contextmanager
def leased(rows: QuerySet[Any], pk: int) -> Iterator[bool]:
    """Lease a row if it is still among `rows`, and yield whether that worked.

    The lease of a worker that dies runs out by itself.
    """
    now = timezone.now()
    if not unleased(rows).filter(pk=pk).update(leased_until=now + _LEASE):
        yield False
        return
    try:
        yield True
    finally:
        rows.model.objects.filter(pk=pk, leased_until=now + _LEASE).update(leased_until=None)


def retry_at(failures: int, error: Exception) -> datetime:
    """Return when to try again: after the backoff, or a longer wait that the service asked for."""
    asked = 0.0
    if isinstance(error, AskedToWaitError):
        asked = error.seconds
    elif isinstance(error, CallError):
        asked = error.retry_after or 0
    seconds = backoff_seconds(failures, first=15, longest=3600, at_least=asked)
    return timezone.now() + timedelta(seconds=seconds)


def is_item_error(error: Exception) -> bool:
    """Return whether an error concerns one ticket, unlike an outage or a bad key."""
    if isinstance(error, CallError):
        return error.tier is Tier.PERMANENT and not error.pauses
    return not isinstance(error, FirstreadError)


def describe_failure(error: Exception, connector: str) -> str:
    """Return an error in words that are safe to store and show. Raise it if it is the store's."""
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
