"""Reading text, rows, files, folders and pipes as one stream of messages."""

import enum
import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, cause_of, describe_unknown
from firstread.intake import mail
from firstread.intake.column_notes import noting_columns
from firstread.intake.customers.table import CUSTOMER_COLUMNS
from firstread.intake.mail.mbox import split_mbox
from firstread.intake.mail.mime import looks_like_mail
from firstread.intake.mail.outlook import msg_to_mime
from firstread.intake.prepare import prepare
from firstread.intake.redaction import mask_key
from firstread.intake.rows import TICKET_COLUMNS, message_of, ticket_columns
from firstread.masking import mask
from firstread.message import Failure, Flag, Message, address_digest
from firstread.tables.columns import Columns
from firstread.tables.dates import Dates
from firstread.tables.delimited import has_header
from firstread.tables.json_rows import RowMaker, is_json_line, row_maker
from firstread.tables.rows import Row
from firstread.tables.table import (
    TABLE_SUFFIXES,
    WORKBOOK_MAGIC,
    Table,
    TableOptions,
    is_json,
    piped_rows,
)
from firstread.util.encoding import encoding_note, open_text
from firstread.util.progress import QUIET, Progress

_STDIN = "stdin"
_MOST_CLOCK_SKEW = timedelta(days=2)
_PIPE_BYTES = 8 * 2**20
_HEAD_BYTES = 2**15
_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".log", ".vtt")
_JSON_LINE_END = re.compile(r"[\[\]{},][ \t]*$", re.MULTILINE)
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")

Item = Message | Failure
# A str is a ticket's text and a mapping is its row. A Path is a file or folder of tickets.
Input = str | Mapping[str, object] | PathLike[str] | BinaryIO


class _Kind(enum.Enum):
    TABLE = enum.auto()
    MAIL = enum.auto()
    MBOX = enum.auto()
    OUTLOOK = enum.auto()
    TEXT = enum.auto()


_KINDS = {
    **dict.fromkeys(TABLE_SUFFIXES, _Kind.TABLE),
    ".eml": _Kind.MAIL,
    ".mbox": _Kind.MBOX,
    ".msg": _Kind.OUTLOOK,
}
KNOWN_SUFFIXES = (*_KINDS, *_TEXT_SUFFIXES[1:])


