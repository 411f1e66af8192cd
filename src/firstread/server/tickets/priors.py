"""Repeat counts from the store."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from firstread.desk.schema import DeskSpec
from firstread.errors import spell
from firstread.message import Message
from firstread.server.tickets.desk_history import desk_history
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.repeats import Repeats, window_start
from firstread.tickets.threads import SeparateTickets
from firstread.util.text import fold

State = StoredTicket.State
# A history's time for a ticket may be only its day, or the day on which it was closed.
_TWIN_REACH = timedelta(days=31)


def repeats_on(
    spec: DeskSpec, devices: Collection[str], first: datetime, last: datetime
) -> Repeats:
    """Every prior that a ticket on these devices, arriving between these times, could have."""
    return _repeats(spec, set(devices) - {""}, first, last, None)


def priors_alone(spec: DeskSpec, message: Message) -> SeparateTickets:
    """The past of a matched message that is routed as a new ticket, and not stored."""
    device = fold(message.record.serial or "")
    return SeparateTickets(spec, repeats_on(spec, [device], message.received, message.received))


def repeats_before(spec: DeskSpec, device: str, ticket: StoredTicket) -> Repeats:
    return _repeats(spec, {device} - {""}, ticket.received, ticket.received, ticket.pk)


def _repeats(
    spec: DeskSpec, devices: set[str], first: datetime, last: datetime, before: int | None
) -> Repeats:
    """Of the tickets that arrived at `last` itself, only those numbered below `before` count."""
    repeats, themes = Repeats(spec), {spell(value): value for value in spec.main.domain}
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
    tables = desk_history()
    for device in devices:
        for past in tables.get(device, ()):
            if (device, past.id) not in overruled:
                repeats.add_history(*past)
                in_the_folder[device, spell(past.theme), past.received.timestamp()] += not past.id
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
