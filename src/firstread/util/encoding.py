"""Reading files as text when their encoding is not known."""

import codecs
import io
import re
from pathlib import Path
from typing import BinaryIO, TextIO

from firstread.errors import InputError

_SAMPLE_BYTES = 2**16
# Pasted logs and Word's line breaks bring these, and a few make a short file look binary.
_PASTED_CONTROLS = bytes.maketrans(b"\x08\x0b\x0c\x1a\x1b", b"     ")
# chardet weighs letters and not amounts, so "£40" passes for the Polish "Ł40". It is shown the
# florin sign in its place, which Windows-1250 has no letter for.
_POUNDS = re.compile(rb"(?<![\x80-\xff])\xa3(?= ?\d)")
_FLORINS = b"\x83"


def open_text(stream: BinaryIO, encoding: str | None = None) -> TextIO:
    """Wrap a seekable stream as text, detecting the encoding if none is given.

    Every kind of line end reads as a newline. Raises InputError for a binary file.
    """
    return io.TextIOWrapper(stream, encoding or encoding_of(stream), errors="replace")


def read_text(path: Path, encoding: str | None = None) -> str:
    with path.open("rb") as stream:
        return open_text(stream, encoding).read()


def encoding_of(stream: BinaryIO) -> str:
    """Return the name of a seekable stream's encoding. Raises InputError for a binary file."""
    import chardet

    found = chardet.detect(
        _sample(stream), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] is None:
        raise InputError(f"this is not text; it looks like {found['mime_type']}")
    return found["encoding"]


def encoding_note(name: str, encoding: str) -> str | None:
    """Return what to tell the operator of a detected encoding, which is nothing for UTF-8."""
    if codecs.lookup(encoding).name.startswith("utf-8"):
        return None
    return f"{name} is read as {encoding}. If its letters look wrong, use --encoding."


def _sample(stream: BinaryIO) -> bytes:
    """Return the first lines that are not plain ASCII. The others would only dilute them."""
    sample = bytearray()
    while len(sample) < _SAMPLE_BYTES and (line := stream.readline(_SAMPLE_BYTES)):
        # In UTF-16, ASCII has a zero beside every letter.
        if not line.isascii() or line.count(0) * 4 > len(line):
            sample += line
    stream.seek(0)
    return _POUNDS.sub(_FLORINS, sample).translate(_PASTED_CONTROLS)
