"""Fitting a word model."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from firstread.readers.local.heads import Heads
from firstread.readers.local.training.examples import UNLABELLED
from firstread.readers.local.word_model import (
    Features,
    Floats,
    Lexicon,
    WordModel,
    features_of,
    firsts,
)

# Features times columns, which bounds the model's file and memory at about 100 MB.
_MAX_WEIGHTS = 25_000_000
# With this few texts, a feature that was seen only once is worth keeping.
_FEW_TEXTS = 2_000
_SVM_C = 0.7
_SMOOTHING = 0.5


class Weighting(NamedTuple):
    """How much a feature counts for its rarity, for coming early, and for being unknown."""

    rarity: float = 1
    opening: float = 0
    counts_unseen: bool = True


_KNOWN_WORDS_ONLY = Weighting(counts_unseen=False)


def distinct_features(text: str) -> Features:
    """Return each of a text's features once, and no words, which is all that training needs."""
    features = features_of(text)
    first = firsts(features.hashes)
    return Features([], features.whole[:0].copy(), features.hashes[first], features.owners[first])


@dataclass(frozen=True)
class WordTable:
    """Texts as the rows of a sparse matrix."""

    lexicon: Lexicon
    matrix: csr_array

    @classmethod
    def of(
        cls, texts: Iterable[str], columns: int, weighting: Weighting = _KNOWN_WORDS_ONLY
    ) -> "WordTable":
        """Return the texts in a new lexicon, sized for a model with this many columns."""
        return cls.of_features([distinct_features(text) for text in texts], columns, weighting)

    @classmethod
    def of_features(
        cls, texts: Sequence[Features], columns: int, weighting: Weighting
    ) -> "WordTable":
        everything = [*(each.hashes for each in texts), np.zeros(2, np.uint32)]
        hashes, counts = np.unique(np.concatenate(everything), return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: _MAX_WEIGHTS // columns]
        kept = np.sort(commonest[counts[commonest] >= (1 if len(texts) < _FEW_TEXTS else 2)])
        rarity = 1 + np.log((2 + len(texts)) / (1 + np.append(counts[kept], 1)))
        idf = (rarity**weighting.rarity).astype(np.float32)
        unseen = float(idf[-1]) * weighting.counts_unseen
        return cls._filled(Lexicon(hashes[kept], idf[:-1], unseen, weighting.opening), texts)

    @classmethod
    def in_lexicon(cls, lexicon: Lexicon, texts: Iterable[str]) -> "WordTable":
        return cls._filled(lexicon, map(distinct_features, texts))

    @classmethod
    def _filled(cls, lexicon: Lexicon, texts: Iterable[Features]) -> "WordTable":
        vectors = (lexicon.vectorize(lexicon.look_up(each)) for each in texts)
        rows, values = zip(*((row.astype(np.int32), value) for row, value in vectors), strict=True)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        parts = np.concatenate(values), np.concatenate(rows), starts
        return cls(lexicon, csr_array(parts, shape=(len(rows), len(lexicon.hashes))))

    def extended(self, texts: Sequence[str]) -> "WordTable":
        """Return the table with more rows, which change nothing in its lexicon."""
        more = self.in_lexicon(self.lexicon, texts).matrix
        return WordTable(self.lexicon, vstack([self.matrix, more], format="csr"))

    def fit(self, heads: Heads, targets: NDArray[np.int64]) -> WordModel:
        weights = np.zeros((len(self.lexicon.hashes), heads.width), np.float32)
        bias = np.zeros(heads.width, np.float32)
        for head, wanted in zip(heads, targets.T, strict=True):
            labelled = np.flatnonzero(wanted != UNLABELLED)
            matrix, start = self.matrix[labelled], head.columns.start
            everywhere = np.bincount(matrix.indices, minlength=len(weights))
            for index in range(len(head.values)):
                column = start + index
                if index == 1 == len(head.values) - 1:
                    weights[:, column], bias[column] = -weights[:, start], -bias[start]
                else:
                    found = _fit_one_vs_rest(matrix, wanted[labelled] == index, everywhere)
                    weights[:, column], bias[column] = found
        return WordModel(self.lexicon, weights, bias)

    def score(self, model: WordModel, rows: Sequence[int] | NDArray[np.intp]) -> Floats:
        scores: Floats = self.matrix[rows] @ model.weights + model.bias
        return scores


def _fit_one_vs_rest(
    matrix: csr_array, is_one: NDArray[np.bool_], everywhere: NDArray[np.intp]
) -> tuple[Floats, float]:
    """Fit an SVM on features scaled by naive Bayes (Wang and Manning, 2012)."""
    if is_one.all() or not is_one.any():
        return np.zeros(len(everywhere)), 1.0 if is_one.any() else -1.0
    inside = np.bincount(matrix[np.flatnonzero(is_one)].indices, minlength=len(everywhere))
    ours, theirs = inside + _SMOOTHING, everywhere - inside + _SMOOTHING
    ratio = np.log(ours / ours.sum()) - np.log(theirs / theirs.sum())
    scaled = csr_array(
        (matrix.data * ratio[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=_SVM_C, dual=True, tol=0.1, max_iter=30, random_state=0).fit(
            scaled, is_one
        )
    return svm.coef_[0] * ratio, float(svm.intercept_[0])