@dataclass(frozen=True)
class Intake:
    """Turns inputs into messages. An input that cannot be used becomes a `Failure`."""

    spec: DeskSpec
    now: datetime
    """When a message with no time of its own arrived."""
    options: TableOptions = field(default_factory=TableOptions)
    is_history: bool = False
    """A row of the past needs its time, and may have its facts in place of its text."""
    progress: Progress = QUIET
    """Told which columns each table was read by, and of an encoding that is not UTF-8."""

    def __post_init__(self) -> None:
        """Refuse a mapping to an unknown column at once, since it would fail every row."""
        known = dict.fromkeys([*ticket_columns(self.spec, {}).synonyms, *CUSTOMER_COLUMNS, "label"])
        if mistaken := [name for name in self.options.renames if name not in known]:
            raise InputError(describe_unknown("column", mistaken[0], known))

    def check_columns(self, names: Iterable[str]) -> None:
        """Raise InputError for a name that is no column, such as a misspelt keyword argument."""
        for name in names:
            if name != "reading" and not self._columns.find([name]):
                raise InputError(describe_unknown("field", name, self._columns.synonyms))

    def from_any(
        self, tickets: Input | Iterable[Input], *, by_line: bool = False
    ) -> Iterator[Item]:
        """Read one input or several, each of any kind."""
        if isinstance(tickets, str | Mapping | PathLike | io.IOBase):
            tickets = [tickets]
        for number, ticket in enumerate(tickets, 1):
            if isinstance(ticket, PathLike):
                yield from self.from_path(Path(ticket))
            elif isinstance(ticket, io.IOBase):
                yield from self.from_pipe(cast(BinaryIO, ticket), by_line=by_line)
            else:
                yield self.from_fields(ticket, f"ticket:{number}")

    def from_fields(self, fields: object, name: str) -> Item:
        """Read one ticket, given as its text or as a mapping of columns."""
        row = self._make_row("", {"body": fields} if isinstance(fields, str) else fields)
        return self._from_row(row, name, name, self._dates)

    def from_path(self, path: Path) -> Iterator[Item]:
        """Read a file, or every file under a folder."""
        if not path.is_dir():
            yield from self._from_file(path, path.name)
            return
        for file in _files_under(path):
            yield from self._from_file(file, file.relative_to(path).as_posix())

    def from_pipe(self, pipe: BinaryIO, *, by_line: bool = False) -> Iterator[Item]:
        """Read a stream like a file, except that JSONL may be of any length.

        With `by_line`, each line is a ticket at once: an object, a row under a header, or text.
        """
        if isinstance(pipe, io.TextIOBase):
            raise InputError("open the file in binary mode, or pass its Path")
        data = b"" if by_line else pipe.read(_PIPE_BYTES)
        if is_long := len(data) == _PIPE_BYTES:
            data += pipe.readline(limits.MESSAGE_BYTES)
        if by_line or (is_long and is_json_line(data.lstrip().split(b"\n", 1)[0])):
            rows = piped_rows(data, pipe, self._columns, self.options, by_line=by_line)
            for row in self._noting(rows, _STDIN, live=by_line):
                name = f"{_STDIN}:{row.place}" if row.place else _STDIN
                yield self._from_row(row, name, name, self._dates)
            return
        if is_long:
            data += pipe.read(limits.DOCUMENT_BYTES)
        if len(data) > limits.DOCUMENT_BYTES:
            cause = f"past the limit of {limits.DOCUMENT_BYTES:,} bytes; pass a file, or JSONL"
            yield Failure(_STDIN, _STDIN, cause)
        elif data.strip():
            yield from self._from_source(data, _STDIN, _STDIN)

    def from_mail(self, data: bytes, name: str, origin: str) -> Item:
        """Read one mail. `name` becomes its id, and `origin` says where it came from."""
        try:
            found = mail.read_mail(data, self.spec.mail_domains)
            arrival = self._arrival(found)
            message = Message(
                id=name,
                origin=origin,
                received=arrival or self.now,
                has_own_time=bool(arrival),
                subject=found.subject,
                body=found.body,
                full_body=found.full_body,
                sender=found.sender,
                channel="email",
                attachments=found.attachments,
                flags=(Flag.DMARC_FAILED,) if found.dmarc_failed else (),
                robot=found.robot,
                sent=found.sent,
                # With no time in it, next week's mail may be this one byte for byte.
                source=hashlib.sha256(
                    data if found.received else data + name.encode(errors="replace")
                ).hexdigest(),
                message_id=found.message_id,
                references=found.references,
                recipients=tuple(map(address_digest, found.recipients)),
            )
            return prepare(message)
        except InputError as error:
            return _failure(name, origin, error)

    def _from_file(self, path: Path, name: str) -> Iterator[Item]:
        if path.is_fifo() or path.is_char_device():
            with path.open("rb") as pipe:
                yield from self.from_pipe(pipe)
        else:
            yield from self._from_source(path, name, str(path))

    def _from_source(self, source: Path | bytes, name: str, origin: str) -> Iterator[Item]:
        try:
            with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
                path = source if isinstance(source, Path) else None
                kind = _kind_of(
                    path, stream.read(_HEAD_BYTES), self._columns, self.options.encoding
                )
                stream.seek(0)
                if kind is _Kind.TABLE:
                    table = Table(source, self._columns, self.options)
                    dates = table.dates(self.spec.zone)
                    file = hashlib.file_digest(stream, "sha256").hexdigest()[:32]
                    for row in self._noting(table.noted(name, self.progress), name):
                        at = f":{row.place}"
                        yield self._from_row(row, name + at, origin + at, dates, file + at)
                elif kind is _Kind.MBOX:
                    for number, data in enumerate(split_mbox(stream), 1):
                        yield self.from_mail(data, f"{name}:{number}", f"{origin}:{number}")
                else:
                    yield self._from_one(kind, stream, name, origin)
        except (InputError, OSError) as error:
            yield _failure(name, origin, error)

    def _from_one(self, kind: _Kind, stream: BinaryIO, name: str, origin: str) -> Item:
        if (size := stream.seek(0, io.SEEK_END)) > limits.MESSAGE_BYTES:
            raise InputError(f"it has {size:,} bytes; the limit is {limits.MESSAGE_BYTES:,}")
        stream.seek(0)
        if kind is _Kind.TEXT:
            text = open_text(stream, self.options.encoding)
            row = Row("", {"body": text.read()})
            if not self.options.encoding and (note := encoding_note(name, text.encoding)):
                self.progress.note(note)
            # Two files may hold the same few words, so a text file is known by its path.
            file = None if origin == _STDIN else str(Path(origin).resolve())
            return self._from_row(row, name, origin, self._dates, file)
        data = stream.read()
        return self.from_mail(msg_to_mime(data) if kind is _Kind.OUTLOOK else data, name, origin)

    def _from_row(
        self, row: Row, name: str, origin: str, dates: Dates, source: str | None = None
    ) -> Item:
        try:
            name = row.key("id") or name
            needs_text = not (self.is_history and row.name(self.spec.main_fact))
            message = message_of(
                self.spec,
                row,
                id=name,
                origin=origin,
                dates=dates,
                now=self.now,
                needs_text=needs_text,
            )
            return prepare(replace(message, source=source))
        except InputError as error:
            return _failure(name, origin, error)

    def _noting(self, rows: Iterable[Row], name: str, *, live: bool = False) -> Iterator[Row]:
        shown = (*TICKET_COLUMNS, self.spec.main_fact) if self.is_history else TICKET_COLUMNS
        return noting_columns(rows, name, shown, self.progress, live=live)

    def _arrival(self, found: mail.Mail) -> datetime | None:
        """Return when a mail arrived, or None if it has no time or only one far in the future."""
        is_senders = found.received == found.sent
        if not found.received or (is_senders and found.received > self.now + _MOST_CLOCK_SKEW):
            return None
        return found.received

    @cached_property
    def _columns(self) -> Columns:
        columns = ticket_columns(self.spec, self.options.renames, self.options.found_in_records)
        return replace(columns, required=("received",)) if self.is_history else columns

    @cached_property
    def _make_row(self) -> RowMaker:
        return row_maker(self._columns)

    @cached_property
    def _dates(self) -> Dates:
        return Dates(self.spec.zone, self.options.date_order)


