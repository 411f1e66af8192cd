"""Sentence embeddings, whitened by the desk's examples so that distance reflects topic."""

from collections.abc import Sequence

import numpy as np

from firstread.desk.examples import Example
from firstread.desk.folder import DeskFolder
from firstread.encoders.encoder import workers
from firstread.encoders.hub import UnavailableError
from firstread.errors import format_value
from firstread.readers.local.training.trainer import ReaderTrainer
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats
from firstread.topics.terms import MOST_CHARACTERS
from firstread.util.progress import QUIET
from firstread.util.vectors import normalize

_SHRINKAGE = 2.0
_NEAREST = 3
_ROWS_AT_ONCE = 500


class TopicSpace:
    """An encoder whose vectors shrink the directions in which examples of one theme differ."""

    def __init__(self, vectors: Vectors, examples: Floats, themes: Sequence[str]) -> None:
        self._vectors, self._centre = vectors, examples.mean(axis=0)
        labels, phrasing = np.array(themes), examples.copy()
        for theme in set(themes):
            phrasing[labels == theme] -= examples[labels == theme].mean(axis=0)
        variances, directions = np.linalg.eigh(phrasing.T @ phrasing / len(phrasing))
        floor = _SHRINKAGE * variances.mean() + 1e-6
        self._whitening = (directions / np.sqrt(variances + floor)).astype(np.float32)
        self._examples = self._project(examples)

    def embed(self, texts: Sequence[str]) -> Floats:
        starts = (text[:MOST_CHARACTERS] for text in texts)
        return self._project(np.stack(list(workers().map(self._vectors.encode, starts)))[:, 0])

    def similarity_to_examples(self, vectors: Floats) -> Floats:
        """Return each vector's mean cosine with its nearest examples."""
        return np.concatenate(
            [
                top_mean(vectors[row : row + _ROWS_AT_ONCE] @ self._examples.T)
                for row in range(0, len(vectors), _ROWS_AT_ONCE)
            ]
        )

    def _project(self, vectors: Floats) -> Floats:
        return normalize((vectors - self._centre) @ self._whitening)


def top_mean(cosines: Floats) -> Floats:
    """Return the mean of each row's few largest values."""
    few = min(_NEAREST, cosines.shape[1])
    means: Floats = np.partition(cosines, -few, axis=1)[:, -few:].mean(axis=1)
    return means


def topic_space_of(desk: DeskFolder, examples: Sequence[Example]) -> TopicSpace | None:
    """Return the desk's topic space, or None without a pretrained encoder and examples.

    A tuned encoder is not used, since it maps all unseen topics close together.
    """
    spec, trainer = desk.spec, ReaderTrainer(desk, QUIET)
    try:
        vectors = trainer.pretrained_vectors()
    except UnavailableError:
        return None
    if not vectors:
        return None
    training = trainer.training_set(examples)
    own = [
        row
        for row, example in enumerate(training)
        if example.origin and example.labels[spec.main_fact] != spec.main.unknown
    ]
    if not own:
        return None
    themes = [format_value(training[row].labels[spec.main_fact]) for row in own]
    return TopicSpace(
        vectors, vectors.of([training[row].text for row in own], keep_others=True)[:, 0], themes
    )
