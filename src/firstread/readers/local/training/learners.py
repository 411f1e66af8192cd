"""The two learners: one fits the word model, and one fits a model to an encoder's vectors."""

import random
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from firstread.desk.schema import DeskSpec
from firstread.readers.local.heads import Heads, VectorModel, joined, rbf_kernel
from firstread.readers.local.training.asides import Asides
from firstread.readers.local.training.augmentation import Augmenter
from firstread.readers.local.training.examples import UNLABELLED, TrainingExample, targets_of
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.training.words import Weighting, WordTable, distinct_features
from firstread.readers.local.word_model import Floats, WordModel

Mask = NDArray[np.bool_]


class Fold(NamedTuple):
    held: Mask
    targets: NDArray[np.int64]
    """Of every example, with nothing learnt from those that are held out."""


# On some desks a ticket's opening says most, and on others any rare word may decide.
WEIGHTINGS = Weighting(), Weighting(rarity=0.5, opening=2)
_SHARE_WITH_ASIDES = 0.25
# A theme's score is divided by this power of its size, or small teams would never be chosen.
_SIZE_POWER = 0.2

_RIDGE = 0.1
_DISCRIMINANT_WEIGHT, _SHRINKAGE = 0.5, 3
_LOGISTIC_C = 3.0
# The share of a vector's variance that a fact explains, if it was tuned for that fact.
_TUNED_FOR = 0.4
_UNSEEN_BIAS = -20.0

# Kernel ridge takes memory by the square of its rows.
_MAX_ANCHORS = 11_000
# A tuned encoder has learnt its own examples, so a sample of them is enough to place the heads.
_TUNED_SAMPLE = 800
_MIN_FOR_A_VALUE = 30


def boosts_of(spec: DeskSpec, heads: Heads, examples: Sequence[TrainingExample]) -> Floats:
    """Return the factor for each column's score, which favours the small themes."""
    main, boosts = heads[spec.main_fact], np.ones(heads.width, np.float32)
    counts = Counter(each.labels[main.name] for each in examples if main.name in each.labels)
    sizes = np.array([counts[value] for value in main.values])
    boosts[main.columns] = (np.average(sizes, weights=sizes) / sizes) ** _SIZE_POWER
    return boosts


class WordLearner:
    def __init__(
        self, spec: DeskSpec, heads: Heads, examples: Sequence[TrainingExample], asides: Asides
    ) -> None:
        self._heads, self._boosts = heads, boosts_of(spec, heads, examples)
        # Copies with an aside teach that a demand or a signature is evidence of nothing.
        augmenter = Augmenter(spec, examples, asides)
        count = int(len(examples) * _SHARE_WITH_ASIDES)
        copied = random.Random(0).sample(range(len(examples)), count)
        rows = [*examples, *(augmenter.with_asides(examples[row], 1) for row in copied)]
        self._example_of_row = np.array([*range(len(examples)), *copied])
        self._features = [distinct_features(row.text) for row in rows]
        self._targets = targets_of(heads, examples)

    def table(self, weighting: Weighting) -> WordTable:
        return WordTable.of_features(self._features, self._heads.width, weighting)

    def fit(self, table: WordTable) -> WordModel:
        return self._fit(table, self._targets)

    def score_held_out(self, table: WordTable, fold: Fold) -> Floats:
        """Return the scores of the held examples, from a fit to the others."""
        targets = np.where(fold.held[:, None], UNLABELLED, fold.targets)
        return table.score(self._fit(table, targets), np.flatnonzero(fold.held))

    def _fit(self, table: WordTable, targets: NDArray[np.int64]) -> WordModel:
        model = table.fit(self._heads, targets[self._example_of_row])
        # The SVM says no with -1, which must be 0 for a boost to leave it alone.
        np.multiply(model.weights, self._boosts, out=model.weights)
        return replace(model, bias=(model.bias + 1) * self._boosts - 1)


