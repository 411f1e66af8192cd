"""py3langid's model, unpacked once so that later runs map it from disk and start at once."""

import math
import threading
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from py3langid.langid import MODEL_DIR, MODEL_FILE, visit_counts
from py3langid.modelio import load_model

from firstread import settings
from firstread.language.codes import CODES, COMMON, ENGLISH
from firstread.util.files import ARRAY_FILE_ERRORS, atomic_write

# Log odds before a word is read. Terse or misspelt English looks like many languages, and those
# seldom look like English.
_PRIOR = np.array([3.0 if code == ENGLISH else 0.0 if code in COMMON else -3.0 for code in CODES])
_SHARPNESS = 1.25
_unpacking = threading.Lock()


class _Arrays(NamedTuple):
    weights: NDArray[Any]
    """The log probability of each byte sequence in each of `CODES`."""
    moves: NDArray[Any]
    """With `rows` and `features`, the automaton that finds those sequences."""
    rows: NDArray[Any]
    features: NDArray[Any]


def probabilities(text: str) -> dict[str, float]:
    """Return the probability of each language, or nothing if the model knows none of the text."""
    weights, moves, rows, features = _model()
    data = unicodedata.normalize("NFC", text).encode(errors="replace")
    if not (counts := visit_counts(moves.data, rows.data, features.data, data)):
        return {}
    evidence = weights.take(list(counts), axis=0).sum(axis=0)
    # The sequences overlap, so their sum overstates the evidence, and more so in a longer text.
    scores = evidence * (_SHARPNESS / math.sqrt(len(data))) + _PRIOR
    odds = np.exp(scores - scores.max())
    return dict(zip(CODES, (odds / odds.sum()).tolist(), strict=True))


@cache
def _model() -> _Arrays:
    packed = (MODEL_DIR / MODEL_FILE).stat().st_size
    folder = settings.home() / "languages" / f"{crc32(repr((packed, CODES)).encode()):08x}"
    paths = [folder / f"{name}.npy" for name in _Arrays._fields]
    with _unpacking:
        with suppress(*ARRAY_FILE_ERRORS):
            return _Arrays(*(np.asarray(np.load(path, mmap_mode="r")) for path in paths))
        arrays = _unpack()
        # A home that cannot be written to only costs the unpacking each time.
        with suppress(OSError):
            for path, array in zip(paths, arrays, strict=True):
                with atomic_write(path) as out:
                    np.save(out, array)
        return arrays


def _unpack() -> _Arrays:
    weights, _, classes, moves, rows, features = load_model(MODEL_DIR / MODEL_FILE)
    # A language with two alphabets has a column for each.
    columns = [weights[:, np.equal(classes, code)].max(axis=1) for code in CODES]
    return _Arrays(
        np.stack(columns, axis=1, dtype=np.float32),
        np.asarray(moves),
        np.asarray(rows, dtype=np.uint32) << 8,
        np.asarray(features, dtype=np.int32),
    )
