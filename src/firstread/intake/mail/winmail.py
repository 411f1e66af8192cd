"""Converting winmail.dat (TNEF) to ordinary mail.

The library's own `TNEF` class gives up at one odd field, and believes the counts in a damaged file.
So it is asked for one attribute at a time.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from firstread.intake.mail import builder, mime
from firstread.intake.mail.charsets import decode
from firstread.intake.mail.mime import UnreadableError
from firstread.util.addresses import first_address

SIGNATURE = b"\x78\x9f\x3e\x22"
# The type that is given to a mail attached inside winmail.dat.
ATTACHED_MAIL = "message/x-tnef"
_HEADER_BYTES = 6
_SMALLEST_ATTRIBUTE = 11
_MOST_FIELDS = 200_000

# Attributes, from [MS-OXTNEF].
_CODE_PAGE = 0x9007
_NEW_FILE = 0x9002
_PROPERTY_LISTS = (0x9003, 0x9005)
_FILE_LEVEL = 2
_UNICODE = 0x1F
# Each has attributes and properties ([MS-OXPROPS]) that may hold it, the best first.
_PLAIN = (0x1000, 0x3FD9, 0x800C)
_HTML = (0x1013,)
_RTF = (0x1009,)
_HTML_CODE_PAGE = 0x3FDE
_SUBJECT = (0x0037, 0x8004)
_SENDER = (0x5D02, 0x5D01, 0x0065, 0x0C1F)
_FILE_NAME = (0x3707, 0x8010, 0x3704, 0x3001)
_FILE_CONTENT = (0x800F, 0x3701)
# An attached mail is a winmail.dat in turn, after an id of this length.
_INTERFACE_ID_BYTES = 16
_CHARSETS = {20127: "ascii", 20866: "koi8-r", 50220: "iso-2022-jp", 51932: "euc-jp", 54936: "gbk"}

_Fields = dict[int, bytes | str]


@dataclass(slots=True)
class _Winmail:
    reads_left: int
    mail: _Fields = field(default_factory=dict)
    files: list[_Fields] = field(default_factory=list)
    is_whole: bool = True

    def spend(self, reads: int) -> None:
        self.reads_left -= reads
        if self.reads_left < 0:
            raise ValueError("too many fields")

    def text(self, fields: _Fields, ids: tuple[int, ...]) -> str:
        value = _first(fields, ids)
        if isinstance(value, bytes):
            value = decode(value.rstrip(b"\0"), self.charset(_CODE_PAGE))
        return value.rstrip("\0")

    def charset(self, id: int) -> str:
        page = int.from_bytes(_as_bytes(self.mail.get(id, b""))[:4], "little")
        return _CHARSETS.get(page) or (
            f"iso-8859-{page - 28590}" if page // 100 in (285, 286) else f"cp{page}"
        )


class _Metered(bytes):
    """Bytes that stop the library when it has taken more fields than the file can hold."""

    winmail: _Winmail

    def __getitem__(self, key: Any) -> Any:
        self.winmail.spend(1)
        return super().__getitem__(key)


def winmail_to_mime(data: bytes) -> tuple[bytes, bool]:
    """Return the body and files as MIME, and whether that is all, or the rest is damaged."""
    if not data.startswith(SIGNATURE):
        raise UnreadableError("damaged")
    winmail = _parse(data)
    mime.PARTS.check(len(winmail.files))
    files = [_file(winmail, fields) for fields in winmail.files]
    body = builder.multipart("alternative", _versions(winmail))
    head = f"Subject: {builder.encoded_subject(winmail.text(winmail.mail, _SUBJECT))}\n"
    for id in _SENDER:
        if address := first_address(winmail.text(winmail.mail, (id,))):
            head += f"From: {address}\n"
            break
    return head.encode() + builder.multipart("mixed", [body, *files]), winmail.is_whole


def _parse(data: bytes) -> _Winmail:
    from tnefparse import TNEFObject

    winmail = _Winmail(min(len(data), _MOST_FIELDS))
    rest = memoryview(data)[_HEADER_BYTES:]
    winmail.is_whole = len(rest) >= _SMALLEST_ATTRIBUTE
    try:
        while len(rest) >= _SMALLEST_ATTRIBUTE:
            winmail.spend(1)
            attribute = TNEFObject(rest, do_checksum=True)
            winmail.is_whole &= attribute.good_checksum
            rest = rest[attribute.length :]
            if attribute.name == _NEW_FILE:
                winmail.files.append({})
            fields = winmail.files[-1] if attribute.level == _FILE_LEVEL else winmail.mail
            if attribute.name in _PROPERTY_LISTS:
                fields.update(_properties(winmail, attribute.data))
            else:
                fields[attribute.name] = bytes(attribute.data)
    except (ValueError, IndexError, struct.error):
        winmail.is_whole = False
    return winmail


def _properties(winmail: _Winmail, block: memoryview) -> Iterator[tuple[int, bytes | str]]:
    from tnefparse.mapi import decode_mapi

    data = _Metered(block)
    data.winmail = winmail
    (count,) = struct.unpack_from("<I", data)
    winmail.spend(count)
    # Latin-1 leaves the bytes of 8-bit text as they are, to be decoded with the rest.
    found = decode_mapi(data, "latin-1")
    winmail.is_whole &= len(found) >= count and winmail.reads_left >= 0
    for each in found:
        # The ids of named properties mean something else in each mail.
        if not each.guid and each.raw_data:
            value = each.raw_data[0] if isinstance(each.raw_data, list) else each.raw_data
            is_8_bit = isinstance(value, str) and each.attr_type != _UNICODE
            yield each.name, value.encode("latin-1") if is_8_bit else value


def _versions(winmail: _Winmail) -> list[bytes]:
    plain = winmail.text(winmail.mail, _PLAIN)
    versions = [builder.leaf("text/plain; charset=utf-8", plain.encode())]
    if html := _first(winmail.mail, _HTML):
        page = _HTML_CODE_PAGE if _HTML_CODE_PAGE in winmail.mail else _CODE_PAGE
        kind = f"text/html; charset={winmail.charset(page)}"
        versions.append(builder.leaf(kind, _as_bytes(html).rstrip(b"\0")))
    elif not plain.strip() and (rtf := _first(winmail.mail, _RTF)):
        versions.append(builder.rtf_body(_as_bytes(rtf)))
    return versions


def _file(winmail: _Winmail, fields: _Fields) -> bytes:
    name = winmail.text(fields, _FILE_NAME)
    inner = _as_bytes(fields.get(_FILE_CONTENT[-1], b""))[_INTERFACE_ID_BYTES:]
    if inner.startswith(SIGNATURE):
        return builder.file(name, inner, ATTACHED_MAIL)
    return builder.file(name, _as_bytes(_first(fields, _FILE_CONTENT)))


def _first(fields: _Fields, ids: tuple[int, ...]) -> bytes | str:
    return next(filter(None, map(fields.get, ids)), b"")


def _as_bytes(value: bytes | str) -> bytes:
    return value.encode() if isinstance(value, str) else value
