"""The model that scores each line of a text as boilerplate or own words.

A linear model on hashed words says what kind of line each one sounds like. A small network then
weighs that against the line's shape, its place, and what the lines around it sound like.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from firstread.data import DATA
from firstread.parts.lines import Line
from firstread.parts.wording import buckets_of, shape_of

Floats = NDArray[np.float32]

WEIGHTS = DATA / "boilerplate.npz"
# Greetings, closing phrases and names are `courtesy`. They stay, and show where a message ends.
# A `lead_in` points to a paste, and `shown` is a pasted error, scam or list of details.
# `prose` is a person's text that asks a desk for nothing, so it is easily taken for a notice.
KEPT = ("own", "courtesy", "prose", "lead_in", "shown")
KINDS = (*KEPT, "signature", "promotion", "footer", "banner", "template")

# Pairs of groups of kinds. The log odds of the first against the second are features.
_CONTRASTS = (
    (("own", "prose", "lead_in", "shown"), ("signature", "promotion", "footer", "banner")),
    (("own",), ("promotion", "footer", "banner")),
    (("shown",), ("promotion", "footer", "banner")),
    (("lead_in",), ("own", "prose", "promotion", "footer", "banner", "signature", "courtesy")),
)
_FOR, _AGAINST = (
    np.array([[kind in group for group in side] for kind in KINDS], np.float32)
    for side in zip(*_CONTRASTS, strict=True)
)
_IS_CUT = np.array([kind not in KEPT for kind in KINDS], np.float32)
# The network is not asked unless lines with this chance of being boilerplate outrun a first name.
_SUSPECT_ABOVE, _LEAST_CHARACTERS = 0.2, 12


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
        by_kind = kind_scores(self.words, self.kind_bias, texts)
        suspects = compress(texts, (_chances(by_kind) @ _IS_CUT > _SUSPECT_ABOVE).tolist())
        if sum(map(len, suspects)) < _LEAST_CHARACTERS:
            return np.full(len(lines), -np.inf, np.float32)
        features = layout_features(texts, lines, by_kind)
        # A product of two matrices would wake BLAS's threads, which takes far longer than the sums.
        hidden = np.maximum(np.vecmat(features, self.hidden) + self.hidden_bias, 0)
        scores: Floats = hidden @ self.output + self.output_bias
        return scores


@cache
def shipped_classifier() -> Classifier:
    with np.load(WEIGHTS) as stored:
        arrays = {name: stored[name].astype(np.float32) for name in Classifier.__annotations__}
        arrays["words"] *= stored["words_scale"]
    return Classifier(**arrays)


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
    shapes = np.array(list(map(shape_of, texts, lines)), np.float32)
    sounds = _sounds(scores)
    itself = np.concatenate([sounds, shapes], axis=1)
    padded = np.zeros((len(lines) + 3, itself.shape[1]), np.float32)
    padded[2:-1] = itself

    # Each paragraph is read as one text too, so that its lines tend to stay or go together.
    lengths, opens = np.expm1(shapes[:, :1] * 4), shapes[:, 1] > 0
    starts, number = opens.nonzero()[0], opens.cumsum() - 1
    totals = np.add.reduceat(lengths, starts)
    paragraphs = np.zeros((len(starts) + 2, sounds.shape[1] + 1), np.float32)
    joined = np.add.reduceat(scores * np.sqrt(lengths), starts) / np.sqrt(totals)
    paragraphs[1:-1, :-1] = _sounds(joined.astype(np.float32))
    paragraphs[1:-1, -1:] = np.log1p(totals) / 4
    nearby = paragraphs[number[:, None] + (0, 1, 2)].reshape(len(lines), -1)

    # Characters of each kind, so that one long line counts for more than three short ones.
    amounts = sounds[:, : len(KINDS)] * lengths
    so_far = amounts.cumsum(axis=0, dtype=np.float64)
    around = np.concatenate([so_far - amounts, so_far[-1] - so_far], axis=1)
    amount_features = np.log1p(around.clip(0, 2_000) / 4) / 3

    # The surest line of each kind on either side, and whether the writer has already signed off.
    above = np.maximum.accumulate(padded[1:-2, : sounds.shape[1]])
    below = np.maximum.accumulate(padded[:2:-1, : sounds.shape[1]])[::-1]
    signed = np.maximum.accumulate(padded[1:-2, 1:2] * above[:, :1])
    neighbours = [padded[:-3], padded[1:-2], padded[3:]]
    columns = [itself, *neighbours, nearby, amount_features, above, below, signed]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _chances(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Floats = odds / odds.sum(axis=1, keepdims=True)
    return chances


def _sounds(scores: Floats) -> Floats:
    """Return the probability of each kind, and then the contrasts."""
    kinds = _chances(scores)
    contrasts = np.log((kinds @ _FOR + 1e-4) / (kinds @ _AGAINST + 1e-4)) / 4
    return np.concatenate([kinds, contrasts], axis=1)
