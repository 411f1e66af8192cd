"""The two things that learn from lessons, behind one interface."""

import random
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from firstread.desk.schema import DeskSpec
from firstread.readers.local.heads import Heads, VectorModel, likeness
from firstread.readers.local.training.examples import (
    UNLABELLED,
    TrainingExample,
    Variations,
    targets_of,
)
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats, Lexicon, WordModel, features_of

_RIDGE = 0.1
_COST = 3.0
# The share of a vector's variance that a fact explains, if it was tuned for that fact.
_TUNED_FOR = 0.4
_NEVER_SEEN = -20.0


def fit_kernel(heads: Heads, vectors: Floats, targets: NDArray[np.int64]) -> VectorModel:
    """Kernel ridge regression, for a pretrained encoder, whose themes no straight line parts."""
    wanted = np.zeros((len(vectors), heads.width), np.float32)
    for head, places in zip(heads, targets.T, strict=True):
        rows = np.flatnonzero(places != UNLABELLED)
        wanted[rows, head.columns.start + places[rows]] = 1
    kernel = likeness(vectors @ vectors.T)
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    # It is symmetric, and LAPACK works in place only on column order.
    factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, wanted, check_finite=False)
    return VectorModel(np.ascontiguousarray(weights.T), np.zeros(heads.width, np.float32), vectors)


def fit_linear(
    heads: Heads, vectors: Floats, targets: NDArray[np.int64], pools: int
) -> VectorModel:
    """Logistic regression, for a tuned encoder, which has already drawn its themes apart."""
    weights = np.zeros((heads.width, vectors.shape[1]), np.float32)
    bias = np.full(heads.width, _NEVER_SEEN, np.float32)
    for head, places in zip(heads, targets.T, strict=True):
        labelled = places != UNLABELLED
        columns = head.columns.start + np.unique(places[labelled])
        bias[columns] = 0
        if len(columns) < 2:
            continue
        pool = _pool_for(vectors[labelled], places[labelled], pools)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(C=_COST, max_iter=60).fit(
                vectors[labelled, pool], places[labelled]
            )
        # Of two values, scikit-learn scores only the second.
        columns = columns[-len(fitted.coef_) :]
        weights[columns, pool], bias[columns] = fitted.coef_, fitted.intercept_
    return VectorModel(weights, bias)


def _pool_for(vectors: Floats, places: NDArray[np.int64], pools: int) -> slice:
    """The vector that was tuned for this fact. A fact that is newer gets all of them."""
    centred = vectors - vectors.mean(axis=0)
    groups = [centred[places == place] for place in np.unique(places)]
    between = np.sum([len(group) * group.mean(axis=0) ** 2 for group in groups], axis=0)
    spread = (centred**2).sum(axis=0)
    explained = between.reshape(pools, -1).sum(axis=1) / spread.reshape(pools, -1).sum(axis=1)
    size, best = vectors.shape[1] // pools, int(explained.argmax())
    return slice(best * size, (best + 1) * size) if explained[best] > _TUNED_FOR else slice(None)


def score_many(model: VectorModel, vectors: Floats) -> Floats:
    inputs = vectors if model.anchors is None else likeness(vectors @ model.anchors.T)
    scores: Floats = inputs @ model.weights.T + model.bias
    return scores


# Features times columns, which bounds the model's file and memory at about 100 MB.
_MOST_WEIGHTS = 25_000_000
# With this few texts, a feature that was seen only once is worth keeping.
_FEW_TEXTS = 2_000
_COST_WORD_FITTING = 0.5
_SMOOTHING = 0.5