class VectorLearner:
    def __init__(
        self, spec: DeskSpec, heads: Heads, examples: Sequence[TrainingExample], vectors: Vectors
    ) -> None:
        self._heads, self._vectors, self._main = heads, vectors, heads[spec.main_fact]
        self._boosts = boosts_of(spec, heads, examples)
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
        self._layers = vectors.of([example.text for example in used])

    @property
    def has_inner_layer(self) -> bool:
        return bool(self._layers.shape[1] > 1)

    def fit(self, with_inner: bool) -> VectorModel:
        model, made_by = self._fit_to(self._layers, self._targets, with_inner), self._vectors
        return replace(
            model, style=made_by.encoder.style, tokens=made_by.tokens, stamp=made_by.stamp
        )

    def score_held_out(self, with_inner: bool, fold: Fold) -> Floats:
        """Return the scores of the held examples, from a fit to the others, or else NaN."""
        held = fold.held
        scores = np.full((int(held.sum()), self._heads.width), np.nan, np.float32)
        layers, out = self._layers, (held & self.can_validate)[self._rows]
        if out.any():
            model = self._fit_to(layers[~out], fold.targets[self._rows][~out], with_inner)
            scores[self.can_validate[held]] = model.score_many(layers[out])
        return scores

    def _fit_to(self, layers: Floats, targets: NDArray[np.int64], with_inner: bool) -> VectorModel:
        if self._vectors.encoder.is_tuned:
            return _fit_linear(self._heads, layers[:, 0], targets, self._vectors.encoder.pools)
        inner = None
        if with_inner:
            inner = np.stack([layers[:, 1].mean(axis=0), layers[:, 1].std(axis=0) + 1e-6])
        vectors, wanted = joined(layers, inner), _one_hot(self._heads, targets)
        weights = _fit_kernel(vectors, inner, wanted * self._boosts)
        direct = np.zeros((self._heads.width, vectors.shape[1]), np.float32)
        direct[self._main.columns] = fit_discriminant(vectors, wanted[:, self._main.columns])
        bias = -direct @ vectors.mean(axis=0)
        return VectorModel(weights, bias, np.ascontiguousarray(vectors), direct, inner)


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


def _one_hot(heads: Heads, targets: NDArray[np.int64]) -> Floats:
    wanted = np.zeros((len(targets), heads.width), np.float32)
    for head, indices in zip(heads, targets.T, strict=True):
        rows = np.flatnonzero(indices != UNLABELLED)
        wanted[rows, head.columns.start + indices[rows]] = 1
    return wanted


def _fit_kernel(vectors: Floats, inner: Floats | None, wanted: Floats) -> Floats:
    """Fit kernel ridge regression, as a pretrained encoder does not separate themes linearly."""
    kernel = rbf_kernel(vectors @ vectors.T, inner)
    return np.ascontiguousarray(solve_ridge(kernel, wanted).T)


def solve_ridge(kernel: Floats, wanted: Floats) -> Floats:
    """Return the weight of each row for each column, overwriting the kernel."""
    return _solve(kernel, _RIDGE, wanted)


def fit_discriminant(vectors: Floats, wanted: Floats) -> Floats:
    """Fit a shrunk linear discriminant. Unlike the kernel, it ranks the distant themes too."""
    is_labelled = wanted.any(axis=1)
    centred, wanted = vectors[is_labelled] - vectors.mean(axis=0), wanted[is_labelled]
    means = wanted.T @ centred / np.maximum(wanted.sum(axis=0), 1)[:, None]
    within = centred - wanted @ means
    scatter = within.T @ within
    weights = _solve(scatter, _SHRINKAGE * scatter.diagonal().mean() + 1e-6, means.T).T
    weights /= np.sqrt((weights * means).sum(axis=1, keepdims=True) + 1e-12)
    usual_score = (centred @ weights.T * wanted).sum() / max(len(wanted), 1)
    scaled: Floats = weights * _DISCRIMINANT_WEIGHT / (usual_score + 1e-12)
    return scaled


def _solve(symmetric: Floats, ridge: float, wanted: Floats) -> Floats:
    """Solve a regularised system, overwriting its matrix."""
    symmetric.flat[:: len(symmetric) + 1] += ridge
    # LAPACK works in place only on column order.
    factor = cho_factor(symmetric.T, overwrite_a=True, check_finite=False)
    solution: Floats = cho_solve(factor, wanted, check_finite=False)
    return solution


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
