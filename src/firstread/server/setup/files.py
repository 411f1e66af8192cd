"""The files of an upload: which are taken, and what is inside a zip. All is done in memory."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from firstread.errors import InputError
from firstread.intake.inputs import KNOWN_SUFFIXES, Intake, Item
from firstread.intake.mail.mbox import split_mbox
from firstread.intake.mail.mime import looks_like_mail
from firstread.intake.mail.outlook import msg_to_mime
from firstread.masking import mask
from firstread.message import Failure
from firstread.tables.table import TABLE_SUFFIXES, WORKBOOK_MAGIC
from firstread.util.text import storable

# Below the web server's limit on a request, so that the form's own bytes fit too.
MOST_MEGABYTES = 60
MOST_BYTES = MOST_MEGABYTES * 2**20
MOST_UNPACKED_MEGABYTES = 250
MOST_ZIPPED_FILES = 20_000

_HEAD_BYTES = 2**15
_KINDS = "a mailbox (.mbox, .eml, .msg), a table (.csv, .xlsx, .json), text, or a .zip of those"
_SMALLER = "A few thousand recent tickets are plenty, so export fewer"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class File(NamedTuple):
    path: str
    data: bytes

    @property
    def name(self) -> str:
        """What may be shown and stored."""
        return mask(storable(self.path))[-120:]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    @property
    def is_table(self) -> bool:
        return self.suffix in TABLE_SUFFIXES

    @property
    def is_readable(self) -> bool:
        # The files of a Maildir have any name.
        return self.suffix in ("", *KNOWN_SUFFIXES) or looks_like_mail(self.data[:_HEAD_BYTES])


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"That is too large: the limit is {MOST_MEGABYTES} MB at a time. {_SMALLER}, or zip it."
        )


def check(file: File) -> None:
    """Raise InputError for a file that is plainly of no use. This is quick."""
    if not file.data.strip():
        raise InputError(f"{file.name} is empty.")
    if file.suffix == ".zip":
        _entries(file, _archive(file))
    elif not file.is_readable:
        raise InputError(f"{file.name} is not a kind of file that holds tickets. Upload {_KINDS}.")


def unpacked(files: Sequence[File]) -> Iterator[File]:
    """Yield the files, with the contents of each zip in its place."""
    room = MOST_UNPACKED_MEGABYTES * 2**20
    for file in files:
        if file.suffix != ".zip":
            yield file
            continue
        archive = _archive(file)
        for entry in _entries(file, archive):
            if (room := room - entry.file_size) < 0:
                raise _too_large_unpacked("The upload")
            try:
                with archive.open(entry) as stream:
                    # With no size given, zipfile inflates all that there is before it cuts.
                    data = stream.read(entry.file_size)
            except _ZIP_ERRORS:
                raise InputError(f"{file.name} is damaged. Make the zip again.") from None
            yield File(entry.filename, data)


def _archive(file: File) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(file.data))
    except _ZIP_ERRORS:
        raise InputError(f"{file.name} is not a zip file, or is damaged.") from None


def _entries(file: File, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    entries = [each for each in archive.infolist() if each.file_size and not _is_hidden(each)]
    if not entries:
        raise InputError(f"{file.name} is empty.")
    if len(entries) > MOST_ZIPPED_FILES:
        raise InputError(f"{file.name} has more than {MOST_ZIPPED_FILES:,} files. {_SMALLER}.")
    if sum(each.file_size for each in entries) > MOST_UNPACKED_MEGABYTES * 2**20:
        raise _too_large_unpacked(file.name)
    if any(each.flag_bits & 1 for each in entries):
        raise InputError(f"{file.name} has a password. Make the zip again without one.")
    # zipfile cannot limit how much the other methods unpack at once.
    if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
        raise InputError(f"{file.name} is packed in an unusual way. Make an ordinary zip.")
    return entries


def _is_hidden(entry: zipfile.ZipInfo) -> bool:
    parts = PurePosixPath(entry.filename).parts
    return any(part.startswith((".", "~$", "__MACOSX")) for part in parts)


def _too_large_unpacked(name: str) -> InputError:
    return InputError(
        f"{name} is too large: it unpacks to more than {MOST_UNPACKED_MEGABYTES} MB. {_SMALLER}."
    )


def messages_in(intake: Intake, file: File) -> Iterator[Item]:
    """Yield the masked messages of a file that is no table."""
    name, data = file.name, file.data
    if not file.is_readable:
        yield Failure(name, name, "it is not a kind of file that holds tickets")
    elif file.suffix == ".mbox":
        for number, mail in enumerate(split_mbox(io.BytesIO(data)), 1):
            yield intake.from_mail(mail, f"{name}:{number}", f"{name}:{number}")
    elif file.suffix == ".msg" and data.startswith(WORKBOOK_MAGIC[1]):
        try:
            yield intake.from_mail(msg_to_mime(data), name, name)
        except InputError as error:
            yield Failure(name, name, mask(str(error)))
    elif file.suffix == ".eml":
        yield intake.from_mail(data, name, name)
    else:
        # Intake tells by its first bytes whether it is a mailbox, a mail, a table or plain text.
        for item in intake.from_pipe(io.BytesIO(data)):
            origin = item.origin.replace("stdin", name, 1)
            yield replace(item, id=origin if item.id == item.origin else item.id, origin=origin)
