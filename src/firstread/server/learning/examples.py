"""What people have taught, read from the store each time and kept nowhere else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.readers.local.training.challenger import Confirmed
from firstread.server.config import retention_period
from firstread.server.db.queries import in_chunks
from firstread.server.tickets.models import StoredMessage, StoredTicket

Status = StoredMessage.Status

# The newest, which bounds a training's time and memory.
_MOST_TICKETS = 20_000
_MOST_MESSAGES = 5_000
_MOST_CHARACTERS = 20_000
_SHARE_OF_RETENTION = 0.75


@dataclass(frozen=True)
class Confirmations:
    tickets: list[Confirmed]
    """Oldest first."""
    messages_of: dict[int, list[int]]


def singly_confirmed() -> QuerySet[StoredTicket]:
    singles = StoredTicket.objects.filter(confirmed_how=StoredTicket.How.SINGLE)
    if oldest := _oldest():
        singles = singles.filter(confirmed_at__gte=oldest)
    return singles.exclude(state=StoredTicket.State.SPAM)


def judged_messages() -> QuerySet[StoredMessage]:
    """The newest of those that a person restored or marked as spam."""
    judged = StoredMessage.objects.filter(verdict__gt="").exclude(data="")
    if oldest := _oldest():
        judged = judged.filter(received__gte=oldest)
    return judged.order_by("-pk")[:_MOST_MESSAGES]


def _oldest() -> datetime | None:
    """A model goes with the first of its tickets to expire, so it avoids those about to."""
    period = retention_period()
    return timezone.now() - period * _SHARE_OF_RETENTION if period else None


def confirmations(spec: DeskSpec, most: int = _MOST_TICKETS) -> Confirmations:
    newest = singly_confirmed().order_by("-confirmed_at", "-pk").values_list("pk", flat=True)
    numbers = list(newest[:most])[::-1]
    found = Confirmations([], {})
    for chunk in in_chunks(numbers):
        tickets = singly_confirmed().only("standing", "confirmed_at").in_bulk(chunk)
        threads = _threads(chunk)
        for stored in filter(None, map(tickets.get, chunk)):
            thread = _as_confirmed(stored, threads[stored.pk])
            if example := _example(spec, stored, thread):
                found.tickets.append(Confirmed(stored.pk, example))
                found.messages_of[stored.pk] = [row.pk for row in thread]
    return found


def _threads(numbers: Sequence[int]) -> dict[int | None, list[StoredMessage]]:
    threads = defaultdict(list)
    for row in StoredMessage.objects.filter(ticket__in=numbers).order_by("received", "pk"):
        if row.data and row.status in (Status.ROUTED, Status.REPLY):
            threads[row.ticket_id].append(row)
    return threads


def _as_confirmed(stored: StoredTicket, thread: list[StoredMessage]) -> list[StoredMessage]:
    """The person spoke of the thread as it then stood: a fact may be in a reply alone."""
    until = stored.confirmed_at
    return [
        row for row in thread if row.status == Status.ROUTED or not until or row.stored_at <= until
    ]


def _example(spec: DeskSpec, stored: StoredTicket, thread: list[StoredMessage]) -> Example | None:
    """A fact or value that the desk no longer has is left unlabelled, and not taught as unknown."""
    facts = {
        name: value
        for name, value in stored.ticket.case.reading.facts.items()
        if name in spec.facts and value in spec.facts[name].domain
    }
    text = "\n\n".join(row.message.text for row in thread).strip()[:_MOST_CHARACTERS]
    return Example(text, facts, f"ticket {stored.pk}") if text and spec.main_fact in facts else None
