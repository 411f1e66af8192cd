"""Remembering people's recent corrections, so that the next like ticket is read as they said."""

from datetime import timedelta
from functools import lru_cache

import numpy as np
from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from firstread.readers.base import Reader
from firstread.readers.corrections import Checked, CorrectedReader, Memory, grams_of
from firstread.server.desks.lineage import Lineage, spec_of
from firstread.server.desks.models import LearnedReader
from firstread.server.desks.readers import PAUSED
from firstread.server.desks.served import Served
from firstread.server.tickets.models import CheckedTicket, StoredTicket

_MOST = 1_000
_KEPT_FOR = timedelta(days=30)
_READERS_THAT_LEARN = ("local", "cascade")
_GRAM_TYPE = "<u4"


def remember(stored: StoredTicket) -> None:
    """Remember a ticket that a person has just corrected or confirmed, in the same transaction."""
    rows, ticket = CheckedTicket.objects, stored.ticket
    rows.filter(ticket=stored).delete()
    # With replies, what the person saw may not be in the opening words.
    if ticket.case.replies or PAUSED.is_on(LearnedReader.Kind.READER):
        return
    facts = ticket.case.reading.facts
    rows.create(
        ticket=stored,
        grams=grams_of(ticket.case.text).astype(_GRAM_TYPE).tobytes(),
        stated={name: facts[name] for name in ticket.stated_facts if name in facts} or None,
        confirmed=dict(facts) if stored.confirmed_how == StoredTicket.How.SINGLE else {},
        rejected=ticket.overruled,
    )
    rows.filter(pk__in=list(rows.order_by("-pk").values_list("pk", flat=True)[_MOST:])).delete()


def recent_corrections() -> QuerySet[CheckedTicket]:
    return _recent().filter(stated__isnull=False)


def with_corrections(served: Served, reader: Reader) -> Reader:
    """Return the reader with the corrections as they stand now, whichever process stored them."""
    if reader.name not in _READERS_THAT_LEARN:
        return reader
    stamp = _recent().aggregate(rows=Count("pk"), newest=Max("at"), corrections=Count("stated"))
    memory = stamp["corrections"] and _memory(served.spec.version, *stamp.values())
    return CorrectedReader(served.spec, reader, memory) if memory else reader


def _recent() -> QuerySet[CheckedTicket]:
    recent = CheckedTicket.objects.filter(at__gte=timezone.now() - _KEPT_FOR)
    return recent.exclude(ticket__state=StoredTicket.State.SPAM)


@lru_cache(maxsize=1)
def _memory(version: str, *stamp: object) -> Memory | None:
    """Return the checked tickets in the words of a version of the desk, until `stamp` changes."""
    lineage = Lineage(spec_of(version))
    tickets = [_checked(row, lineage) for row in _recent().order_by("pk")]
    return Memory(tickets) if tickets else None


def _checked(row: CheckedTicket, lineage: Lineage) -> Checked:
    today = lineage.facts
    stated = today(row.stated or {})
    rejected = {pair for name, value in row.rejected for pair in today({name: value}).items()}
    # After a merge, what was replaced may be the same theme.
    rejected -= stated.items()
    grams = np.frombuffer(row.grams, _GRAM_TYPE)
    return Checked(grams, today(row.confirmed) | stated, stated.keys(), rejected)
