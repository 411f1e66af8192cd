"""The columns of a table of tickets, and turning one of its rows into a message."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from email.utils import parseaddr

from firstread import limits
from firstread.desk.examples import fact_columns
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, describe_unknown, format_value
from firstread.intake.mail import robot_in_row
from firstread.intake.mail.headers import address_in
from firstread.message import Attachment, Message, Record
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.dates import Dates
from firstread.tables.helpdesks import logged_file_name
from firstread.tables.rows import Row
from firstread.util.addresses import normalize_address
from firstread.util.text import normalize_name

RECORD_COLUMNS = ("customer_id", "plan", "device_family", "serial")
TICKET_COLUMNS = (
    "id",
    "subject",
    "body",
    "from",
    "received",
    "time",
    "channel",
    *RECORD_COLUMNS,
    "message_id",
    "parent_id",
    "attachments",
)
_NOTHING = ("", "-", "0", "no", "none", "null", "n/a", "nan", "false", "[]")
# What an export writes where it only counts a ticket's files.
_COUNT = re.compile(r"(?i)\d{1,4}([.,]0+)?( [^\W\d]+(\(s\))?)?|yes|y|true|oui|non|ja|nein")
_GOLD_FIELDS = ("queue", "priority", "sla_hours", "flags", "repeat_count")


def ticket_columns(
    spec: DeskSpec, renames: Mapping[str, str], mapped_elsewhere: Collection[str] = ()
) -> Columns:
    """Return the columns that a table of tickets may have, labels included.

    A renamed column must be in the header, unless its heading is in `mapped_elsewhere`.
    """
    labels: dict[str, Sequence[str]] = {
        **fact_columns(spec),
        **{f"gold_{name}": (f"gold reading {name}",) for name in spec.facts},
        f"gold_{spec.main_fact}": (f"gold reading {spec.main_fact}", "gold label"),
        **{f"gold_{name}": () for name in _GOLD_FIELDS},
        **{f"gold_{rule.id}": () for rule in spec.flag_rules if rule.scored},
        **with_synonyms("confidence", "queue"),
    }
    # A misspelt heading would quietly give every row the default plan, or the time of the run.
    mapped = [c for c in renames if c in TICKET_COLUMNS and renames[c] not in mapped_elsewhere]
    return Columns(
        with_synonyms(*TICKET_COLUMNS) | labels,
        ("body",),
        renames,
        required_in_header=mapped,
        labels={normalize_name(format_value(theme)) for theme in spec.main.values},
    )


def record_of(spec: DeskSpec, row: Row) -> Record:
    """Return a row's record. Raises InputError for a plan or family that the desk lacks."""
    plan, family = _known_value(spec, row, "plan"), _known_value(spec, row, "device_family")
    return Record(row.key("customer_id"), plan, (family,) if family else (), row.key("serial"))


def default_record(spec: DeskSpec, fields: Mapping[str, object]) -> Record:
    """Return the record for tickets that have none, from the operator's `fields`."""
    if mistaken := [name for name in fields if name not in RECORD_COLUMNS]:
        raise InputError(describe_unknown("column", mistaken[0], RECORD_COLUMNS))
    return record_of(spec, Row("", fields))


def message_of(
    spec: DeskSpec,
    row: Row,
    *,
    id: str,
    origin: str,
    dates: Dates,
    now: datetime,
    needs_text: bool = True,
) -> Message:
    """Return a row's message, not yet masked. It is dated `now` if the row has no time."""
    row.check()
    subject, body, sender = row.text("subject"), row.text("body"), address_of(row.name("from"))
    attachments = tuple(Attachment(name, name) for name in _file_names(row))
    if needs_text and not (subject or body or attachments):
        if "body" in row.cells:
            raise InputError("there is no text: the body is empty")
        if "subject" in row.cells:
            raise InputError("there is no text: the subject is empty")
        raise InputError("there is no body; if it has another name, use --map body=KEY")
    references = [
        each.strip("<>") for each in reversed(_listed_names(row.cells.get("parent_id"), ", "))
    ]
    received = dates.parse(row.cells.get("received"), row.cells.get("time"))
    return Message(
        id=id,
        origin=origin,
        received=received or now,
        subject=subject,
        body=body,
        sender=sender,
        channel=row.name("channel"),
        record=record_of(spec, _without_idle_columns(spec, row)),
        labels={name: cell for name, cell in row.cells.items() if name not in TICKET_COLUMNS},
        attachments=attachments,
        robot=robot_in_row(subject, body, sender),
        has_own_id=bool(row.key("id")),
        has_own_time=bool(received),
        message_id=(row.name("message_id") or "").strip("<>") or None,
        references=tuple(references),
    )


def _without_idle_columns(spec: DeskSpec, row: Row) -> Row:
    """Drop an export's plan or device where the desk has none to choose from."""
    idle = ["plan"] * (len(spec.plans) == 1) + ["device_family"] * (not spec.devices)
    if row.cells.keys().isdisjoint(idle):
        return row
    return Row(row.place, {name: cell for name, cell in row.cells.items() if name not in idle})


def address_of(written: str | None) -> str | None:
    """Return the address in "Dee <Dee@example.invalid>". Other text, such as a name, is kept."""
    if written and "<" in written:
        written = parseaddr(written[written.rindex("<") :])[1] or written
    elif written and " " in written:
        written = address_in(written) or written
    if written and "@" in written:
        return normalize_address(written).removeprefix("mailto:")
    return written


def _known_value(spec: DeskSpec, row: Row, column: str) -> str | None:
    value = spec.vocabularies[column].parse(row.name(column))
    return None if value is None else format_value(value)


def _file_names(row: Row) -> list[str]:
    """Return the names of a row's attachments. A count of them, or a "yes", names none."""
    cell = row.cells.get("attachments")
    if isinstance(cell, list):
        cell = [(isinstance(each, str) and logged_file_name(each)) or each for each in cell]
    elif isinstance(cell, str) and (name := logged_file_name(cell)):
        cell = [name]
    return [name for name in _listed_names(cell, ";,") if not _COUNT.fullmatch(name)]


def _listed_names(cell: object, separators: str) -> list[str]:
    """Return the names in a JSON list or a delimited cell. "0", "no" and the like give none."""
    if not cell or cell is True:
        return []
    if not isinstance(cell, list):
        cell = re.split(f"[{separators}\n]", format_value(cell))
    names = (
        each.get("name") or each.get("file_name") or each.get("filename") or "unnamed"
        if isinstance(each, dict)
        else each
        for each in cell
    )
    trimmed = (format_value(name).strip()[: limits.FIELD_CHARACTERS] for name in names)
    return [name for name in trimmed if name.lower() not in _NOTHING]
