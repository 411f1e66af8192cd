"""The models that are served: the newest learned one that fits the desk, or else the desk's own."""

import json
import logging
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db.models import QuerySet

from firstread.desk.folder import DeskFolder
from firstread.errors import DeskError, FirstreadError
from firstread.intake.gate import FullGate
from firstread.intake.spam.model import open_spam_model, spam_model_path
from firstread.readers.base import Reader
from firstread.readers.local.model import Model
from firstread.readers.local.training.cache import DeskCache
from firstread.readers.local.training.trainer import ReaderStore
from firstread.readers.registry import Readers
from firstread.server.config import LEARNED
from firstread.server.db import is_postgresql
from firstread.server.db.locks import query_column, write_transaction
from firstread.server.desks.models import WANTED, LearnedReader
from firstread.util.files import DAMAGED_ARRAYS, replacing
from firstread.util.progress import QUIET, Progress

# The start of a name: trained from the desk's own files, or learned from tickets.
OWN_PREFIX, LEARNED_PREFIX = "own/", "learned/"


def put_model_file(name: str, content: Model | bytes) -> None:
    """The first to be stored under a name stays."""
    if isinstance(content, Model):
        content.save(out := BytesIO())
        content = out.getvalue()
    query_column("INSERT INTO model_file VALUES (%s, %s) ON CONFLICT DO NOTHING", name, content)


def model_file_content(name: str) -> bytes:
    if not (found := query_column("SELECT content FROM model_file WHERE name = %s", name)):
        raise FileNotFoundError(f"the database has no model {name}")
    return bytes(found[0])


def load_model_file(name: str) -> Model:
    return _model_in(model_file_content(name))


def shared_model(name: str, train: Callable[[], Model | None]) -> Model | None:
    """Trains only if nobody has. That there is nothing to train on is agreed too."""
    try:
        content = model_file_content(name)
    except FileNotFoundError:
        put_model_file(name, train() or b"")
        content = model_file_content(name)
    return _model_in(content) if content else None


def keep_model_files(start: str, names: Collection[str]) -> None:
    query = "DELETE FROM model_file WHERE starts_with(name, %s) AND name <> ALL(%s::text[])"
    query_column(query, start, [start + name for name in names])


def _model_in(content: bytes) -> Model:
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "model")).write_bytes(content)
        return Model.load(path)


# The learned models' files, in the data folder because they derive from tickets.
#
# On PostgreSQL they are in the database, where every process finds them and erasure reaches them.


VECTORS = "vectors"


def learned_folder() -> Path:
    return Path(settings.DATA_FOLDER, LEARNED)


def save_model(file: str, model: Model) -> None:
    if is_postgresql():
        put_model_file(LEARNED_PREFIX + file, model)
        return
    learned_folder().mkdir(mode=0o700, exist_ok=True)
    with replacing(learned_folder() / file) as out:
        model.save(out)


def load_model(file: str) -> Model:
    if is_postgresql():
        return load_model_file(LEARNED_PREFIX + file)
    return Model.load(learned_folder() / file)


def sweep(*, vectors: bool = False) -> None:
    """Removes every model that nothing may use, half-written ones too, and perhaps the vectors."""
    # Listed first: an attempt names its file before it writes it.
    paths = list(learned_folder().glob("*"))
    outcomes = LearnedReader.Outcome.TRAINING, LearnedReader.Outcome.ADOPTED
    usable = LearnedReader.objects.filter(outcome__in=outcomes, retired="").exclude(file="")
    if is_postgresql():
        with write_transaction():
            keep_model_files(LEARNED_PREFIX, usable.values_list("file", flat=True))
    kept = tuple(usable.values_list("file", flat=True)) + (() if vectors else (VECTORS,))
    for path in paths:
        if not path.name.lstrip(".").startswith(kept):
            path.unlink(missing_ok=True)


Kind = LearnedReader.Kind
_log = logging.getLogger(__name__)


