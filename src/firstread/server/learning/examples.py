"""Training examples from what people confirmed. They are read from the store each time."""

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
from firstread.server.tickets.models import StoredMessage, StoredTicket, TicketEvent
from firstread.tickets.events import ColleagueWrote

Status = StoredMessage.Status

# The newest, which bounds a training's time and memory.
_MAX_TICKETS = 20_000
_MAX_MESSAGES = 5_000
_MAX_CHARACTERS = 20_000
_SHARE_OF_RETENTION = 0.75


@dataclass(frozen=True)
class Confirmations:
    """Confirmed tickets as examples, and the numbers of the messages behind each."""

    tickets: list[Confirmed]
    """Oldest first."""
    messages_of: dict[int, list[int]]


def individually_confirmed() -> QuerySet[StoredTicket]:
    """Return the tickets that a person confirmed one at a time, and not in bulk."""
    singles = StoredTicket.objects.filter(confirmed_how=StoredTicket.How.SINGLE)
    if oldest := _cutoff():
        singles = singles.filter(confirmed_at__gte=oldest)
    return singles.exclude(state=StoredTicket.State.SPAM)


def labelled_messages() -> QuerySet[StoredMessage]:
    """Return the newest messages that a person restored or marked as spam."""
    labelled = StoredMessage.objects.filter(verdict__gt="").exclude(data="")
    if oldest := _cutoff():
        labelled = labelled.filter(received__gte=oldest)
    return labelled.order_by("-pk")[:_MAX_MESSAGES]


def _cutoff() -> datetime | None:
    """Return the age limit for examples. A model is deleted when its first example expires."""
    period = retention_period()
    return timezone.now() - period * _SHARE_OF_RETENTION if period else None


def confirmations(spec: DeskSpec, most: int = _MAX_TICKETS) -> Confirmations:
    """Return the `most` recently confirmed tickets as examples."""
    newest = individually_confirmed().order_by("-confirmed_at", "-pk").values_list("pk", flat=True)
    numbers = list(newest[:most])[::-1]
    found = Confirmations([], {})
    for chunk in in_chunks(numbers):
        tickets = individually_confirmed().only("snapshot", "confirmed_at").in_bulk(chunk)
        threads = _threads(chunk)
        for stored in filter(None, map(tickets.get, chunk)):
            thread = _as_confirmed(stored, threads[stored.pk])
            if example := _example(spec, stored, thread):
                found.tickets.append(Confirmed(stored.pk, example))
                found.messages_of[stored.pk] = [row.pk for row in thread]
    return found


def _threads(numbers: Sequence[int]) -> dict[int | None, list[StoredMessage]]:
    threads = defaultdict(list)
    by_colleagues = TicketEvent.objects.filter(ticket__in=numbers, kind=ColleagueWrote.kind)
    not_theirs = set(by_colleagues.values_list("message_id", flat=True))
    for row in StoredMessage.objects.filter(ticket__in=numbers).order_by("received", "pk"):
        if row.data and row.status in (Status.ROUTED, Status.REPLY) and row.pk not in not_theirs:
            threads[row.ticket_id].append(row)
    return threads


def _as_confirmed(stored: StoredTicket, thread: list[StoredMessage]) -> list[StoredMessage]:
    """Return the messages that the person had seen, since a fact may be in a reply alone."""
    until = stored.confirmed_at
    return [
        row for row in thread if row.status == Status.ROUTED or not until or row.stored_at <= until
    ]


def _example(spec: DeskSpec, stored: StoredTicket, thread: list[StoredMessage]) -> Example | None:
    """Return a thread as an example, without any fact or value that the desk no longer has."""
    facts = {
        name: value
        for name, value in stored.ticket.case.reading.facts.items()
        if name in spec.facts and value in spec.facts[name].domain
    }
    text = "\n\n".join(row.message.text for row in thread).strip()[:_MAX_CHARACTERS]
    return Example(text, facts, f"ticket {stored.pk}") if text and spec.main_fact in facts else None
