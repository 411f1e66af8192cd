"""The model that scores each line of a text as boilerplate or own words.

A linear model on hashed words says what kind of line each one sounds like. A small network then
weighs that against the line's shape, its place, and what the lines around it sound like.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, pairwise
from math import log1p
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from firstread.data import DATA
from firstread.parts.lines import Line

Floats = NDArray[np.float32]

WEIGHTS = DATA / "boilerplate.npz"
# Greetings, closing phrases and names are `courtesy`. They stay, and show where a message ends.
# A `lead_in` announces a paste, and `shown` is a pasted error, scam or list of details.
KINDS = (
    "own",
    "courtesy",
    "lead_in",
    "shown",
    "signature",
    "promotion",
    "footer",
    "banner",
    "template",
)
BUCKETS = 2**16

_IS_WORDS = np.array([[kind in ("own", "lead_in", "shown")] for kind in KINDS], np.float32)
_MOST_CHARACTERS = 1_500
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]|[^\W\d_]{1,24}|\d+|(\S)\1*")
_PIECE = 4
_LINK = re.compile(r"@|www\.|://")
_DIGIT = re.compile(r"\d")
# Boilerplate speaks for a firm, and to "you".
_FIRST_PERSON = re.compile(
    r"\b(?:I|i(?= [a-z])|[Mm]y|me|[Jj]e|[Jj](?=['’])|[Mm]on|[Ii]ch|[Mm]eine?|[Mm]i[or]?"
    r"|[Ii]k|[Mm]ijn|[Mm]eu|[Mm]inha|[Jj]ag|[Jj]eg|[Яя]|мне)\b"
)
_CODE = re.compile(r"[`{}=]|\w\(|[a-z]_[a-z]")
_IDENTIFIER = re.compile(r"[A-Z]-?\d{3}|\d-\d{4,}|[:#] ?\d{4,}\b(?! \d)")
_HEADINGS = ("#", "<!--", "**", "- [")
_RULE = re.compile(r"[-_=*~—–─. ]{2,}")


@dataclass(frozen=True)
class Classifier:
    words: Floats
    """A row for each bucket, and a column for each kind."""
    kind_bias: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def log_odds(self, texts: Sequence[str], lines: Sequence[Line]) -> Floats:
        """Return, for each line, the log odds that it is boilerplate."""
        features = layout_features(texts, lines, kind_scores(self.words, self.kind_bias, texts))
        hidden = np.maximum(features @ self.hidden + self.hidden_bias, 0)
        scores: Floats = hidden @ self.output + self.output_bias
        return scores


@cache
def shipped_classifier() -> Classifier:
    with np.load(WEIGHTS) as stored:
        arrays = {name: stored[name].astype(np.float32) for name in Classifier.__annotations__}
        arrays["words"] *= stored["words_scale"]
    return Classifier(**arrays)


def buckets_of(text: str) -> list[int]:
    """Return the buckets of a line's words, their pieces and their pairs."""
    tokens = [_hashes(found[0]) for found in _TOKEN.finditer(text, 0, _MOST_CHARACTERS)]
    words = [1, *[each[0] for each in tokens], 2]
    pairs = [(a * 40_503 + b * 7 + 3) % BUCKETS for a, b in pairwise(words)]
    return [*pairs, *chain.from_iterable(tokens)]


def kind_scores(words: Floats, bias: Floats, texts: Sequence[str]) -> Floats:
    """Return each line's score for each kind, from its words alone."""
    buckets = [buckets_of(text) for text in texts]
    sizes = np.array([len(each) for each in buckets])
    rows = words.take(np.fromiter(chain.from_iterable(buckets), np.int64), axis=0)
    sums = np.add.reduceat(rows, sizes.cumsum() - sizes)
    scores: Floats = (sums / np.sqrt(sizes)[:, None] + bias).astype(np.float32)
    return scores


def layout_features(texts: Sequence[str], lines: Sequence[Line], scores: Floats) -> Floats:
    """Return a row for each line: itself, its neighbours, its paragraph, and all the rest."""
    shapes = np.array(list(map(_shape, texts, lines)), np.float32)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    kinds = odds / odds.sum(axis=1, keepdims=True)
    own = kinds @ _IS_WORDS
    ownness = np.log(own + 1e-4) - np.log(1.0001 - own)
    itself = np.concatenate([kinds, ownness / 4, shapes], axis=1)
    padded = np.zeros((len(lines) + 3, itself.shape[1]), np.float32)
    padded[2:-1] = itself

    # Characters of each kind, so that one long line counts for more than three short ones.
    amounts = kinds * np.expm1(shapes[:, :1] * 4)
    so_far = amounts.cumsum(axis=0, dtype=np.float64)
    opens = shapes[:, 1] > 0
    paragraph = np.add.reduceat(amounts, opens.nonzero()[0])[opens.cumsum() - 1]
    around = np.concatenate([so_far - amounts, so_far[-1] - so_far, paragraph - amounts], axis=1)
    amount_features = np.log1p(np.clip(around, 0, 2_000) / 4) / 3

    # The surest line of each kind on either side, and whether the writer has already signed off.
    above = np.maximum.accumulate(padded[1:-2, : len(KINDS) + 1])
    below = np.maximum.accumulate(padded[:2:-1, : len(KINDS) + 1])[::-1]
    signed = np.maximum.accumulate(padded[1:-2, 1:2] * above[:, :1])
    columns = [itself, padded[:-3], padded[1:-2], padded[3:], amount_features, above, below, signed]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _shape(text: str, line: Line) -> tuple[float, ...]:
    text = text[:_MOST_CHARACTERS]
    words = text.split()
    return (
        log1p(len(text)) / 4,
        line.opens_paragraph,
        line.must_stay,
        text.endswith((":", "：")),
        text.endswith((".", "!", "。", "！")),
        text.endswith(("?", "？")),
        text.endswith(","),
        text[0].islower(),
        sum([word[0].isupper() for word in words]) / len(words),
        bool(_DIGIT.search(text)),
        bool(_LINK.search(text)),
        bool(_RULE.fullmatch(text)),
        bool(_FIRST_PERSON.search(text)),
        bool(_CODE.search(text)),
        text.startswith(_HEADINGS),
        bool(_IDENTIFIER.search(text)),
    )


@lru_cache(maxsize=2**16)
def _hashes(token: str) -> tuple[int, ...]:
    """Return the bucket of a token, and then those of its pieces, which related words share."""
    if token.isdigit():
        pieces = ["0" * min(len(token), 6)]
    elif not token.isalpha():
        pieces = [token[:3]]
    else:
        letters = unicodedata.normalize("NFD", token.casefold())
        word = f"<{''.join(each for each in letters if not unicodedata.combining(each))}>"
        pieces = [word, *(word[n : n + _PIECE] for n in range(len(word) - _PIECE + 1))]
        if token[0].isupper():
            pieces.append("<Capital" if token[1:].islower() else "<CAPITALS")
    return tuple(crc32(piece.encode(errors="replace")) % BUCKETS for piece in pieces)
