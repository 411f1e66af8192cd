"""Self-training: guessing the themes of unlabelled tickets, so that a reader can learn from them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.readers.local.training.examples import UNLABELLED
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats

# With this many examples a theme, guesses teach nothing more.
_ENOUGH_PER_THEME = 50
_NEIGHBOURS = 8
_ROWS_AT_ONCE = 500
_LATENT_SIZE = 200


def wants_unlabelled(spec: DeskSpec, examples: Sequence[Example]) -> bool:
    """Return whether a reader of these examples would learn from unlabelled tickets too."""
    by_people = sum(not example.is_model_labelled for example in examples)
    return by_people < _ENOUGH_PER_THEME * len(spec.offered(spec.main_fact))


def topic_vectors(texts: Sequence[str], vectors: Vectors | None) -> Floats:
    """Return a unit vector for each text: the encoder's or, without one, from its words."""
    if vectors:
        return vectors.of(texts, keep_others=True)[:, 0]
    from sklearn.utils.extmath import randomized_svd

    from firstread.readers.local.training.words import WordTable

    left, strengths, _ = randomized_svd(WordTable.of(texts, 1).matrix, _LATENT_SIZE, random_state=0)
    return normalize(left * strengths).astype(np.float32)


class SelfTrainer:
    """`tickets` are vectors of real tickets, labelled or not."""

    def __init__(self, tickets: Floats) -> None:
        self._centre = tickets.mean(axis=0)
        self.vectors = normalize(tickets - self._centre)

    def probabilities(
        self, labels: NDArray[np.int64], names: Floats, named: NDArray[np.int64]
    ) -> Floats:
        """Return each ticket's probability of each theme.

        `labels` has each ticket's theme, or UNLABELLED. `names` are vectors of what describes the
        themes `named`, and every theme has one.
        """
        width = int(named.max()) + 1
        known = labels != UNLABELLED
        anchors = np.concatenate([normalize(names - self._centre), self.vectors[known]])
        centres = normalize(np.eye(width, dtype=np.float32)[[*named, *labels[known]]].T @ anchors)
        probs: Floats = softmax(self.vectors @ centres.T * 10, axis=1)
        return (probs + self.graph @ probs) / 2

    @cached_property
    def graph(self) -> csr_array:
        return nearest(self.vectors, _NEIGHBOURS)


def nearest(vectors: Floats, count: int) -> csr_array:
    """Return, in each row, the cosines of a unit vector with itself and its nearest others."""
    size, reach = len(vectors), min(count + 1, len(vectors))
    found, cosines = [], []
    for start in range(0, size, _ROWS_AT_ONCE):
        block = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        found.append(np.argpartition(-block, reach - 1)[:, :reach].copy())
        cosines.append(np.take_along_axis(block, found[-1], axis=1).clip(0))
    places = np.arange(size).repeat(reach), np.concatenate(found).ravel()
    return csr_array((np.concatenate(cosines).ravel(), places), (size, size))


def normalize(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return scaled
