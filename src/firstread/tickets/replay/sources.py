"""Past tickets from a ledger, or from a run of `route`."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import get_args

from firstread.desk.fields import Vocabulary
from firstread.errors import InputError
from firstread.tables.columns import Columns
from firstread.tables.json_rows import json_rows
from firstread.tables.rows import Row
from firstread.tickets.replay.decided import DecidedTicket, decided_ticket
from firstread.tickets.routing import Routing, Status
from firstread.util.encoding import open_text
from firstread.util.progress import Progress

# A file with this many bad lines before a good one is no ledger.
_FIRST_LINES = 20
_OPENING_CHARACTERS = 10_000
_STATUSES = Vocabulary("status", get_args(Status), blank="routed")


def is_ledger(path: Path) -> bool:
    """Whether it starts with routed lines. A helpdesk's export may have a queue and status too."""
    if not path.is_file():
        return False
    try:
        first = [row.cells for row in islice(_rows(path), _FIRST_LINES)]
    except InputError:
        return False
    return any("desk_version" in line or {"reading", "queue"} <= line.keys() for line in first)


def in_ledger(path: Path, zone: tzinfo, progress: Progress) -> Iterator[DecidedTicket]:
    """Replies, held mail and the like are no tickets of their own, and are passed over."""
    if path.stat().st_size and not is_ledger(path):
        raise InputError(
            f"{path} is not a ledger, which has the lines of `route --format jsonl` or `export`;"
            " a file of plain tickets goes without --ledger"
        )
    for row in _rows(path):
        try:
            row.check()
            if _STATUSES.parse(row.cells.get("status")) == "routed":
                yield decided_ticket(row.cells, zone)
        except InputError as error:
            progress.skipped(f"{path}:{row.place}: {error}")


def in_run(
    routings: Iterable[Routing], zone: tzinfo, progress: Progress
) -> Iterator[DecidedTicket]:
    for routing in routings:
        if routing.status == "failed":
            progress.skipped(routing.reason or routing.id)
        elif routing.status == "routed":
            yield decided_ticket(routing.to_dict(), zone)


def _rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as stream:
        text = open_text(stream)
        has_objects = '{"' in "".join(text.read(_OPENING_CHARACTERS).split())
        text.seek(0)
        if has_objects:
            yield from json_rows(text, Columns({}, required=("id", "status")), verbatim=True)
