"""The content of signed mail. No signature is checked, so being signed proves nothing."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from firstread.intake.mail import builder, mime
from firstread.intake.mail.mime import UnreadableError

_SEQUENCE = b"\x30"
_OCTET_STRING = 4
_SIGNED = "1.2.840.113549.1.7.2"
_ENCRYPTED = ("1.2.840.113549.1.7.3", "1.2.840.113549.1.7.6", "1.2.840.113549.1.9.16.1.23")
_MOST_PIECES = 200_000
_DEEPEST_PIECES = 3

_PGP_START = re.compile(
    r"^-----BEGIN PGP SIGNED MESSAGE----- *+\n(?:(?:Hash|Charset): .*+\n)*+", re.M
)
_PGP_SIGNATURE = re.compile(
    r"^-----BEGIN PGP SIGNATURE----- *+\n(?:(?!-----).*+\n)*+-----END PGP SIGNATURE-----", re.M
)
_PGP_ESCAPE = re.compile(r"^- (?=-|From )", re.M)


class _Value(NamedTuple):
    """An ASN.1 value."""

    tag: int
    is_nested: bool
    contents: bytes


def smime_to_mime(data: bytes) -> bytes:
    """Return what an smime.p7m file holds, as MIME. Raises UnreadableError if it cannot."""
    # Outlook gives that name to a clear-signed mail too, which is MIME already.
    is_bare = not data.startswith(_SEQUENCE)
    try:
        content = data if is_bare else _signed_content(data)
    except ValueError:
        raise UnreadableError("damaged") from None
    if mime.starts_with_content_type(content):
        return content
    if is_bare:
        raise UnreadableError("damaged")
    if b"\0" in content or content.startswith(b"%PDF"):
        raise UnreadableError("a signed file")
    return builder.leaf("text/plain", content)


def without_pgp_armor(text: str) -> str:
    """Return a clear-signed text as it was before it was signed. Any other is left as it is."""
    before, *signed = _PGP_START.split(text)
    for block in signed:
        words, *after = _PGP_SIGNATURE.split(block, maxsplit=1)
        before += "".join([_PGP_ESCAPE.sub("", words.lstrip("\n")), *after])
    return before


def _signed_content(data: bytes) -> bytes:
    """Return the content of CMS SignedData (RFC 5652), in DER or BER."""
    from asn1crypto.core import ObjectIdentifier

    (info,) = _first(1, data)
    (kind,) = _first(1, info.contents)
    name = ObjectIdentifier(contents=kind.contents[:32]).dotted
    if name != _SIGNED:
        raise UnreadableError("encrypted" if name in _ENCRYPTED else "an unknown kind of S/MIME")
    _, wrapper = _first(2, info.contents)
    (signed,) = _first(1, wrapper.contents)
    _, _, encapsulated = _first(3, signed.contents)
    _, *content = _first(2, encapsulated.contents)
    if not content:
        raise UnreadableError("only a signature or certificate")
    pieces = list(islice(_pieces(content[0].contents, _DEEPEST_PIECES), _MOST_PIECES + 1))
    if len(pieces) > _MOST_PIECES:
        raise UnreadableError("in too many pieces")
    return b"".join(pieces)


def _pieces(data: bytes, levels: int) -> Iterator[bytes]:
    """A sender that streams cuts the content into many strings."""
    for value in _values(data):
        if value.tag != _OCTET_STRING or not levels:
            raise UnreadableError("damaged")
        # An empty nest counts as a piece too.
        yield b"" if value.is_nested else value.contents
        if value.is_nested:
            yield from _pieces(value.contents, levels - 1)


def _first(count: int, data: bytes) -> list[_Value]:
    return list(islice(_values(data), count))


def _values(data: bytes) -> Iterator[_Value]:
    """Yield the values in `data`. The library's CMS classes take quadratic time to join pieces."""
    from asn1crypto.parser import parse

    start, window = 0, 8192
    while start < len(data):
        try:
            _, method, tag, header, contents, trailer = parse(data[start : start + window])
        except ValueError:
            if start + window >= len(data):
                raise
            window *= 16
        else:
            yield _Value(tag, bool(method), contents)
            start, window = start + len(header) + len(contents) + len(trailer), 8192
