"""What the line classifier sees of one line: its hashed words, and its shape."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, filterfalse
from math import log1p
from typing import NamedTuple
from zlib import crc32

from firstread.parts.lines import Line

# The first half is for whole words and their pairs, and the second for parts of words.
BUCKETS = 2**17
_HALF = BUCKETS // 2

_MOST_CHARACTERS = 1_500
_LONGEST_WORD = 200
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]|[^\W\d_]{1,24}|\d+|(\S)\1*")
_PIECE = 4
_LINK = re.compile(r"@|www\.|://")
_DIGIT = re.compile(r"\d")
# Boilerplate speaks for a firm, and to "you".
_FIRST_PERSON = re.compile(
    r"\W*+(?:i|my|me|je|j(?=['’])|mon|ich|meine?|mi[or]?|ik|mijn|meu|minha|jag|jeg|я|мне)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"[`{}=]|\w\(|[a-z]_[a-z]")
_IDENTIFIER = re.compile(r"[A-Z]-?\d{3}|\d-\d{4,}|[:#] ?\d{4,}\b(?! \d)")
_NUMBERED = re.compile(r"\(? ?(?:\d\d?|[a-z]) ?[.)] ")
_HEADINGS = ("#", "<!--", "**", "- [")
_RULE = re.compile(r"[-_=*~—–─. ]{2,}")


class _Word(NamedTuple):
    """Whatever stands between two spaces. Most words come again, so each is worked out once."""

    buckets: tuple[int, ...]
    first: tuple[int, ...]
    last: tuple[int, ...]
    marks: tuple[bool, ...]


_START, _END = (1, 1), (2, 2)


def buckets_of(text: str) -> list[int]:
    """Return the buckets of a line's words, their pieces, and pairs of words and of endings."""
    buckets: list[int] = []
    before: tuple[int, ...] = _START
    for inside, first, last, _ in map(_word, _split(text)):
        buckets += inside
        buckets += _pair(before, first)
        before = last
    buckets += _pair(before, _END)
    return buckets


def shape_of(text: str, line: Line) -> tuple[float, ...]:
    """The first two numbers are the line's length, and whether it opens a paragraph."""
    words = _split(text)
    marks = zip(*[_word(word).marks for word in words], strict=True)
    capitals, first_person, digits, links, code = map(sum, marks)
    text = text[:_MOST_CHARACTERS]
    return (
        log1p(len(text)) / 4,
        line.opens_paragraph,
        line.must_stay,
        text.endswith((":", "：")),
        text.endswith((".", "!", "。", "！")),
        text.endswith(("?", "？")),
        text.endswith(","),
        text[0].islower(),
        text[0].isalnum(),
        text.isupper(),
        capitals / len(words),
        min(first_person, 4) ** 0.5,
        digits > 0,
        links > 0,
        code > 0,
        bool(_RULE.fullmatch(text)),
        bool(_NUMBERED.match(text)),
        text.startswith(_HEADINGS),
        bool(digits and _IDENTIFIER.search(text)),
    )


def _split(text: str) -> list[str]:
    """Customers and notices both shout, so capitals throughout say nothing of the kind."""
    text = text[:_MOST_CHARACTERS]
    words = (text.capitalize() if text.isupper() else text).split()
    return words if len(text) <= _LONGEST_WORD else [word[:_LONGEST_WORD] for word in words]


@lru_cache(maxsize=2**15)
def _word(word: str) -> _Word:
    tokens = [_hashes(found[0]) for found in _TOKEN.finditer(word)]
    has_signs = not word.isalpha()
    marks = (
        word[0].isupper(),
        bool(_FIRST_PERSON.match(word)),
        has_signs and bool(_DIGIT.search(word)),
        has_signs and bool(_LINK.search(word)),
        has_signs and bool(_CODE.search(word)),
    )
    buckets = chain(*tokens, *map(_pair, tokens, tokens[1:])) if tokens[1:] else tokens[0]
    return _Word(tuple(buckets), tokens[0], tokens[-1], marks)


def _pair(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, int]:
    return (a[0] * 40_503 + b[0] * 7 + 3) % _HALF, (a[1] * 20_011 + b[1] * 13) % _HALF + _HALF


@lru_cache(maxsize=2**16)
def _hashes(token: str) -> tuple[int, ...]:
    """Return the bucket of a token, of its ending, and of its pieces.

    Related words share pieces. Endings and short words show grammar, such as the tense.
    """
    if token.isdigit():
        pieces = ["0" * min(len(token), 6), "0"]
    elif not token.isalpha():
        pieces = [token[:3], token[0]]
    else:
        word = f"<{token.casefold()}>"
        if not word.isascii():
            word = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFD", word)))
        pieces = [word, word if len(token) <= _PIECE else word[-3:]]
        pieces += [word[n : n + _PIECE] for n in range(len(word) - _PIECE + 1)]
        if token[0].isupper():
            pieces.append("<Capital" if token[1:].islower() else "<CAPITALS")
    buckets = [crc32(piece.encode("utf-8", "replace")) % _HALF + _HALF for piece in pieces]
    return buckets[0] - _HALF, *buckets[1:]
