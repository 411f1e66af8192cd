"""The part of a text that is read: its first sentences, without small talk, demands and orders.

Examples and tickets go through the same function, so a model reads what it has learnt from.
"""

from typing import NamedTuple

import numpy as np

from firstread.readers.local.passages import sentences_of
from firstread.readers.local.word_model import (
    Features,
    Floats,
    Indices,
    WordModel,
    features_of_pieces,
)

_MOST_WORDS = 500
# The words of a digest are all but certain to be among these. Looking further is what costs.
_MOST_CHARACTERS = 50_000
# What a sentence must score below, in a text that is nearly all asides.
_STRICTEST = -0.9


class Digest(NamedTuple):
    text: str
    features: Features
    left_out: list[str]
    """The sentences that it does not have."""


def digest_of(text: str, asides: WordModel | None) -> Digest:
    """Return a text's digest. `asides` is the model that `fit_asides` makes."""
    sentences = list(sentences_of(text))
    rest: list[str] = []
    if len(text) > _MOST_CHARACTERS:
        count = int(np.cumsum([*map(len, sentences)]).searchsorted(_MOST_CHARACTERS))
        sentences, rest = sentences[:count], sentences[count:]
    features, sentence_of = features_of_pieces(sentences)
    lengths, is_kept = (
        np.bincount(sentence_of, minlength=len(sentences)),
        np.ones(len(sentences), bool),
    )
    if asides and len(sentences) > 1:
        lookup = asides.lexicon.look_up(features)
        mostly, wholly = asides.score_pieces(lookup, sentence_of, len(lengths), (0, 1))
        bar = _bar_for(mostly, lengths)
        # The second test spares a request that an aside runs into. It fades as the bar falls.
        is_useful = (mostly <= bar) | (wholly <= 2 * bar)
        if is_useful[sentence_of].any():
            is_kept = is_useful
    if len(sentence_of) > _MOST_WORDS:
        lengths *= is_kept
        is_kept &= np.cumsum(lengths) - lengths < _MOST_WORDS
    if is_kept.all() and not rest:
        return Digest(text, features, [])
    sides: tuple[list[str], list[str]] = [], []
    for sentence, kept in zip(sentences, is_kept.tolist(), strict=True):
        sides[kept].append(sentence)
    return Digest("\n".join(sides[True]), features.only(is_kept[sentence_of]), sides[False] + rest)


def _bar_for(scores: Floats, lengths: Indices) -> float:
    """The more asides a text has, the likelier it is that a doubtful sentence is one too."""
    bar, words = 0.0, max(int(lengths.sum()), _MOST_WORDS)
    while (lower := _STRICTEST * lengths[scores > bar].sum() / words) < bar:
        bar = lower
    return max(bar, min(float(scores.min()), 0))
