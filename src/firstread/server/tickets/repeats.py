"""Repeat counts from the store, and keeping them right as earlier tickets change."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.message import Failure, Message
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.events import append
from firstread.server.tickets.models import StoredTicket
from firstread.tables.table import TableOptions
from firstread.tickets.events import SYSTEM, Recounted
from firstread.tickets.history import read_history
from firstread.tickets.repeats import Occurrence, RepeatCount, Repeats, window_start
from firstread.tickets.run_store import NoThreads
from firstread.tickets.ticket import Case, State
from firstread.util.text import normalize_name

# A history's time for a ticket may be only its day, or the day on which it was closed.
_TWIN_REACH = timedelta(days=31)
_log = logging.getLogger(__name__)


def repeats_on(
    spec: DeskSpec,
    devices: Collection[str],
    first: datetime,
    last: datetime,
    before: int | None = None,
) -> Repeats:
    """Return all that a ticket on these devices, arriving between these times, could repeat.

    Of the tickets that arrived at `last` itself, only those numbered below `before` count.
    """
    devices = set(devices) - {""}
    repeats, themes = Repeats(spec), {format_value(value): value for value in spec.main.domain}
    span = window_start(spec, first) - _TWIN_REACH, last + _TWIN_REACH
    rows: list[Any] = list(
        StoredTicket.objects.filter(device__in=devices, received__range=span)
        .order_by("received", "pk")
        .values_list(
            *("pk", "state", "device", "theme", "received", "ref"),
            *("counts_as_repeat", "was_corrected", "incident_id"),
            named=True,
        )
    )
    # A ticket that is also in the history counts once: as the history has it, until a person
    # says otherwise.
    overruled = {
        (row.device, row.ref)
        for row in rows
        if row.was_corrected or row.incident_id or row.state == State.SPAM
    }
    in_the_folder: Counter[object] = Counter()
    tables = _folder_history()
    for device in devices:
        for past in tables.get(device, ()):
            if (device, past.id) not in overruled:
                repeats.add_history(*past)
                in_the_folder[
                    device, format_value(past.theme), past.received.timestamp()
                ] += not past.id
    for row in sorted(rows, key=lambda row: row.state != State.HISTORY):
        if not row.counts_as_repeat:
            continue
        prior = row.device, themes.get(row.theme, row.theme), row.received, row.ref or None
        if row.state != State.HISTORY:
            if before is None or (row.received, row.pk) < (last, before):
                repeats.add(*prior)
        elif (
            not row.ref and in_the_folder[same := (row.device, row.theme, row.received.timestamp())]
        ):
            in_the_folder[same] -= 1
        elif (row.device, row.ref) not in overruled:
            repeats.add_history(*prior)
    return repeats


def store_for_trial(spec: DeskSpec, message: Message) -> NoThreads:
    """Return a store for routing a matched message as a new ticket, without keeping it."""
    device = normalize_name(message.record.serial or "")
    return NoThreads(repeats_on(spec, [device], message.received, message.received))


def count_for(spec: DeskSpec, case: Case, number: int) -> RepeatCount:
    """Count the tickets that came before a stored one, as if it were this case."""
    serial, received = case.certain_serial, case.received
    repeats = repeats_on(spec, [normalize_name(serial or "")], received, received, before=number)
    return repeats.count(serial, case.theme(spec), received, case.id)


def earliest_by_device(tickets: Iterable[StoredTicket]) -> dict[str, datetime]:
    earliest: dict[str, datetime] = {}
    for stored in tickets:
        earliest[stored.device] = min(stored.received, earliest.get(stored.device, stored.received))
    return earliest


def recount(since: Mapping[str, datetime], already_right: Collection[int] = ()) -> set[int]:
    """Count again each device's tickets from a time on, and return the numbers that changed.

    Only tickets that wait for a person move, and each by the rules that it came under.
    """
    if not (devices := since.keys() - {""}):
        return set()
    later = StoredTicket.objects.filter(
        device__in=devices, received__gte=min(since[device] for device in devices)
    ).values_list("pk", "state", "incident_id", "confirmed_how", "device", "received")
    # The state is tested here, or SQLite may scan every open ticket in place of these devices.
    waiting = [
        number
        for number, state, incident, how, device, received in later.order_by("received", "pk")
        if state == State.OPEN and not incident and not how
        if number not in already_right and received >= since[device]
    ]
    changed = set()
    for number in waiting:
        stored = StoredTicket.objects.get(pk=number)
        ticket = stored.ticket
        repeats = count_for(rulebook_of(stored.desk_version).spec, ticket.case, number)
        was, now = ([prior.id for prior in each.priors] for each in (ticket, repeats))
        if (ticket.repeat_count, was) != (repeats.count, now):
            append(stored, Recounted(SYSTEM, timezone.now(), repeats))
            changed.add(number)
    return changed


def _folder_history() -> Mapping[str, Sequence[Occurrence]]:
    """Return the rows of the history tables in the desk's folder, by folded serial."""
    folder = live.current.folder
    found = [(path, path.stat()) for path in folder.tables("history")]
    stamps = tuple((path, status.st_size, status.st_mtime_ns) for path, status in found)
    return _read_history(folder.spec.version, stamps) if stamps else {}


@lru_cache(maxsize=1)
def _read_history(
    version: str, stamps: tuple[tuple[Path, int, int], ...]
) -> Mapping[str, Sequence[Occurrence]]:
    spec, by_device = rulebook_of(version).spec, defaultdict(list)
    for path, _, _ in stamps:
        try:
            for past in read_history(spec, path, TableOptions(date_order=spec.date_order)):
                if isinstance(past, Failure):
                    _log.warning("%s", past)
                else:
                    by_device[normalize_name(past.serial)].append(past)
        except InputError as error:
            # Mail must go on being routed, even with too low a count.
            _log.error("Repeats are counted without this table. %s", error)
    return dict(by_device)
