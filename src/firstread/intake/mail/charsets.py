"""Decoding bytes whose charset label may be missing, unknown or wrong."""

import codecs
import re
from contextlib import suppress

import webencodings

from firstread.util.text import storable

_WESTERN = "cp1252"
_SAMPLE_BYTES = 32 * 2**10
# Mail that is labelled with one of these routinely uses its vendor's additions.
_SUPERSETS = {
    "ascii": _WESTERN,
    "iso8859-1": _WESTERN,
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "iso2022_jp": "iso2022_jp_ext",
}
# Their bytes are valid UTF-8 too, so for them being valid proves nothing.
_SEVEN_BIT = ("iso2022", "utf-7", "hz")
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}|(?:[\x81-\x9f][\x40-\xfc]){3}")
_WESTERN_PUNCTUATION = bytes.maketrans(b"\x85\x91\x92\x93\x94\x95\x96\x97\xa0", b" " * 9)


def decode(data: bytes, label: str | None = None) -> str:
    """Return the text, with plain newlines and nothing in it that a database would refuse."""
    text = _decode(data, _codec(label) if label else None)
    return storable(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _codec(label: str) -> str | None:
    label = label.strip("\"' ").lower()
    if not (label.isascii() and label.isprintable()):
        return None
    known = webencodings.lookup(label)
    # Browsers disable a few charsets that mail still uses.
    if known and known.name not in ("replacement", "x-user-defined"):
        label = known.codec_info.name
    try:
        name = codecs.lookup(label).name
    except LookupError:
        return None
    return None if name in _NOT_CHARSETS else _SUPERSETS.get(name, name)


def _decode(data: bytes, codec: str | None) -> str:
    for candidate in _candidates(data, codec):
        with suppress(UnicodeError, LookupError):
            return data.decode(candidate)
    damaged = data.decode("utf-8", "replace")
    if len(damaged) - len(data.decode("ascii", "ignore")) > 3 * damaged.count("\ufffd"):
        return damaged
    return data.decode(_detect(data), "replace")


def _candidates(data: bytes, codec: str | None) -> list[str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    if codec and codec.startswith(("utf-16", "utf-32")):
        return [codec, "utf-8"] if b"\0" in data else ["utf-8", codec]
    if codec and codec.startswith(_SEVEN_BIT):
        return [codec, "utf-8"]
    if b"\x1b$B" in data:
        return ["iso2022_jp_ext", "utf-8"]
    # Western is what careless software claims for everything, whatever the alphabet.
    if codec is None or (
        codec == _WESTERN and _FOREIGN_WORD.search(data.translate(_WESTERN_PUNCTUATION))
    ):
        return ["utf-8"]
    # Other charsets are almost never valid UTF-8 by chance, so that outranks the label.
    return ["utf-8", codec]


def _detect(data: bytes) -> str:
    import chardet

    start = match.start() if (match := re.search(rb"[\x80-\xff]", data)) else 0
    sample = data[max(0, start - 1000) :][:_SAMPLE_BYTES]
    guess = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)
    return _codec(guess["encoding"] or "") or _WESTERN