class Fits:
    """For each kind, the name of the desk's own model, which changes with all it is trained from.

    A learned model fits the desk for as long as that name stays the same.
    """

    def __init__(self, desk: DeskFolder, known: Mapping[str, str] | None = None) -> None:
        self._desk, self._known = desk, dict(known or {})

    def __getitem__(self, kind: str) -> str:
        if kind not in self._known:
            desk = self._desk
            is_spam = kind == Kind.SPAM
            path = spam_model_path(desk) if is_spam else ReaderStore(desk, QUIET).model_path
            self._known[kind] = path.name
        return self._known[kind]

    def of_every_kind(self) -> str:
        return json.dumps({kind: self[kind] for kind in Kind.values})


def usable() -> QuerySet[LearnedReader]:
    """Newest first."""
    adopted = LearnedReader.objects.filter(outcome=LearnedReader.Outcome.ADOPTED, retired="")
    return adopted.defer("ticket_numbers", "message_numbers").order_by("-pk")


def usable_numbers() -> list[int]:
    return list(usable().values_list("pk", flat=True))


def in_use(kind: str, fits: Fits) -> LearnedReader | None:
    return next((row for row in usable().filter(kind=kind) if row.fit == fits[kind]), None)


def load_learned(kind: str, fits: Fits) -> tuple[LearnedReader, Model] | None:
    while row := in_use(kind, fits):
        try:
            return row, load_model(row.file)
        except DAMAGED_ARRAYS as error:
            _log.warning("A learned %s cannot be read: %s", row.get_kind_display(), error)
            usable().filter(pk=row.pk).update(retired=LearnedReader.Retired.DAMAGED)
            WANTED.set(kind, True)
    return None


def _trained(kind: str, desk: DeskFolder, fits: Fits, progress: Progress) -> Model | None:
    """By name, so that the last good model is found though the desk's files are now broken."""
    if learned := load_learned(kind, fits):
        return learned[1]
    if is_postgresql():
        own = partial(_own_to_share, kind, desk, fits, progress)
        return shared_model(OWN_PREFIX + fits[kind], own)
    return _cached(kind, desk, fits)


def _cached(kind: str, desk: DeskFolder, fits: Fits) -> Model | None:
    try:
        return Model.load(DeskCache(desk).folder / fits[kind])
    except DAMAGED_ARRAYS:
        return None


def _own_to_share(kind: str, desk: DeskFolder, fits: Fits, progress: Progress) -> Model | None:
    if model := _cached(kind, desk, fits):
        return model
    if Fits(desk)[kind] != fits[kind]:
        raise FirstreadError(f"{desk.path} is not the active desk, so it cannot be trained from")
    try:
        if kind == Kind.SPAM:
            return open_spam_model(desk, progress)
        reader = ReaderStore(desk, progress).open()
    except DeskError as error:
        _log.error("No %s can be trained, so the desk does without.\n%s", Kind(kind).label, error)
        return None
    return reader.model if reader else None


class ServedReaders(Readers):
    def __init__(self, desk: DeskFolder, fits: Fits, progress: Progress) -> None:
        super().__init__(desk, progress)
        self._fits = fits

    @cached_property
    def local(self) -> Reader:
        if model := _trained(Kind.READER, self._desk, self._fits, self._progress):
            if model.note:
                self._progress.note(model.note)
            return ReaderStore(self._desk, self._progress).reader_of(model)
        if is_postgresql():
            return self.keywords
        try:
            return super().local
        except DeskError as error:
            _log.error("No reader can be trained, so the keywords reader is used.\n%s", error)
            return self.keywords


class ServedGate(FullGate):
    def __init__(self, desk: DeskFolder, fits: Fits, progress: Progress) -> None:
        super().__init__(desk, progress)
        self._fits = fits

    def spam_model(self) -> Model | None:
        try:
            model = _trained(Kind.SPAM, self._desk, self._fits, self._progress)
            return model if model or is_postgresql() else super().spam_model()
        except DeskError as error:
            _log.error("No spam filter can be trained, so no spam is held.\n%s", error)
            return None