@dataclass(frozen=True)
class WordTable:
    """Texts as the rows of a sparse matrix."""

    lexicon: Lexicon
    matrix: csr_array

    @classmethod
    def of(cls, texts: Iterable[str], columns: int) -> "WordTable":
        hashed = [np.unique(features_of(text).hashes) for text in texts]
        everything = np.concatenate([*hashed, np.zeros(2, np.uint32)])
        hashes, counts = np.unique(everything, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: _MOST_WEIGHTS // columns]
        kept = np.sort(commonest[counts[commonest] >= (1 if len(hashed) < _FEW_TEXTS else 2)])
        rarity = 1 + np.log((2 + len(hashed)) / (1 + counts[kept]))
        del everything
        return cls.in_lexicon(Lexicon(hashes[kept], rarity.astype(np.float32)), hashed)

    @classmethod
    def in_lexicon(cls, lexicon: Lexicon, hashed: Iterable[NDArray[np.uint32]]) -> "WordTable":
        weighed = (lexicon.weigh(*lexicon.find(each)) for each in hashed)
        rows, values = zip(*((row.astype(np.int32), value) for row, value in weighed), strict=True)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        parts = np.concatenate(values), np.concatenate(rows), starts
        return cls(lexicon, csr_array(parts, shape=(len(rows), len(lexicon.hashes))))

    def fit(self, heads: Heads, targets: NDArray[np.int64]) -> WordModel:
        weights = np.zeros((len(self.lexicon.hashes), heads.width), np.float32)
        bias = np.zeros(heads.width, np.float32)
        for head, wanted in zip(heads, targets.T, strict=True):
            labelled = np.flatnonzero(wanted != UNLABELLED)
            matrix, start = self.matrix[labelled], head.columns.start
            everywhere = np.bincount(matrix.indices, minlength=len(weights))
            for place in range(len(head.values)):
                column = start + place
                if place == 1 == len(head.values) - 1:
                    weights[:, column], bias[column] = -weights[:, start], -bias[start]
                else:
                    found = _one_against_the_rest(matrix, wanted[labelled] == place, everywhere)
                    weights[:, column], bias[column] = found
        return WordModel(self.lexicon, weights, bias)

    def score(self, model: WordModel, rows: Sequence[int] | NDArray[np.intp]) -> Floats:
        scores: Floats = self.matrix[rows] @ model.weights + model.bias
        return scores


def _one_against_the_rest(
    matrix: csr_array, is_one: NDArray[np.bool_], everywhere: NDArray[np.intp]
) -> tuple[Floats, float]:
    """An SVM on features scaled by naive Bayes (Wang and Manning, 2012)."""
    if is_one.all() or not is_one.any():
        return np.zeros(len(everywhere)), 1.0 if is_one.any() else -1.0
    inside = np.bincount(matrix[np.flatnonzero(is_one)].indices, minlength=len(everywhere))
    ours, theirs = inside + _SMOOTHING, everywhere - inside + _SMOOTHING
    ratio = np.log(ours / ours.sum()) - np.log(theirs / theirs.sum())
    scaled = csr_array(
        (matrix.data * ratio[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=_COST_WORD_FITTING, dual=True, tol=0.1, max_iter=30, random_state=0).fit(
            scaled, is_one
        )
    return svm.coef_[0] * ratio, float(svm.intercept_[0])


Mask = NDArray[np.bool_]

# Kernel ridge takes memory by the square of its rows.
_MOST_ANCHORS = 12_000
# A tuned encoder has learnt its own lessons, so a sample of them is enough to place the heads.
_TUNED_SAMPLE = 800
_LEAST_FOR_A_VALUE = 30
_SHARE_WITH_ASIDES = 0.25


class Learner(Protocol):
    def score_held_out(self, held: Mask) -> Floats:
        """The scores of the held lessons, from a fit to the others."""
        ...


class WordLearner:
    def __init__(self, spec: DeskSpec, heads: Heads, lessons: Sequence[TrainingExample]) -> None:
        self._heads = heads
        # Copies with an aside teach that a demand or a signature is evidence of nothing.
        variations = Variations(spec, lessons)
        count = int(len(lessons) * _SHARE_WITH_ASIDES)
        copied = random.Random(0).sample(range(len(lessons)), count)
        rows = [*lessons, *(variations.with_asides(lessons[row], 1) for row in copied)]
        self._lesson_of_row = np.array([*range(len(lessons)), *copied])
        self._table = WordTable.of((row.text for row in rows), heads.width)
        self._targets = targets_of(heads, rows)

    def fit(self) -> WordModel:
        return self._table.fit(self._heads, self._targets)

    def score_held_out(self, held: Mask) -> Floats:
        targets = np.where(held[self._lesson_of_row, None], UNLABELLED, self._targets)
        return self._table.score(self._table.fit(self._heads, targets), np.flatnonzero(held))


class VectorLearner:
    """The encoder starts on its texts at once, and works while the words are fitted."""

    def __init__(self, heads: Heads, lessons: Sequence[TrainingExample], vectors: Vectors) -> None:
        self._heads, self._vectors = heads, vectors
        linear = partial(fit_linear, pools=vectors.encoder.pools)
        self._fit = linear if vectors.encoder.is_tuned else fit_kernel
        tuned_on = vectors.encoder.tuned_on
        seen = [row for row, lesson in enumerate(lessons) if lesson.key in tuned_on]
        unseen = sorted(set(range(len(lessons))) - set(seen))
        self._rows = np.sort(
            _sample(lessons, seen, _TUNED_SAMPLE) + _sample(lessons, unseen, _MOST_ANCHORS)
        )
        self.can_validate = np.zeros(len(lessons), bool)
        self.can_validate[np.intersect1d(self._rows, unseen).astype(int)] = True
        used = [lessons[row] for row in self._rows]
        self._targets = targets_of(heads, used)
        vectors.request(used)

    def fit(self) -> VectorModel:
        return self._fit(self._heads, self._vectors.matrix, self._targets)

    def score_held_out(self, held: Mask) -> Floats:
        matrix, out = self._vectors.matrix, held[self._rows]
        return score_many(self._fit(self._heads, matrix[~out], self._targets[~out]), matrix[out])


def _sample(lessons: Sequence[TrainingExample], rows: list[int], size: int) -> list[int]:
    """By key, so that a new example leaves the rest of the sample and its vectors alone."""
    taken: list[int] = []
    counts: Counter[object] = Counter()
    for row in sorted(rows, key=lambda row: lessons[row].key):
        labels = lessons[row].labels.items()
        if len(taken) < size or any(counts[label] < _LEAST_FOR_A_VALUE for label in labels):
            taken.append(row)
            counts.update(labels)
    return taken
