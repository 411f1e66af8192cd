"""A linear model over a text's features."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from firstread.util.text import split_words_and_stops

_STEM_LETTERS = 5
_GRAM_LETTERS = 4
_LONGEST_WORD = 30
# Pairs within a clause let a linear model tell "can still take cards" from "cannot take cards".
_PAIR_REACH = 4
_NEXT, _NEAR = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)


class Features(NamedTuple):
    words: list[str]
    hashes: NDArray[np.uint32]
    owners: NDArray[np.intp]
    """For each hash, the position of its word. A pair comes twice, once for each of its words."""

    @property
    def word_hashes(self) -> NDArray[np.uint32]:
        return self.hashes[: len(self.words)]


def features_of(text: str) -> Features:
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

    places, clause_of = np.arange(len(words)), np.array(clauses)
    first, second = _nearby(len(words))
    together = clause_of[first] == clause_of[second]
    first, second = first[together], second[together]
    bigrams = whole[:-1] * _NEXT + whole[1:]
    pairs = stems[first] * _NEAR + stems[second]
    return Features(
        words,
        np.concatenate([whole, grams, bigrams, bigrams, pairs, pairs]),
        np.concatenate(
            [places, places.repeat(gram_counts), places[:-1], places[1:], first, second]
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


Floats = NDArray[np.floating]

_MOST_WORDS_SHOWN = 6
_LEAST_SHARE_SHOWN = 0.3


class Lookup(NamedTuple):
    """A text's features, as rows of a model."""

    features: Features
    rows: NDArray[np.intp]
    known: NDArray[np.bool_]

    @property
    def coverage(self) -> float:
        """The share of the text's words that the examples have too, numbers apart."""
        words = self.features.words
        known = self.known[: len(words)].tolist()
        spelt = [is_known for word, is_known in zip(words, known, strict=True) if word.isalpha()]
        return sum(spelt) / len(spelt) if spelt else 1.0


@dataclass(frozen=True)
class Lexicon:
    hashes: NDArray[np.uint32]
    """Sorted, and never empty."""
    rarity: Floats

    def look_up(self, features: Features) -> Lookup:
        return Lookup(features, *self.find(features.hashes))

    def find(self, hashes: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        # In order, the searches share the cache. Leaving out the last keeps every row in range.
        order = hashes.argsort()
        rows = np.empty_like(order)
        rows[order] = self.hashes[:-1].searchsorted(hashes[order])
        return rows, self.hashes[rows] == hashes

    def weigh(
        self, rows: NDArray[np.intp], known: NDArray[np.bool_]
    ) -> tuple[NDArray[np.intp], Floats]:
        """A sparse vector of unit length, in which each feature counts once."""
        rows = rows[known]
        rows.sort()
        rows = np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]])
        values = self.rarity[rows]
        return rows, values / (np.sqrt(values.dot(values)) or 1)


@dataclass(frozen=True)
class WordModel:
    lexicon: Lexicon
    weights: Floats
    bias: Floats

    def score(self, lookup: Lookup) -> Floats:
        rows, values = self.lexicon.weigh(lookup.rows, lookup.known)
        scores: Floats = values @ self.weights.take(rows, axis=0) + self.bias
        return scores

    def support(self, lookup: Lookup, column: int) -> Floats:
        """How much each of the text's words speaks for one column."""
        rows, owners = lookup.rows[lookup.known], lookup.features.owners[lookup.known]
        weights = self.weights[rows, column] * self.lexicon.rarity[rows]
        return np.bincount(owners, weights, len(lookup.features.words)).astype(float, copy=False)

    def evidence(self, lookup: Lookup, column: int) -> tuple[str, ...]:
        """The words that speak most for one column, in the text's order."""
        if not (words := lookup.features.words):
            return ()
        support = self.support(lookup, column)
        best = support.argsort(kind="stable")[-_MOST_WORDS_SHOWN:]
        strong = best[support[best] > max(support[best[-1]] * _LEAST_SHARE_SHOWN, 0)]
        return tuple(dict.fromkeys(words[place] for place in sorted(strong.tolist())))
