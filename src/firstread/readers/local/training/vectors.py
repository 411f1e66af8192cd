"""The encoder's vectors of a desk's examples, cached between trainings so that a refit is quick."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path

import numpy as np

from firstread.readers.local.encoder import Encoder, workers
from firstread.readers.local.training.cache import superseding
from firstread.readers.local.training.examples import TrainingExample
from firstread.readers.local.word_model import Floats
from firstread.util.files import ARRAY_FILE_ERRORS
from firstread.util.progress import Progress


class Vectors:
    def __init__(self, encoder: Encoder, cache: Path, progress: Progress) -> None:
        self.encoder, self._cache, self._progress = encoder, cache, progress
        self._keys: list[str] = []
        self._known: dict[str, Floats] = {}
        self._awaited: dict[str, Future[Floats]] = {}

    def request(self, examples: Sequence[TrainingExample]) -> None:
        """Start encoding, in the background, the examples that the cache lacks."""
        try:
            with self._cache.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                self._known = dict(zip(file["keys"].tolist(), file["vectors"], strict=True))
        except ARRAY_FILE_ERRORS:
            self._known = {}
        self._keys = [example.key for example in examples]
        for key, example in zip(self._keys, examples, strict=True):
            if key not in self._known and key not in self._awaited:
                self._awaited[key] = workers().submit(self.encoder.encode, example.text)

    def cancel(self) -> None:
        """Drop the texts that are still queued, so that an interrupted training can exit."""
        for future in self._awaited.values():
            future.cancel()

    @cached_property
    def matrix(self) -> Floats:
        """A row for each requested example. Waits for the encoder, and updates the cache."""
        self._progress.start("Encoding the examples", len(self._awaited))
        for key, future in self._awaited.items():
            self._known[key] = future.result()
            self._progress.advance()
        matrix = np.stack([self._known[key] for key in self._keys])
        self._known, self._awaited = {}, {}
        # Only the current examples are written, so that a deleted example leaves nothing behind.
        with superseding(self._cache) as out:
            np.savez(out, keys=np.array(self._keys), vectors=matrix)
        return matrix
