"""The word model: a text's hashed features, their vocabulary, and a linear model over them."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from firstread.util.text import is_letters, split_words_and_stops

_STEM_LETTERS = 5
_GRAM_LETTERS = 4
_LONGEST_WORD = 30
# Pairs within a clause let a linear model tell "can still take cards" from "cannot take cards".
_PAIR_REACH = 4
_NEXT, _NEAR = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
Floats = NDArray[np.floating]
_MAX_WORDS_SHOWN = 6
_MIN_SHARE_SHOWN = 0.3


class Features(NamedTuple):
    words: list[str]
    hashes: NDArray[np.uint32]
    owners: NDArray[np.intp]
    """For each hash, the position of its word. A pair comes twice, once for each of its words."""


def features_of(text: str) -> Features:
    """Return the hashes of a text's words, character 4-grams, bigrams and nearby word pairs."""
    words, clauses, clause = [], [], 0
    for word in split_words_and_stops(text):
        if word:
            words.append(word[:_LONGEST_WORD])
            clauses.append(clause)
        else:
            clause += 1
    if not words:
        return Features([], np.empty(0, np.uint32), np.empty(0, np.intp))
    headers, letters = zip(*map(_hash_word, words), strict=True)
    whole, stems, gram_counts = np.frombuffer(b"".join(headers), "<u4").reshape(-1, 3).T
    grams = np.frombuffer(b"".join(letters), "<u4")

    indices, clause_of = np.arange(len(words)), np.array(clauses)
    first, second = _nearby(len(words))
    together = clause_of[first] == clause_of[second]
    first, second = first[together], second[together]
    bigrams = whole[:-1] * _NEXT + whole[1:]
    pairs = stems[first] * _NEAR + stems[second]
    return Features(
        words,
        np.concatenate([whole, grams, bigrams, bigrams, pairs, pairs]),
        np.concatenate(
            [indices, indices.repeat(gram_counts), indices[:-1], indices[1:], first, second]
        ),
    )


@lru_cache(maxsize=2**16)
def _hash_word(word: str) -> tuple[bytes, bytes]:
    padded = f" {word} "
    starts = range(len(padded) - _GRAM_LETTERS + 1)
    grams = [crc32(padded[start : start + _GRAM_LETTERS].encode(), 1) for start in starts]
    header = crc32(word.encode()), crc32(word[:_STEM_LETTERS].encode()), len(grams)
    return struct.pack("<3I", *header), struct.pack(f"<{len(grams)}I", *grams)


@lru_cache(maxsize=128)
def _nearby(count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    first = np.arange(count).repeat(_PAIR_REACH)
    second = first + np.tile(np.arange(1, _PAIR_REACH + 1), count)
    return first[second < count], second[second < count]


class Lookup(NamedTuple):
    """A text's features, with their rows in a lexicon and whether each is in it."""

    features: Features
    rows: NDArray[np.intp]
    known: NDArray[np.bool_]

    @property
    def coverage(self) -> float:
        """The share of the text's words that the examples have too, numbers apart."""
        words = self.features.words
        known = self.known[: len(words)].tolist()
        alphabetic = [
            is_known for word, is_known in zip(words, known, strict=True) if is_letters(word)
        ]
        return sum(alphabetic) / len(alphabetic) if alphabetic else 1.0


@dataclass(frozen=True)
class Lexicon:
    """The features seen in training, with their inverse document frequencies."""

    hashes: NDArray[np.uint32]
    """Sorted, and never empty."""
    idf: Floats

    def look_up(self, features: Features) -> Lookup:
        return Lookup(features, *self.find(features.hashes))

    def find(self, hashes: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return each hash's row, and whether the lexicon has it. If not, the row is arbitrary."""
        # In order, the searches share the cache. Leaving out the last keeps every row in range.
        order = hashes.argsort()
        rows = np.empty_like(order)
        rows[order] = self.hashes[:-1].searchsorted(hashes[order])
        return rows, self.hashes[rows] == hashes

    def vectorize(
        self, rows: NDArray[np.intp], known: NDArray[np.bool_]
    ) -> tuple[NDArray[np.intp], Floats]:
        """Return the rows and values of a sparse unit vector, in which each feature counts once."""
        rows = rows[known]
        rows.sort()
        rows = np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]])
        values = self.idf[rows]
        return rows, values / (np.sqrt(values.dot(values)) or 1)


@dataclass(frozen=True)
class WordModel:
    lexicon: Lexicon
    weights: Floats
    bias: Floats

    def score(self, lookup: Lookup) -> Floats:
        rows, values = self.lexicon.vectorize(lookup.rows, lookup.known)
        scores: Floats = values @ self.weights.take(rows, axis=0) + self.bias
        return scores

    def support(self, lookup: Lookup, column: int) -> Floats:
        """Return how much each of the text's words adds to one column's score."""
        rows, owners = lookup.rows[lookup.known], lookup.features.owners[lookup.known]
        weights = self.weights[rows, column] * self.lexicon.idf[rows]
        return np.bincount(owners, weights, len(lookup.features.words)).astype(float, copy=False)

    def evidence(self, lookup: Lookup, column: int) -> tuple[str, ...]:
        """Return the words that add most to one column's score, in the text's order."""
        if not (words := lookup.features.words):
            return ()
        support = self.support(lookup, column)
        best = support.argsort(kind="stable")[-_MAX_WORDS_SHOWN:]
        strong = best[support[best] > max(support[best[-1]] * _MIN_SHARE_SHOWN, 0)]
        return tuple(dict.fromkeys(words[index] for index in sorted(strong.tolist())))
