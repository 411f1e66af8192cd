"""What the service trains on: confirmed tickets and unconfirmed ones, read afresh each time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from firstread.desk.examples import Example, relabelled
from firstread.desk.schema import DeskSpec
from firstread.desk.unlabelled import MOST_UNLABELLED
from firstread.readers.local.training.challenger import Confirmed, duplicate_key
from firstread.server.config import retention_period
from firstread.server.db.queries import in_chunks
from firstread.server.desks.lineage import Lineage, spec_of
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


def unconfirmed() -> QuerySet[StoredMessage]:
    """Return the opening messages of the tickets whose reading nobody checked, newest first."""
    rows = StoredMessage.objects.filter(status=Status.ROUTED).exclude(data="")
    if oldest := _cutoff():
        rows = rows.filter(received__gte=oldest)
    return rows.exclude(ticket__confirmed_how=StoredTicket.How.SINGLE).order_by("-pk")


def unlabelled_texts(labelled: Iterable[Example]) -> dict[int, str]:
    """Return unconfirmed tickets' texts by message number, newest first, without copies."""
    seen, texts = {"", *(duplicate_key(each.text) for each in labelled)}, {}
    for row in unconfirmed().only("data")[:MOST_UNLABELLED].iterator():
        if (key := duplicate_key(text := row.message.text[:_MAX_CHARACTERS])) not in seen:
            seen.add(key)
            texts[row.pk] = text
    return texts


def _cutoff() -> datetime | None:
    """Return the age limit for examples. A model is deleted when its first example expires."""
    period = retention_period()
    return timezone.now() - period * _SHARE_OF_RETENTION if period else None


def confirmations(spec: DeskSpec, most: int = _MAX_TICKETS) -> Confirmations:
    """Return the `most` recently confirmed tickets as examples."""
    newest = individually_confirmed().order_by("-confirmed_at", "-pk").values_list("pk", flat=True)
    numbers = list(newest[:most])[::-1]
    found, lineage = Confirmations([], {}), Lineage(spec)
    for chunk in in_chunks(numbers):
        tickets = (
            individually_confirmed().only("snapshot", "confirmed_at", "desk_version").in_bulk(chunk)
        )
        threads = _threads(chunk)
        for stored in filter(None, map(tickets.get, chunk)):
            thread = _as_confirmed(stored, threads[stored.pk])
            if example := _example(spec, lineage, stored, thread):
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


def _example(
    spec: DeskSpec, lineage: Lineage, stored: StoredTicket, thread: list[StoredMessage]
) -> Example | None:
    """Return a thread as an example under today's themes, or None if its theme was removed."""
    facts = lineage.facts(stored.ticket.case.reading.facts)
    text = "\n\n".join(row.message.text for row in thread).strip()[:_MAX_CHARACTERS]
    if not text or spec.main_fact not in facts:
        return None
    example = Example(text, facts, f"ticket {stored.pk}")
    # A split moves a ticket by its phrases, unless the person could already have chosen that theme.
    (moved,) = relabelled(spec, [example])
    had_the_choice = moved.facts[spec.main_fact] in spec_of(stored.desk_version).main.values
    return replace(example if had_the_choice else moved, is_current=True)
