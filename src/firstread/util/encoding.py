"""Reading files as text when their encoding is not known."""

import io
import re
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from firstread.errors import InputError

# Other code pages differ from Windows-1252 too little to tell apart in a short file, where
# allowing them turns "£" into "Ł". They have to be named.
_DETECTED = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
# In Windows-1251 every Cyrillic letter is a high byte. Western accents come in ones and twos.
_CYRILLIC_WORD = re.compile(rb"[\xc0-\xff]{3}")
_SAMPLE_BYTES = 2**16
_SAMPLE_LINES = 500
# Pasted logs and Word's line breaks bring these, and a few make a short file look binary.
_PASTED_CONTROLS = bytes.maketrans(b"\x08\x0b\x0c\x1a\x1b", b"     ")


def open_text(stream: BinaryIO, encoding: str | None = None) -> TextIO:
    """Wrap a seekable stream as text, detecting the encoding if none is given.

    Every kind of line end reads as a newline. Raises InputError for a binary file.
    """
    return io.TextIOWrapper(stream, encoding or _encoding_of(stream), errors="replace")


def read_text(path: Path, encoding: str | None = None) -> str:
    with path.open("rb") as stream:
        return open_text(stream, encoding).read()


def _encoding_of(stream: BinaryIO) -> str:
    import chardet

    # The first accent may come late in a long file, so plain lines are left out of the sample.
    lines = iter(lambda: stream.readline(_SAMPLE_BYTES), b"")
    sample = stream.read(_SAMPLE_BYTES) + next(lines, b"")
    sample += b"".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))
    stream.seek(0)
    sample = sample.translate(_PASTED_CONTROLS)
    likely = [name for name in _DETECTED if name != "cp1251" or _CYRILLIC_WORD.search(sample)]
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=likely)
    if found["encoding"] is None:
        raise InputError(f"this is not text; it looks like {found['mime_type']}")
    return found["encoding"]
