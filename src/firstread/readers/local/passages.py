"""A long text as passages, and the digest that is made of those that matter."""

from collections.abc import Iterator, Sequence

import numpy as np

from firstread.readers.local.word_model import Lookup, WordModel, features_of
from firstread.util.text import split_sentences, split_words

LONG_CHARACTERS = 1_100
_PASSAGE_CHARACTERS = 240
_DIGEST_CHARACTERS = 900
_LEAST_WEIGHT_SHARE = 0.3


def passages_of(text: str) -> list[str]:
    """Runs of whole sentences. One that comes again, as in quoted mail, is read once."""
    passages: list[str] = []
    for piece in dict.fromkeys(sentences_of(text)):
        if passages and len(passages[-1]) + len(piece) < _PASSAGE_CHARACTERS:
            passages[-1] += "\n" + piece
        else:
            passages.append(piece)
    return passages


def digest_of(passages: Sequence[str], weights: Sequence[float]) -> str:
    """The weightiest passages, in their own order."""
    kept, room = [], _DIGEST_CHARACTERS
    least = max(weights) * _LEAST_WEIGHT_SHARE
    for place in sorted(range(len(passages)), key=lambda place: -weights[place]):
        room -= len(passages[place])
        if room < 0 or weights[place] < least:
            break
        kept.append(place)
    return "\n".join(passages[place] for place in sorted(kept))


def sentences_of(text: str) -> Iterator[str]:
    """Text with no full stops is cut with an overlap, so that every phrase is whole somewhere."""
    step = _PASSAGE_CHARACTERS * 2 // 3
    for sentence in split_sentences(_unwrapped(text)):
        if len(sentence) <= _PASSAGE_CHARACTERS * 1.5:
            yield sentence
            continue
        for start in range(0, len(sentence) - step // 2, step):
            piece = sentence[start : start + _PASSAGE_CHARACTERS]
            yield piece.split(" ", 1)[-1] if start else piece


def _unwrapped(text: str) -> str:
    """Mail is often wrapped at 72 columns, where a line's end is no sentence's."""
    return "\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))


# Shorter ones are often a subject line or an error message, and too short to judge.
_LEAST_WORDS = 5


def asides_in(model: WordModel, text: str, lookup: Lookup) -> Iterator[str]:
    """`model` has one column, and scores an aside above zero."""
    sentences = split_sentences(text)
    if len(sentences) < 2:
        return
    support, start = np.cumsum(model.support(lookup, 0)).tolist(), 0
    for sentence in sentences:
        end = min(start + len(split_words(sentence)), len(support))
        # The whole text's features are at hand, and they rule out nearly every sentence.
        may_be = end - start >= _LEAST_WORDS and support[end - 1] > (
            support[start - 1] if start else 0
        )
        if may_be and model.score(model.lexicon.look_up(features_of(sentence)))[0] > 0:
            yield sentence
        start = end
