"""The cache of a desk's trained models and vectors, under FIRSTREAD_HOME.

A model's fit names the desk's examples and facts, and stays the same through an upgrade. The name
of a desk's own model adds the code and corpus that made it, so an upgrade trains that one again.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from firstread import data
from firstread.desk.folder import DeskFolder
from firstread.settings import home
from firstread.util.files import atomic_write, digest_files

# Part of every model's fit. Change it only when a desk's own model from before must not be used.
_MODEL_FORMAT = "dda8cb485ca81a8339e843719f0b20385c0aa58e0071f19df6e74138c1a9f093"
# The package's files that each kind of model is made by.
_SHARED = (
    *("readers/local/**/*.py", "encoders/*.py", "language/*.py", "parts/*.py", "data/*.npz"),
    *("data/corpus/*", "desk/examples.py", "util/text.py"),
)
_MADE_BY = {"reader": _SHARED, "spam": (*_SHARED, "intake/spam/*.py")}
# A learned model records these for itself, so they are no part of a fit.
_OWN_SETTINGS = {"tokens", "multilingual", "tuned_multilingual"}
_PACKAGE = data.DATA.parent


class DeskCache:
    def __init__(self, desk: DeskFolder) -> None:
        self._desk = desk
        self.folder = home() / "trained" / _short_hash(str(desk.home.resolve()))

    def path(self, kind: str, *inputs: object) -> Path:
        """Return the path of a file whose name changes with `inputs`."""
        return self.folder / f"{kind}-{_short_hash(inputs)}.npz"

    def fit(self, kind: str, *inputs: object) -> str:
        """Return a name that changes with `inputs`, and with the desk's examples and facts."""
        return self.path(
            kind,
            _MODEL_FORMAT,
            digest_files(self._desk.tables("examples")),
            self._desk.spec.model_dump(mode="json", include={"main_fact", "facts", "watched"}),
            *inputs,
        ).name

    def model_path(self, fit: str) -> Path:
        """Return the path of the desk's own model with this fit, as this version trains it."""
        made_by = (
            _digest_of_makers(fit.partition("-")[0]),
            digest_files(self._desk.tables("asides")),
            self._desk.spec.reader.model_dump(include=_OWN_SETTINGS),
        )
        return self.folder / f"{Path(fit).stem}-{_short_hash(made_by)}.npz"


@cache
def _digest_of_makers(kind: str) -> str:
    found = (path for pattern in _MADE_BY[kind] for path in _PACKAGE.glob(pattern))
    return digest_files(sorted(found))


@contextmanager
def superseding(path: Path) -> Iterator[BinaryIO]:
    """Write a file of the cache, and then remove the older ones of its kind."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic_write(path) as out:
        yield out
    for older in path.parent.glob(path.name.partition("-")[0] + "-*"):
        if older != path:
            older.unlink(missing_ok=True)


def _short_hash(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]
