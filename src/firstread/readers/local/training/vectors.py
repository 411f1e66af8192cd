"""The vectors of a desk's lessons, kept between trainings so that a refit takes seconds."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path

import numpy as np

from firstread.readers.local.encoder import Encoder, workers
from firstread.readers.local.training.cache import superseding
from firstread.readers.local.training.examples import TrainingExample
from firstread.readers.local.word_model import Floats
from firstread.util.files import DAMAGED_ARRAYS
from firstread.util.progress import Progress


class Vectors:
    def __init__(self, encoder: Encoder, cache: Path, progress: Progress) -> None:
        self.encoder, self._cache, self._progress = encoder, cache, progress
        self._keys: list[str] = []
        self._known: dict[str, Floats] = {}
        self._awaited: dict[str, Future[Floats]] = {}

    def request(self, lessons: Sequence[TrainingExample]) -> None:
        try:
            with self._cache.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                self._known = dict(zip(file["keys"].tolist(), file["vectors"], strict=True))
        except DAMAGED_ARRAYS:
            self._known = {}
        self._keys = [lesson.key for lesson in lessons]
        for key, lesson in zip(self._keys, lessons, strict=True):
            if key not in self._known and key not in self._awaited:
                self._awaited[key] = workers().submit(self.encoder.encode, lesson.text)

    def cancel(self) -> None:
        """Or an interrupted training would not exit until every text was encoded."""
        for future in self._awaited.values():
            future.cancel()

    @cached_property
    def matrix(self) -> Floats:
        self._progress.start("Encoding the examples", len(self._awaited))
        for key, future in self._awaited.items():
            self._known[key] = future.result()
            self._progress.advance()
        matrix = np.stack([self._known[key] for key in self._keys])
        self._known, self._awaited = {}, {}
        # Only today's lessons are written, so that a deleted example leaves nothing behind.
        with superseding(self._cache) as out:
            np.savez(out, keys=np.array(self._keys), vectors=matrix)
        return matrix
