"""A helpdesk's past as a table, with the agents' group as each ticket's queue."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from defusedcsv import csv

from firstread.connectors.base import RemoteTicket
from firstread.connectors.settings import HelpdeskSettings
from firstread.errors import InputError
from firstread.intake.prepare import prepare
from firstread.masking import mask
from firstread.message import Message
from firstread.server.sync.history import HelpdeskHistory
from firstread.util.files import atomic_write

_COLUMNS = (
    *("id", "subject", "body", "from", "received", "queue", "helpdesk_group"),
    *("outcome_exchanges", "outcome_hours_to_resolve", "outcome_answer"),
)
_Line = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ExportCounts:
    rows: int
    without_a_queue: int


def write_history(past: HelpdeskHistory, path: Path) -> ExportCounts:
    """Write the table. Rows gather in FILE.partial, so a run that was cut off can be resumed."""
    if path.suffix.lower() not in (".jsonl", ".csv"):
        raise InputError("--to takes a .jsonl or a .csv file")
    if path.exists():
        raise InputError(f"{path} already exists; name a new file")
    spool = path.with_name(f"{path.name}.partial")
    spool.touch(0o600)
    _gather(past, spool)
    mapped = cast(HelpdeskSettings, past.configured.settings).queues
    counts = {True: 0, False: 0}

    def labelled() -> Iterator[_Line]:
        for row in (line for line in _lines(spool) if "id" in line):
            queue = _queue_of(row["helpdesk_group"], mapped)
            counts[bool(queue)] += 1
            if queue:
                yield row | {"queue": queue}

    _write_table(path, labelled())
    spool.unlink()
    return ExportCounts(counts[True], counts[False])


def _gather(past: HelpdeskHistory, spool: Path) -> None:
    """Append masked rows and cursors to the spool, going on from what it holds."""
    name, cursor, done = past.configured.name, None, set()
    for line in _lines(spool):
        if line.get("connector", name) != name:
            raise InputError(f"{spool} is an unfinished import from {line['connector']}")
        cursor = line.get("cursor", cursor)
        done.add(line.get("remote_id"))
    past.progress.start("Fetching")
    with spool.open("a", encoding="ascii", buffering=1) as out:
        # On a line of its own, since the last run may have died in the middle of one.
        print("\n" + json.dumps({"connector": name}), file=out)
        for page in past.pages(cursor):
            for remote_id in page.items:
                if remote_id not in done and (remote := past.fetch(remote_id)):
                    done.add(remote_id)
                    print(json.dumps(_row(past, remote) | {"remote_id": remote_id}), file=out)
            print(json.dumps({"cursor": page.cursor}), file=out)


def _row(past: HelpdeskHistory, remote: RemoteTicket) -> _Line:
    now = datetime.now(UTC)
    row = past.row_of(remote, now)
    ref = str(row["id"])
    try:
        said = prepare(Message(ref, ref, now, str(row["subject"]), str(row["body"])))
    except InputError as error:
        past.progress.skipped(f"{ref}: {error}")
        return {}
    if not said.text:
        return {}
    sender = remote.requester or ""
    # Their names are not masked, and the table has no use for them.
    del row["attachments"]
    return row | {
        "subject": said.subject,
        "body": said.body,
        "from": sender if "@" in sender else mask(sender),
        "helpdesk_group": remote.group,
        "outcome_answer": mask(str(row.get("outcome_answer", ""))) or None,
    }


def _queue_of(group: str | None, mapped: dict[str, str]) -> str | None:
    """Return the queue for a group. With a mapping, it must stand for exactly one."""
    if not mapped:
        return group
    queues = [queue for queue, theirs in mapped.items() if theirs == group]
    return queues[0] if len(queues) == 1 else None


def _lines(spool: Path) -> Iterator[_Line]:
    with spool.open(encoding="ascii", errors="replace") as lines:
        for line in lines:
            try:
                if isinstance(found := json.loads(line), dict):
                    yield found
            except ValueError:
                continue


def _write_table(path: Path, rows: Iterable[_Line]) -> None:
    with atomic_write(path) as raw:
        Path(raw.name).chmod(0o600)
        out = io.TextIOWrapper(raw, "utf-8", "replace", newline="")
        table = csv.writer(out) if path.suffix.lower() == ".csv" else None
        if table:
            table.writerow(_COLUMNS)
        for row in rows:
            cells = {column: row.get(column) for column in _COLUMNS}
            if table:
                table.writerow(cells.values())
            else:
                print(json.dumps(cells, ensure_ascii=False), file=out)
        out.detach()
