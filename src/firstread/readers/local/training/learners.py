"""The two learners: one fits the word model, and one fits a model to an encoder's vectors."""

import random
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from firstread.desk.schema import DeskSpec
from firstread.readers.local.heads import Heads, VectorModel, rbf_kernel
from firstread.readers.local.training.asides import Asides
from firstread.readers.local.training.augmentation import Augmenter
from firstread.readers.local.training.examples import UNLABELLED, TrainingExample, targets_of
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats, Lexicon, WordModel, features_of

Mask = NDArray[np.bool_]


# Features times columns, which bounds the model's file and memory at about 100 MB.
_MAX_WEIGHTS = 25_000_000
# With this few texts, a feature that was seen only once is worth keeping.
_FEW_TEXTS = 2_000
_SVM_C = 0.5
_SMOOTHING = 0.5
_SHARE_WITH_ASIDES = 0.25


_RIDGE = 0.1
_LOGISTIC_C = 3.0
# The share of a vector's variance that a fact explains, if it was tuned for that fact.
_TUNED_FOR = 0.4
_UNSEEN_BIAS = -20.0

# Kernel ridge takes memory by the square of its rows.
_MAX_ANCHORS = 12_000
# A tuned encoder has learnt its own examples, so a sample of them is enough to place the heads.
_TUNED_SAMPLE = 800
_MIN_FOR_A_VALUE = 30


class WordLearner:
    def __init__(
        self, spec: DeskSpec, heads: Heads, examples: Sequence[TrainingExample], asides: Asides
    ) -> None:
        self._heads = heads
        # Copies with an aside teach that a demand or a signature is evidence of nothing.
        augmenter = Augmenter(spec, examples, asides)
        count = int(len(examples) * _SHARE_WITH_ASIDES)
        copied = random.Random(0).sample(range(len(examples)), count)
        rows = [*examples, *(augmenter.with_asides(examples[row], 1) for row in copied)]
        self._example_of_row = np.array([*range(len(examples)), *copied])
        self._table = WordTable.of((row.text for row in rows), heads.width)
        self._targets = targets_of(heads, rows)

    def fit(self) -> WordModel:
        return self._table.fit(self._heads, self._targets)

    def score_held_out(self, held: Mask) -> Floats:
        """Return the scores of the `held` examples, from a fit to the others."""
        targets = np.where(held[self._example_of_row, None], UNLABELLED, self._targets)
        return self._table.score(self._table.fit(self._heads, targets), np.flatnonzero(held))