def _failure(name: str, origin: str, error: Exception) -> Failure:
    """Return a failure with its cause masked, since that may quote a card number from a cell."""
    return Failure(mask_key(name), origin, mask(cause_of(error)))


def _files_under(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """Yield files in name order, without hidden ones or a Maildir's indexes and tmp folder."""
    seen = set() if seen is None else seen
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # Opening it fails too, and that failure is reported like any file's.
        return
    if _is_maildir(folder):
        # A Maildir's own folders are hidden ones, such as .Sent and .Trash, and stay out.
        entries = [folder / "cur", folder / "new"]
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_FILES:
            continue
        if entry.is_dir():
            yield from _files_under(entry, seen)
        elif entry.is_file() or not entry.exists():
            yield entry


def _kind_of(path: Path | None, head: bytes, columns: Columns, encoding: str | None) -> _Kind:
    """Return a file's kind, by its suffix where that is reliable, and else by how it starts."""
    suffix = path.suffix.lower() if path else ""
    if suffix in _KINDS and (suffix != ".msg" or head.startswith(WORKBOOK_MAGIC[1])):
        return _KINDS[suffix]
    if head.startswith(b"From ") and looks_like_mail(head.partition(b"\n")[2]):
        return _Kind.MBOX
    if looks_like_mail(head) or (path and _is_maildir(path.parent.parent)):
        return _Kind.MAIL
    if suffix not in _TEXT_SUFFIXES:
        raise InputError(
            f"firstread does not read {suffix} files; it reads {', '.join(KNOWN_SUFFIXES)}"
        )
    if head.startswith(WORKBOOK_MAGIC):
        return _Kind.TABLE
    opening = open_text(io.BytesIO(head), encoding).read()
    # A ticket may open with a pasted error, as in `{"code": 5} is all it says`.
    ends_like_json = len(head) == _HEAD_BYTES or _JSON_LINE_END.search(opening)
    is_table = (is_json(opening) and ends_like_json) or has_header(opening, columns)
    return _Kind.TABLE if is_table else _Kind.TEXT


def _is_maildir(folder: Path) -> bool:
    return (folder / "cur").is_dir() and (folder / "new").is_dir()
