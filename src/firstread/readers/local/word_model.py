"""The word model: a text's hashed features, their vocabulary, and a linear model over them."""

import struct
from collections.abc import Sequence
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
_CACHED_WORDS = 200
_MAX_WORDS_SHOWN = 6
_MIN_SHARE_SHOWN = 0.3


Indices = NDArray[np.intp]
# Over this many words, the extra weight of a text's opening falls to about a third.
_OPENING_WORDS = 30


class Features(NamedTuple):
    words: list[str]
    whole: NDArray[np.uint32]
    """The hash of each word."""
    hashes: NDArray[np.uint32]
    """Of every feature, sorted, and then by owner."""
    owners: NDArray[np.int32]
    """For each hash, the position of its word. A pair comes twice, once for each of its words."""

    def only(self, is_kept: NDArray[np.bool_]) -> "Features":
        """Return the features of some of the words, as if the others were not there."""
        words = [word for word, kept in zip(self.words, is_kept.tolist(), strict=True) if kept]
        kept, positions = is_kept[self.owners], np.cumsum(is_kept, dtype=np.int32) - 1
        return Features(words, self.whole[is_kept], self.hashes[kept], positions[self.owners[kept]])


def features_of(text: str) -> Features:
    """Return the hashes of a text's words, character 4-grams, bigrams and nearby word pairs."""
    return features_of_pieces([text])[0]


def features_of_pieces(pieces: Sequence[str]) -> tuple[Features, Indices]:
    """Return the features of the pieces as one text, and for each word the index of its piece."""
    words, clauses, ends, clause = [], [], [], 0
    for piece in pieces:
        for word in split_words_and_stops(piece):
            if word:
                words.append(word[:_LONGEST_WORD])
                clauses.append(clause)
            else:
                clause += 1
        clause += 1
        ends.append(len(words))
    indices = np.arange(len(words))
    piece_of = np.array(ends).searchsorted(indices, "right")
    if not words:
        nothing = np.empty(0, np.uint32)
        return Features([], nothing, nothing, np.empty(0, np.int32)), piece_of
    headers, letters = zip(*map(_hash_word, words), strict=True)
    whole, stems, gram_counts = np.frombuffer(b"".join(headers), "<u4").reshape(-1, 3).T
    grams = np.frombuffer(b"".join(letters), "<u4")

    clause_of = np.array(clauses)
    first, second = _nearby(len(words))
    together = clause_of[first] == clause_of[second]
    first, second = first[together], second[together]
    bigrams = whole[:-1] * _NEXT + whole[1:]
    pairs = stems[first] * _NEAR + stems[second]
    owners = [indices, indices.repeat(gram_counts), indices[:-1], indices[1:], first, second]
    # Each pair of numbers is sorted as one, which is much faster than an argsort.
    both = np.empty((len(whole) + len(grams) + 2 * len(bigrams) + 2 * len(pairs), 2), "<u4")
    both[:, 0] = np.concatenate(owners)
    both[:, 1] = np.concatenate([whole, grams, bigrams, bigrams, pairs, pairs])
    both.view("<u8").sort(axis=0)
    return Features(words, whole, both[:, 1].copy(), both[:, 0].astype(np.int32)), piece_of


@lru_cache(maxsize=2**16)
def _hash_word(word: str) -> tuple[bytes, bytes]:
    padded = f" {word} "
    starts = range(len(padded) - _GRAM_LETTERS + 1)
    grams = [crc32(padded[start : start + _GRAM_LETTERS].encode(), 1) for start in starts]
    header = crc32(word.encode()), crc32(word[:_STEM_LETTERS].encode()), len(grams)
    return struct.pack("<3I", *header), struct.pack(f"<{len(grams)}I", *grams)


def _nearby(count: int) -> tuple[Indices, Indices]:
    return (_cached_pairs if count < _CACHED_WORDS else _pairs)(count)


def _pairs(count: int) -> tuple[Indices, Indices]:
    first = np.arange(count).repeat(_PAIR_REACH)
    second = first + np.tile(np.arange(1, _PAIR_REACH + 1), count)
    return first[second < count], second[second < count]


_cached_pairs = lru_cache(maxsize=_CACHED_WORDS)(_pairs)


class Lookup(NamedTuple):
    """A text's features, with their rows in a lexicon and whether each is in it."""

    lexicon: "Lexicon"
    features: Features
    rows: Indices
    known: NDArray[np.bool_]

    @property
    def coverage(self) -> float:
        """The share of the text's words that the examples have too, numbers apart."""
        words = sum(map(is_letters, self.features.words))
        return 1 - self.new_words / words if words else 1.0

    @property
    def new_words(self) -> int:
        """How many of the text's words no example has, numbers apart."""
        unknown = np.flatnonzero(~self.lexicon.find(self.features.whole)[1]).tolist()
        return sum(is_letters(self.features.words[index]) for index in unknown)


@dataclass(frozen=True)
class Lexicon:
    """The features seen in training, with their inverse document frequencies."""

    hashes: NDArray[np.uint32]
    """Sorted, and never empty."""
    idf: Floats
    unseen: float = 0.0
    """The idf of any other feature. It weakens every score of a text that is unlike any example."""
    opening: float = 0.0
    """The extra weight of a text's first word, which fades over those that follow."""

    def look_up(self, features: Features) -> Lookup:
        return Lookup(self, features, *self.find(features.hashes))

    def find(self, hashes: NDArray[np.uint32]) -> tuple[Indices, NDArray[np.bool_]]:
        """Return each hash's row, and whether the lexicon has it. If not, the row is arbitrary."""
        # Leaving out the last keeps every row in range.
        rows = self.hashes[:-1].searchsorted(hashes)
        return rows, self.hashes[rows] == hashes

    def vectorize(self, lookup: Lookup) -> tuple[Indices, Floats]:
        """Return the rows and values of a sparse vector, in which each feature counts once."""
        first = firsts(lookup.features.hashes)
        rows, known = lookup.rows[first], lookup.known[first]
        values = np.where(known, self.idf[rows], np.float32(self.unseen))
        if self.opening:
            values *= 1 + self.opening * np.exp(-lookup.features.owners[first] / _OPENING_WORDS)
        return rows[known], values[known] / (np.sqrt(values.dot(values)) or 1)


def firsts(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return whether each value differs from the one before."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


@dataclass(frozen=True)
class WordModel:
    lexicon: Lexicon
    weights: Floats
    bias: Floats

    def score(self, lookup: Lookup) -> Floats:
        rows, values = self.lexicon.vectorize(lookup)
        scores: Floats = values @ self.weights.take(rows, axis=0) + self.bias
        return scores

    def score_pieces(
        self, lookup: Lookup, piece_of: Indices, count: int, columns: Sequence[int]
    ) -> list[Floats]:
        """Return, by column, the score of each of `count` pieces of a text, in one pass."""
        pieces = piece_of[lookup.features.owners]
        first = firsts(lookup.features.hashes) | firsts(pieces)
        rows, known, pieces = lookup.rows[first], lookup.known[first], pieces[first]
        values = np.where(known, self.lexicon.idf[rows], self.lexicon.unseen)
        lengths = np.maximum(np.sqrt(np.bincount(pieces, values * values, count)), 1)
        values *= known
        return [
            np.bincount(pieces, self.weights[rows, column] * values, count) / lengths
            + self.bias[column]
            for column in columns
        ]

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
