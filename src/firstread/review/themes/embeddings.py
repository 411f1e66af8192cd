"""A pretrained encoder's vectors, bent by the desk's examples to tell its kind of topic apart."""

from collections.abc import Sequence

import numpy as np

from firstread.desk.examples import Example
from firstread.desk.folder import DeskFolder
from firstread.errors import spell
from firstread.readers.local.encoder import Encoder, workers
from firstread.readers.local.training.cache import DeskCache
from firstread.readers.local.training.encoders import (
    UnavailableError,
    encoder_in_folder,
    encoder_on_hub,
)
from firstread.readers.local.training.examples import training_examples
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats
from firstread.review.themes.clusters import unit
from firstread.review.themes.signals import MOST_CHARACTERS
from firstread.util.progress import QUIET

_SHRINKAGE = 2.0
_NEAREST = 3
_ROWS_AT_ONCE = 500


class Meaning:
    def __init__(self, encoder: Encoder, examples: Floats, themes: Sequence[str]) -> None:
        """Directions in which one theme's examples differ are mere phrasing, and are shrunk."""
        self._encoder, self._centre = encoder, examples.mean(axis=0)
        labels, phrasing = np.array(themes), examples.copy()
        for theme in set(themes):
            phrasing[labels == theme] -= examples[labels == theme].mean(axis=0)
        variances, directions = np.linalg.eigh(phrasing.T @ phrasing / len(phrasing))
        floor = _SHRINKAGE * variances.mean() + 1e-6
        self._bend = (directions / np.sqrt(variances + floor)).astype(np.float32)
        self._examples = self._bent(examples)

    def of(self, texts: Sequence[str]) -> Floats:
        starts = (text[:MOST_CHARACTERS] for text in texts)
        return self._bent(np.stack(list(workers().map(self._encoder.encode, starts))))

    def familiarity(self, vectors: Floats) -> Floats:
        """How like each is to the examples that are most like it."""
        return np.concatenate(
            [
                closest(vectors[row : row + _ROWS_AT_ONCE] @ self._examples.T)
                for row in range(0, len(vectors), _ROWS_AT_ONCE)
            ]
        )

    def _bent(self, vectors: Floats) -> Floats:
        return unit((vectors - self._centre) @ self._bend)


def closest(cosines: Floats) -> Floats:
    """The mean of each row's few largest."""
    few = min(_NEAREST, cosines.shape[1])
    means: Floats = np.partition(cosines, -few, axis=1)[:, -few:].mean(axis=1)
    return means


def meaning_of(desk: DeskFolder, examples: Sequence[Example]) -> Meaning | None:
    """None without a pretrained encoder. A tuned one lumps together all that it never saw."""
    spec = desk.spec
    if not (name := spec.reader.encoder):
        return None
    lessons = training_examples(spec, examples)
    own = [
        row
        for row, lesson in enumerate(lessons)
        if lesson.origin and lesson.labels[spec.main_fact] != spec.main.unknown
    ]
    if not own:
        return None
    try:
        files = encoder_in_folder(desk, name) or encoder_on_hub(name, QUIET)
    except UnavailableError:
        return None
    # Training has left these very vectors in the cache, unless it used a tuned encoder.
    cache = DeskCache(desk).path("untuned" if spec.reader.tuned else "vectors", files.stamp)
    vectors = Vectors(files.open(), cache, QUIET)
    vectors.request(lessons)
    themes = [spell(lessons[row].labels[spec.main_fact]) for row in own]
    try:
        return Meaning(vectors.encoder, vectors.matrix[own], themes)
    finally:
        vectors.cancel()
