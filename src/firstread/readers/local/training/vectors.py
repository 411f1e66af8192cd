"""An encoder's vectors of a desk's examples, cached between trainings so that a refit is quick."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from firstread.encoders.encoder import MAX_WORKERS, Encoder, workers
from firstread.readers.local.training.cache import superseding
from firstread.readers.local.training.examples import key_of
from firstread.readers.local.word_model import Floats
from firstread.util.files import ARRAY_FILE_ERRORS
from firstread.util.progress import Progress

_SAVE_EVERY_SECONDS = 20


@dataclass(frozen=True)
class Vectors:
    encoder: Encoder
    stamp: str
    tokens: int
    cache: Path
    progress: Progress

    def of(self, texts: Sequence[str], *, keep_others: bool = False) -> Floats:
        """Return the layers of each text. What is encoded is kept, even if this is interrupted.

        Other texts' vectors are dropped, so that a deleted example leaves nothing behind.
        """
        keys = [key_of(text) for text in texts]
        by_key, cached = dict(zip(keys, texts, strict=True)), self._load()
        known = {key: each for key, each in cached.items() if keep_others or key in by_key}
        missing = {key: text for key, text in by_key.items() if key not in known}
        self.progress.start("Encoding the examples", len(missing))
        saved_at = time.monotonic()
        try:
            for key, vector in zip(missing, self._encode_all(list(missing.values())), strict=True):
                known[key] = vector
                self.progress.advance()
                if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                    self._save(known)
                    saved_at = time.monotonic()
        finally:
            if known.keys() != cached.keys():
                self._save(known)
        return np.stack([known[key] for key in keys])

    def encode(self, text: str) -> Floats:
        return self.encoder.encode_layers(text, tokens=self.tokens)

    def _encode_all(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Few texts are queued at once, since live tickets wait in the same queue."""
        queued: deque[Future[Floats]] = deque()
        for text in texts:
            queued.append(workers().submit(self.encode, text))
            if len(queued) > MAX_WORKERS:
                yield queued.popleft().result()
        yield from (future.result() for future in queued)

    def _load(self) -> dict[str, Floats]:
        try:
            with self.cache.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                return dict(zip(file["keys"].tolist(), file["vectors"], strict=True))
        except ARRAY_FILE_ERRORS:
            return {}

    def _save(self, known: dict[str, Floats]) -> None:
        with superseding(self.cache) as out:
            np.savez(out, keys=np.array(list(known)), vectors=np.array(list(known.values())))
