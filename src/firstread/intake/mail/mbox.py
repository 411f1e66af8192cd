"""Splitting an mbox file into its mails."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from firstread.intake.mail import mime
from firstread.intake.mail.mime import FIELD

_PIECE_BYTES = 64 * 2**10
_DATED_SEPARATOR = re.compile(
    rb"From .{0,300}?\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d\d?|\d\d? \w{3} \d{4})"
    rb" +\d\d?:\d\d[\w :+()-]{0,40}\s*+\Z"
)
_UNDATED_SEPARATOR = re.compile(rb"From (?:-|MAILER-DAEMON|[^\s@]++@\S++|)\s*+\Z")
_ESCAPED = re.compile(rb">++From ")


def split_mbox(stream: BinaryIO) -> Iterator[bytes]:
    """Yield each mail's bytes. An oversized one is cut a byte past the limit, to be refused."""
    mail = bytearray()
    most = mime.SIZE.most + 1
    at_line_start = True
    pieces = _pieces(stream)
    piece = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
    while piece:
        following = next(pieces, b"")
        if at_line_start and piece.startswith(b"From ") and _separates(piece, following):
            yield from _finished(mail)
            mail.clear()
        elif len(mail) < most:
            is_escaped = at_line_start and _ESCAPED.match(piece)
            mail += (piece[1:] if is_escaped else piece)[: most - len(mail)]
        at_line_start = piece.endswith((b"\n", b"\r"))
        piece = following
    yield from _finished(mail)


def _pieces(stream: BinaryIO) -> Iterator[bytes]:
    """Yield lines with any ending, the long ones in pieces. Latin-1 preserves every byte."""
    lines = io.TextIOWrapper(stream, "latin-1", newline="")
    try:
        while piece := lines.readline(_PIECE_BYTES):
            yield piece.encode("latin-1")
    finally:
        if not stream.closed:
            lines.detach()


def _separates(line: bytes, following: bytes) -> bool:
    """Return whether a "From " line starts a mail, since not every writer escapes the others."""
    has_form = _DATED_SEPARATOR.match(line) or _UNDATED_SEPARATOR.match(line)
    return bool(has_form and FIELD.match(following))


def _finished(mail: bytearray) -> Iterator[bytes]:
    if len(mail) <= mime.SIZE.most:
        # The blank line before a separator belongs to the mbox, not to the mail.
        for newline in (b"\r\n", b"\n", b"\r"):
            if mail.endswith(newline * 2):
                del mail[-len(newline) :]
                break
    if mail and not mail.isspace():
        yield bytes(mail)
