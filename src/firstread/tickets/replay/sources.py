"""Tickets to replay: from a ledger, from a run of `route`, or read again by another reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.tickets.ledger import LineParser, RecordedTicket, is_ledger, read_rows
from firstread.tickets.routing import Routing
from firstread.util.progress import Progress

_BATCH = 256


def in_ledger(path: Path, spec: DeskSpec, progress: Progress) -> Iterator[RecordedTicket]:
    """Yield the ticket of each routed line, and report each bad line to `progress`."""
    if path.stat().st_size and not is_ledger(path):
        raise InputError(
            f"{path} is not a ledger, which has the lines of `route --format jsonl` or `export`;"
            " a file of plain tickets goes without --ledger"
        )
    parser = LineParser(spec)
    for row, _ in read_rows(path):
        try:
            row.check()
            if parser.status(row.cells) == "routed":
                yield parser.recorded(row.cells)
        except InputError as error:
            progress.skipped(f"{path}:{row.place}: {error}")


def in_run(
    routings: Iterable[Routing], spec: DeskSpec, progress: Progress
) -> Iterator[RecordedTicket]:
    parser = LineParser(spec)
    for routing in routings:
        if routing.status == "failed":
            progress.skipped(routing.reason or routing.id)
        elif routing.status == "routed":
            yield parser.recorded(routing.to_dict())


def read_again(
    tickets: Iterable[RecordedTicket], reader: Reader, progress: Progress
) -> Iterator[RecordedTicket]:
    """Give each ticket a `new_reading`, unless a person corrected it or it has no text."""
    remaining = iter(tickets)
    while batch := list(islice(remaining, _BATCH)):
        readings = iter(reader.read([_message(each) for each in batch if _is_readable(each)]))
        for recorded in batch:
            reading = next(readings) if _is_readable(recorded) else None
            if isinstance(reading, Failure):
                progress.skipped(str(reading))
            else:
                yield replace(recorded, new_reading=reading)


def _is_readable(recorded: RecordedTicket) -> bool:
    return bool(recorded.ticket.case.thread) and not recorded.ticket.was_corrected


def _message(recorded: RecordedTicket) -> Message:
    case = recorded.ticket.case
    return Message(
        case.id,
        case.id,
        case.received,
        body=case.thread,
        channel=case.channel,
        record=case.record,
        labels={**case.reading.facts, "confidence": case.reading.confidence},
    )
