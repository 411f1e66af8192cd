"""Recognizing and parsing MIME, with limits on size and tolerance of malformed mail."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from itertools import count
from typing import Any, cast

from firstread.errors import InputError
from firstread.intake.mail.charsets import decode
from firstread.limits import MESSAGE_BYTES

_MOST_PARAMETERS = 40

FIELD = re.compile(rb"([!-9;-~]{1,100})[ \t]*:")

_BLANK_LINE = re.compile(rb"\n\r?\n|\r\r")
_CONTENT_TYPE = re.compile(rb"^content-type[ \t]*:", re.IGNORECASE | re.MULTILINE)

# Nobody types these, unlike From, To, Subject and Date.
_MACHINE_FIELDS = frozenset(
    b"received return-path delivered-to message-id mime-version content-type dkim-signature"
    b" authentication-results arc-seal x-received in-reply-to".split()
)

_MAIL_FIELDS = _MACHINE_FIELDS | {b"from", b"to", b"subject", b"date"}


@dataclass(frozen=True, slots=True)
class Limit:
    """The most that a mail may have of something."""

    most: int
    of: str

    def check(self, count: int) -> None:
        if count > self.most:
            raise InputError(f"the mail is past the limit of {self.most:,} {self.of}")


SIZE = Limit(MESSAGE_BYTES, "bytes in size")
OPENED_SIZE = Limit(2 * MESSAGE_BYTES, "bytes unpacked from S/MIME and winmail.dat")
LINES = Limit(2_000_000, "lines")
PARTS = Limit(1_000, "MIME parts")
MIME_DEPTH = Limit(30, "levels of MIME depth")
ATTACHED_DEPTH = Limit(10, "levels of MIME depth in mails attached to mails")
HEADERS = Limit(5_000, "headers on one part")
HEADER_SIZE = Limit(256 * 2**10, "bytes in one header")
TEXT_SIZE = Limit(8 * 2**20, "bytes of text and HTML")


class NotMailError(InputError):
    def __init__(self) -> None:
        super().__init__("this is not a mail: it does not start with mail headers")


class UnreadableError(Exception):
    """A part cannot be opened. Its message says why in a word or two, such as "encrypted"."""


class _RawHeaders(Compat32):
    """Unfolds headers and no more. The default policy is slow, and raises on real mail."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        HEADER_SIZE.check(sum(map(len, sourcelines)))
        name, _, value = "".join(line.rstrip("\r\n") for line in sourcelines).partition(":")
        if name.lower().startswith("content-"):
            # The library's parameter parser is quadratic in the number of semicolons.
            value = ";".join(value.split(";")[:_MOST_PARAMETERS])
        if name.lower() == "content-transfer-encoding":
            value = value.partition(";")[0].strip("\"' \t")
        return name, value.strip()

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


_POLICY = _RawHeaders()


class Part(Message):
    """A mail or one of its parts. Headers are raw: 8-bit bytes appear as surrogates."""

    depth = 0
    opened: "Part | None" = None
    """What was found inside, if it is an envelope such as winmail.dat."""
    fault = ""
    """Why it, or some of it, could not be opened."""

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        MIME_DEPTH.check(payload.depth)
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        HEADERS.check(len(self) + 1)
        super().set_raw(name, value)

    def get_content_maintype(self) -> str:
        # An attached mail stays bytes, since the parser would ignore its transfer encoding.
        maintype = super().get_content_maintype()
        return "application" if maintype == "message" else maintype

    def get_boundary(self, failobj: Any = None) -> Any:
        value = self._raw_parameter("boundary", "content-type")
        return (value[2] if isinstance(value, tuple) else value).rstrip() or failobj

    def parameter(self, name: str, header: str = "content-type") -> str:
        """Return a header's parameter, such as the charset, or "" if it has none."""
        value = self._raw_parameter(name, header)
        if isinstance(value, tuple):
            charset, _, text = value
            return decode(text.encode("latin-1", "surrogateescape"), charset)
        return value

    def _raw_parameter(self, name: str, header: str) -> str | tuple[str | None, str | None, str]:
        try:
            return self.get_param(name, "", header)
        except (TypeError, ValueError):  # Badly numbered continuations.
            return ""

    def keyword(self, header: str) -> str:
        """Return a header's value in lower case, without parameters."""
        return self.get(header, "").partition(";")[0].strip().lower()

    @property
    def children(self) -> list["Part"]:
        payload = self.get_payload() if self.is_multipart() else []
        return [child for child in payload if isinstance(child, Part)]

    @property
    def content(self) -> bytes:
        payload = self.get_payload(decode=True)
        return payload if isinstance(payload, bytes) else b""


def parse(data: bytes, part_numbers: Iterator[int] | None = None, depth: int = 0) -> Part:
    """Parse a mail. Attached mails share its `part_numbers`, and so its limit on parts.

    `depth` is where it will stand, if it is to become a part of another.
    """
    MIME_DEPTH.check(depth)
    SIZE.check(len(data))
    LINES.check(max(data.count(b"\n"), data.count(b"\r")))
    numbers = part_numbers or count()

    def new_part(policy: Any = _POLICY) -> Part:
        PARTS.check(next(numbers))
        part = Part(policy)
        part.depth = depth
        return part

    parser = BytesParser(new_part, policy=_POLICY)
    return cast(Part, parser.parsebytes(_repair_headers(_from_first_header(data))))


def looks_like_mail(head: bytes) -> bool:
    """Whether these first bytes of a file are a mail's headers, and not a typed ticket."""
    block = _BLANK_LINE.split(_from_first_header(head), maxsplit=1)[0]
    fields = {}
    for line in block.splitlines():
        if field := FIELD.match(line):
            fields[field[1].lower()] = line
        elif not (fields and line.startswith((b" ", b"\t"))):
            break
    known = _MAIL_FIELDS & fields.keys()
    if b"@" in fields.get(b"from", b""):
        return len(known) > 1
    # "Received: 3 rolls" may be typed, but a server's Received header names the server.
    if b"received" in known and not re.search(rb"\sby\s+\S+[.:]\S", block):
        known -= {b"received"}
    return bool(known & _MACHINE_FIELDS) and len(fields) > 1


def starts_with_content_type(data: bytes) -> bool:
    """Whether these bytes are a MIME part, with its headers."""
    block = _BLANK_LINE.split(data.lstrip(), maxsplit=1)[0]
    return bool(FIELD.match(block) and _CONTENT_TYPE.search(block))


def _repair_headers(data: bytes) -> bytes:
    """Fold stray lines into the header above, or the parser would end the headers there."""
    end = blank.start() if (blank := _BLANK_LINE.search(data)) else len(data)
    lines = data[:end].splitlines()
    fields = [FIELD.match(line) for line in lines]
    known = [n for n, field in enumerate(fields) if field and field[1].lower() in _MAIL_FIELDS]
    if not known or not fields[0]:
        raise NotMailError
    for n, field in enumerate(fields[: known[-1] + 1]):
        if field:
            lines[n] = field[1] + b":" + lines[n][field.end() :]
        elif not lines[n].startswith((b" ", b"\t")):
            lines[n] = b" " + lines[n]
    return b"\n".join(lines) + data[end:]


def _from_first_header(data: bytes) -> bytes:
    """Remove what saving a mail may put before it: a BOM, blank lines, an mbox separator."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if data.startswith((b"From ", b">From ")) and not FIELD.match(data):
        return data.partition(b"\n")[2]
    return data
