"""Reading again the messages that came too early: before their language's reader, or the desk."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import OperationalError
from django.utils import timezone

from firstread.pipeline import Pipeline, Read
from firstread.readers.local.reader import LocalReader
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.tickets.events import adds_to_thread, append
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.repeats import count_for, recount, repeats_on
from firstread.server.tickets.routing import pipeline_of
from firstread.server.tickets.signals import tickets_changed
from firstread.tickets.events import SYSTEM, ReadAgain
from firstread.tickets.repeats import RepeatCount
from firstread.tickets.replies import counts_for_reply
from firstread.tickets.ticket import Case
from firstread.util.text import normalize_name

# Few, since on PostgreSQL the worker routes nothing new meanwhile.
_BATCH = 64
_log = logging.getLogger(__name__)


def read_again() -> None:
    """Read the oldest tickets that await the reader if it is ready, and otherwise prepare it."""
    waiting = StoredTicket.objects.filter(awaits_reader=True).order_by("received")
    if not (numbers := list(waiting.values_list("pk", flat=True)[:_BATCH])):
        return
    if not _is_ready(served := live.follow()):
        return
    pipeline = replace(pipeline_of(served), gate=lambda message, is_known: None)
    for number in numbers:
        if not (seen := waiting.filter(pk=number).first()):
            continue
        # A person, a reply or another worker may come first.
        unchanged = waiting.filter(pk=number, revision=seen.revision)
        try:
            if (cases := _read(pipeline, seen, seen.ticket.awaiting_reader)) is None:
                continue
            with write_transaction():
                if (stored := unchanged.first()) and live.is_active(served):
                    _decide(served, stored, cases)
                    unchanged.update(awaits_reader=False)
        except OperationalError:
            raise
        except Exception:
            # It stays with a person, so that it does not hold up the tickets behind it.
            _log.exception("Ticket %s could not be read again.", number)
            with write_transaction():
                unchanged.update(awaits_reader=False)


def unhandled_before(version: str) -> list[int]:
    """Return the open tickets that another version of the desk decided, and nobody has handled."""
    others = StoredTicket.objects.filter(state=StoredTicket.State.OPEN).exclude(
        desk_version=version
    )
    return [
        each.pk for each in others.order_by("pk").iterator() if not each.ticket.has_been_handled
    ]


def read_afresh(number: int) -> None:
    """Have the active desk read and decide a whole ticket, unless it has been handled."""
    served = live.follow()
    pipeline = replace(pipeline_of(served), gate=lambda message, is_known: None)
    while seen := StoredTicket.objects.filter(pk=number).first():
        if seen.ticket.has_been_handled or not (cases := _read(pipeline, seen, (0,))):
            return
        with write_transaction():
            if stored := StoredTicket.objects.filter(pk=number, revision=seen.revision).first():
                _decide(served, stored, cases)
                return


def _is_ready(served: Served) -> bool:
    if served.reader.name not in ("local", "cascade"):
        return False
    local = served.readers.local
    if not isinstance(local, LocalReader):
        return False
    return not local.multilingual or bool(local.multilingual.ready())


def _read(
    pipeline: Pipeline, stored: StoredTicket, awaiting: Sequence[int]
) -> dict[int, Case] | None:
    """Return each message that has to be read again by its place, or None if it is too early."""
    thread = [row.message_id for row in stored.events.order_by("pk") if adds_to_thread(row)]
    rows, cases = stored.messages.in_bulk(), {}
    for place, number in enumerate(thread):
        if number in rows and (place in awaiting or 0 in awaiting):
            (read,) = pipeline.read([rows[number].message])
            if not (isinstance(read, Read) and read.reading):
                continue
            if read.reading.is_too_early:
                return None
            cases[place] = Case.of(read.message, read.reading)
    return cases


def _decide(served: Served, stored: StoredTicket, cases: Mapping[int, Case]) -> None:
    old_device = stored.device
    for place, case in cases.items():
        event = ReadAgain(SYSTEM, timezone.now(), place, case, _counts(served, stored, place, case))
        append(stored, event, served.rulebook)
    recount(dict.fromkeys([old_device, stored.device], stored.received), [stored.pk])
    tickets_changed.send(StoredTicket, tickets=[stored])


def _counts(
    served: Served, stored: StoredTicket, place: int, case: Case
) -> tuple[RepeatCount, ...]:
    if not place:
        return (count_for(served.spec, case, stored.pk),)
    devices, at = [stored.device, normalize_name(case.certain_serial or "")], stored.received
    repeats = repeats_on(served.spec, devices, at, at, before=stored.pk)
    return counts_for_reply(served.spec, stored.ticket, case, repeats)