@dataclass(frozen=True)
class WordTable:
    """Texts as the rows of a sparse matrix."""

    lexicon: Lexicon
    matrix: csr_array

    @classmethod
    def of(cls, texts: Iterable[str], columns: int) -> "WordTable":
        """Return the texts in a new lexicon, sized for a model with this many columns."""
        hashed = [np.unique(features_of(text).hashes) for text in texts]
        everything = np.concatenate([*hashed, np.zeros(2, np.uint32)])
        hashes, counts = np.unique(everything, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: _MAX_WEIGHTS // columns]
        kept = np.sort(commonest[counts[commonest] >= (1 if len(hashed) < _FEW_TEXTS else 2)])
        idf = 1 + np.log((2 + len(hashed)) / (1 + counts[kept]))
        del everything
        return cls.in_lexicon(Lexicon(hashes[kept], idf.astype(np.float32)), hashed)

    @classmethod
    def in_lexicon(cls, lexicon: Lexicon, hashed: Iterable[NDArray[np.uint32]]) -> "WordTable":
        vectors = (lexicon.vectorize(*lexicon.find(each)) for each in hashed)
        rows, values = zip(*((row.astype(np.int32), value) for row, value in vectors), strict=True)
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


class VectorLearner:
    """Starts encoding its texts at once, so that this overlaps with fitting the word model."""

    def __init__(self, heads: Heads, examples: Sequence[TrainingExample], vectors: Vectors) -> None:
        self._heads, self._vectors = heads, vectors
        linear = partial(_fit_linear, pools=vectors.encoder.pools)
        self._fit = linear if vectors.encoder.is_tuned else _fit_kernel
        tuned_on = vectors.encoder.tuned_on
        seen = [row for row, example in enumerate(examples) if example.key in tuned_on]
        unseen = sorted(set(range(len(examples))) - set(seen))
        self._rows = np.sort(
            _sample(examples, seen, _TUNED_SAMPLE) + _sample(examples, unseen, _MAX_ANCHORS)
        )
        self.can_validate = np.zeros(len(examples), bool)
        self.can_validate[np.intersect1d(self._rows, unseen).astype(int)] = True
        used = [examples[row] for row in self._rows]
        self._targets = targets_of(heads, used)
        vectors.request(used)

    def fit(self) -> VectorModel:
        return self._fit(self._heads, self._vectors.matrix, self._targets)

    def score_held_out(self, held: Mask) -> Floats:
        """Return the scores of the `held` examples, from a fit to the others."""
        matrix, out = self._vectors.matrix, held[self._rows]
        return _score_many(self._fit(self._heads, matrix[~out], self._targets[~out]), matrix[out])


def _sample(examples: Sequence[TrainingExample], rows: list[int], size: int) -> list[int]:
    """Return about `size` rows, chosen by key so that a new example leaves the rest in place."""
    taken: list[int] = []
    counts: Counter[object] = Counter()
    for row in sorted(rows, key=lambda row: examples[row].key):
        labels = examples[row].labels.items()
        if len(taken) < size or any(counts[label] < _MIN_FOR_A_VALUE for label in labels):
            taken.append(row)
            counts.update(labels)
    return taken


def _fit_kernel(heads: Heads, vectors: Floats, targets: NDArray[np.int64]) -> VectorModel:
    """Fit kernel ridge regression, as a pretrained encoder does not separate themes linearly."""
    wanted = np.zeros((len(vectors), heads.width), np.float32)
    for head, indices in zip(heads, targets.T, strict=True):
        rows = np.flatnonzero(indices != UNLABELLED)
        wanted[rows, head.columns.start + indices[rows]] = 1
    kernel = rbf_kernel(vectors @ vectors.T)
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    # It is symmetric, and LAPACK works in place only on column order.
    factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, wanted, check_finite=False)
    return VectorModel(np.ascontiguousarray(weights.T), np.zeros(heads.width, np.float32), vectors)


def _fit_linear(
    heads: Heads, vectors: Floats, targets: NDArray[np.int64], pools: int
) -> VectorModel:
    """Fit logistic regression, which suffices for a tuned encoder."""
    weights = np.zeros((heads.width, vectors.shape[1]), np.float32)
    bias = np.full(heads.width, _UNSEEN_BIAS, np.float32)
    for head, indices in zip(heads, targets.T, strict=True):
        labelled = indices != UNLABELLED
        columns = head.columns.start + np.unique(indices[labelled])
        bias[columns] = 0
        if len(columns) < 2:
            continue
        pool = _pool_for(vectors[labelled], indices[labelled], pools)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(C=_LOGISTIC_C, max_iter=60).fit(
                vectors[labelled, pool], indices[labelled]
            )
        # Of two values, scikit-learn scores only the second.
        columns = columns[-len(fitted.coef_) :]
        weights[columns, pool], bias[columns] = fitted.coef_, fitted.intercept_
    return VectorModel(weights, bias)


def _pool_for(vectors: Floats, indices: NDArray[np.int64], pools: int) -> slice:
    """Return the slice of the vector that was tuned for this fact, or all for a newer fact."""
    centred = vectors - vectors.mean(axis=0)
    groups = [centred[indices == index] for index in np.unique(indices)]
    between = np.sum([len(group) * group.mean(axis=0) ** 2 for group in groups], axis=0)
    spread = (centred**2).sum(axis=0)
    explained = between.reshape(pools, -1).sum(axis=1) / spread.reshape(pools, -1).sum(axis=1)
    size, best = vectors.shape[1] // pools, int(explained.argmax())
    return slice(best * size, (best + 1) * size) if explained[best] > _TUNED_FOR else slice(None)


def _score_many(model: VectorModel, vectors: Floats) -> Floats:
    inputs = vectors if model.anchors is None else rbf_kernel(vectors @ model.anchors.T)
    scores: Floats = inputs @ model.weights.T + model.bias
    return scores
