"""The models that are served, and where their files are kept.

The newest learned model is served, or else the desk's own. One that was trained before an edit or
an upgrade serves until its replacement is ready. On SQLite, learned models are in the data folder,
because they derive from tickets. On PostgreSQL, all models are in the `model_file` table, where
every process finds them and erasure reaches them.
"""

import json
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db.models import QuerySet

from firstread.desk.examples import read_examples
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.encoders.encoder import Encoder
from firstread.encoders.hub import UnavailableError
from firstread.errors import DeskError, FirstreadError
from firstread.intake.gate import FullGate
from firstread.intake.spam.model import open_spam_model, spam_fit
from firstread.readers.base import Reader
from firstread.readers.local.carried import CarriedReader
from firstread.readers.local.model import Model, Source
from firstread.readers.local.training.cache import DeskCache, superseding
from firstread.readers.local.training.encoders import main_encoder
from firstread.readers.local.training.trainer import ReaderTrainer
from firstread.readers.registry import Readers
from firstread.server.config import LEARNED
from firstread.server.db import is_postgresql
from firstread.server.db.locks import named_lock, query_column, write_transaction
from firstread.server.db.startup import leaving_no_connection
from firstread.server.desks.lineage import Lineage, spec_of
from firstread.server.desks.models import WANTED, DeskVersion, LearnedReader, Switch
from firstread.util.files import ARRAY_FILE_ERRORS, atomic_write
from firstread.util.progress import QUIET, Progress

# The start of a name: trained from the desk's own files, or learned from tickets.
OWN_PREFIX, LEARNED_PREFIX = "own/", "learned/"
# The start of the names of the files that cache the examples' vectors, from every encoder.
VECTORS = "vectors"

# A lead rolled a model back, and nobody has resumed learning.
PAUSED = Switch("learning_paused")

Kind = LearnedReader.Kind
_log = logging.getLogger(__name__)


class Fits:
    """For each kind, a name that changes with the desk's examples, facts and encoder."""

    def __init__(self, desk: DeskFolder, known: Mapping[str, str] | None = None) -> None:
        self._desk, self._known = desk, dict(known or {})

    def __getitem__(self, kind: str) -> str:
        if kind not in self._known:
            desk = self._desk
            is_spam = kind == Kind.SPAM
            self._known[kind] = spam_fit(desk) if is_spam else ReaderTrainer(desk, QUIET).fit
        return self._known[kind]

    def own_path(self, kind: str) -> Path:
        """Return where the desk's own model is cached. An upgrade may change its name."""
        return DeskCache(self._desk).model_path(self[kind])

    def recipe(self, kind: str) -> str:
        """Return a name that changes with all that a model is made from, the code included."""
        return self.own_path(kind).name

    def is_current(self, row: LearnedReader) -> bool:
        """Return whether an attempt was made with today's desk and code."""
        return row.fit == self.recipe(row.kind)

    def trained_under(self, row: LearnedReader) -> DeskSpec:
        """Return the desk as it was when a model was learned, as far as the model depends on it."""
        if row.fit.startswith(Path(self[row.kind]).stem):
            return self._desk.spec
        # Version 0.1.0 did not record it.
        earlier = DeskVersion.objects.filter(first_served__lte=row.created).order_by("first_served")
        version = row.desk_version or earlier.values_list("pk", flat=True).last()
        return spec_of(version) if version else self._desk.spec

    def is_of_this_desk(self, row: LearnedReader) -> bool:
        """Return whether a model was learned for this desk, and not for one served before it."""
        return Lineage(self._desk.spec).descends_from(self.trained_under(row))

    def can_train(self, kind: str) -> bool:
        """Return whether the desk's files on this machine are still those that the name is of."""
        try:
            return Fits(self._desk)[kind] == self[kind]
        except (FirstreadError, OSError):
            return False

    def of_every_kind(self) -> str:
        """Return the names as a JSON object, by kind."""
        return json.dumps({kind: self[kind] for kind in Kind.values})


class ServedTrainer(ReaderTrainer):
    """On PostgreSQL, one machine trains the desk's own model for other languages, for all."""

    def __init__(
        self, desk: DeskFolder, fits: Fits, progress: Progress, *, may_wait: bool = True
    ) -> None:
        super().__init__(desk, progress, may_wait=may_wait)
        self._fits = fits

    @leaving_no_connection()
    def cached_model(self) -> Model | None:
        fits, path = self._fits, self._fits.own_path(Kind.READER)
        if is_postgresql() or not fits.can_train(Kind.READER):
            return _made_by_any_version(path, fits[Kind.READER])
        return _cached(path)

    @leaving_no_connection()
    def train_for_other_languages(self) -> Model:
        with named_lock("languages", wait=True):
            # Another process, or the reader that this one replaced, may just have done it.
            if model := self.if_multilingual(self.cached_model()):
                return model
            path = self._fits.own_path(Kind.READER)
            model = self.if_multilingual(_cached(path)) or self._train_into(path)
            if is_postgresql():
                with write_transaction():
                    query_column("DELETE FROM model_file WHERE name = %s", OWN_PREFIX + path.name)
                    put_model_file(OWN_PREFIX + path.name, model)
            return model

    def _train_into(self, path: Path) -> Model:
        if not self._fits.can_train(Kind.READER):
            raise UnavailableError("the examples of the desk in service are not on this machine")
        self._progress.note("Training the reader for other languages. The result is kept.")
        model = self.train_on(read_examples(self._desk), path.parent, multilingual=True).model
        if not self._fits.can_train(Kind.READER):
            # An example may have been erased meanwhile, and nothing made from it may stay.
            for vectors in path.parent.glob(f"{VECTORS}*"):
                vectors.unlink(missing_ok=True)
            raise UnavailableError("the desk's examples changed during training")
        with superseding(path) as out:
            model.save(out)
        return model


class ServedReaders(Readers):
    """The desk's readers. The local one prefers a learned model, and falls back on keywords."""

    def __init__(self, desk: DeskFolder, fits: Fits, progress: Progress, *, may_wait: bool) -> None:
        super().__init__(desk, progress)
        self._fits = fits
        self._trainer = ServedTrainer(desk, fits, progress, may_wait=may_wait)

    @cached_property
    def local(self) -> Reader:
        row, model = load_learned(Kind.READER, self._fits) or (None, None)
        if row and model and not self._fits.is_current(row):
            return self._carried(model, self._fits.trained_under(row))
        if model := model or _own_model(Kind.READER, self._desk, self._fits, self._progress):
            if model.note:
                self._progress.note(model.note)
            return self._trainer.reader_of(model)
        if is_postgresql():
            return self.keywords
        try:
            return self._trainer.open() or super().local
        except DeskError as error:
            _log.error("No reader can be trained, so the keywords reader is used.\n%s", error)
            return self.keywords

    def _carried(self, model: Model, then: DeskSpec) -> Reader:
        """Return a reader for today's desk from a model that was learned for an earlier version."""
        spec, lineage = self._spec, Lineage(self._spec)
        themes = {value: lineage.theme(value) for value in model.heads[spec.main_fact].values}
        open_encoder = partial(self._open_encoder_of, model, then)
        multilingual = self._trainer.reader_of(model).multilingual
        return CarriedReader(spec, model, themes, open_encoder, multilingual)

    def _open_encoder_of(self, model: Model, then: DeskSpec) -> Encoder | None:
        """Return the encoder that a model was trained with. No other's vectors mean anything."""
        with suppress(FirstreadError, OSError):
            files = main_encoder(replace(self._desk, spec=then))
            # A tuned one is pinned by its hash, wherever its file now is. 0.1.0 kept no stamp.
            if files and (
                then.reader.tuned or model.vectors[Source.ENCODER].stamp in (files.stamp, "")
            ):
                return files.open(self._progress)
        self._progress.note("The learned reader uses words alone until it has been retrained.")
        return None


class ServedGate(FullGate):
    """The desk's gate. Its spam filter prefers a learned model, and is left out if broken."""

    def __init__(self, desk: DeskFolder, fits: Fits, progress: Progress) -> None:
        super().__init__(desk, progress)
        self._fits = fits

    def spam_model(self) -> Model | None:
        try:
            if learned := load_learned(Kind.SPAM, self._fits):
                return learned[1]
            model = _own_model(Kind.SPAM, self._desk, self._fits, self._progress)
            return model if model or is_postgresql() else super().spam_model()
        except DeskError as error:
            _log.error("No spam filter can be trained, so no spam is held.\n%s", error)
            return None


def usable_models() -> QuerySet[LearnedReader]:
    """Return the learned models that were adopted and are not retired, newest first."""
    adopted = LearnedReader.objects.filter(outcome=LearnedReader.Outcome.ADOPTED, retired="")
    return adopted.defer("ticket_numbers", "message_numbers").order_by("-pk")


def usable_numbers() -> list[int]:
    return list(usable_models().values_list("pk", flat=True))


def model_in_use(kind: str, fits: Fits) -> LearnedReader | None:
    """Return the newest usable model of a kind that was learned for this desk."""
    return next(filter(fits.is_of_this_desk, usable_models().filter(kind=kind)), None)


def load_learned(kind: str, fits: Fits) -> tuple[LearnedReader, Model] | None:
    """Return the learned model in use, with its row. One with a damaged file is retired."""
    while row := model_in_use(kind, fits):
        try:
            return row, load_model(row.file)
        except ARRAY_FILE_ERRORS as error:
            _log.warning("A learned %s cannot be read: %s", row.get_kind_display(), error)
            with write_transaction():
                usable_models().filter(pk=row.pk).update(retired=LearnedReader.Retired.DAMAGED)
                WANTED.set(kind, True)
    return None


def _own_model(kind: str, desk: DeskFolder, fits: Fits, progress: Progress) -> Model | None:
    """Return the desk's own model, by name, so the last good one serves if its files are broken."""
    path = fits.own_path(kind)
    if not fits.can_train(kind) and (last_good := _made_by_any_version(path, fits[kind])):
        return last_good
    if is_postgresql():
        return shared_model(OWN_PREFIX + path.name, partial(_train_own, kind, desk, fits, progress))
    return _cached(path)


def _made_by_any_version(path: Path, fit: str) -> Model | None:
    """Return the own model at `path`, or else one with the same fit that another version made."""
    stem = Path(fit).stem
    if not is_postgresql():
        return next(filter(None, map(_cached, [path, *path.parent.glob(f"{stem}*")])), None)
    query = "SELECT content FROM model_file WHERE starts_with(name, %s) ORDER BY name <> %s LIMIT 1"
    found = query_column(query, OWN_PREFIX + stem, OWN_PREFIX + path.name)
    return _parse_model(bytes(found[0])) if found and found[0] else None


def _cached(path: Path) -> Model | None:
    try:
        return Model.load(path)
    except ARRAY_FILE_ERRORS:
        return None


def _train_own(kind: str, desk: DeskFolder, fits: Fits, progress: Progress) -> Model | None:
    """Return the desk's own model, from this machine's cache or by training it."""
    if model := _cached(fits.own_path(kind)):
        return model
    if not fits.can_train(kind):
        raise FirstreadError(f"{desk.path} is not the active desk, so it cannot be trained from")
    try:
        if kind == Kind.SPAM:
            return open_spam_model(desk, progress)
        reader = ReaderTrainer(desk, progress).open()
    except DeskError as error:
        _log.error("No %s can be trained, so the desk does without.\n%s", Kind(kind).label, error)
        return None
    return reader.model if reader else None


def learned_folder() -> Path:
    return Path(settings.DATA_FOLDER, LEARNED)


def save_model(file: str, model: Model) -> None:
    """Store a learned model."""
    if is_postgresql():
        put_model_file(LEARNED_PREFIX + file, model)
        return
    learned_folder().mkdir(mode=0o700, exist_ok=True)
    with atomic_write(learned_folder() / file) as out:
        model.save(out)


def load_model(file: str) -> Model:
    """Load a learned model."""
    if is_postgresql():
        return _parse_model(model_file_content(LEARNED_PREFIX + file))
    return Model.load(learned_folder() / file)


def delete_unused_files(*, vectors: bool = False) -> None:
    """Delete the files of unusable or half-written learned models, and the `vectors` if asked."""
    # Listed first: an attempt names its file before it writes it.
    paths = list(learned_folder().glob("*"))
    outcomes = LearnedReader.Outcome.TRAINING, LearnedReader.Outcome.ADOPTED
    needed = LearnedReader.objects.filter(outcome__in=outcomes, retired="").exclude(file="")
    if is_postgresql():
        with write_transaction():
            keep_model_files(LEARNED_PREFIX, needed.values_list("file", flat=True))
    kept = tuple(needed.values_list("file", flat=True)) + (() if vectors else (VECTORS,))
    for path in paths:
        if not path.name.lstrip(".").startswith(kept):
            path.unlink(missing_ok=True)


def put_model_file(name: str, content: Model | bytes) -> None:
    """Store a model in PostgreSQL, unless there is one of that name."""
    if isinstance(content, Model):
        content.save(out := BytesIO())
        content = out.getvalue()
    query_column("INSERT INTO model_file VALUES (%s, %s) ON CONFLICT DO NOTHING", name, content)


def model_file_content(name: str) -> bytes:
    if not (found := query_column("SELECT content FROM model_file WHERE name = %s", name)):
        raise FileNotFoundError(f"the database has no model {name}")
    return bytes(found[0])


def shared_model(name: str, train: Callable[[], Model | None]) -> Model | None:
    """Return a model from PostgreSQL, training and storing it if no process has yet.

    An empty file records that there was nothing to train on.
    """
    try:
        content = model_file_content(name)
    except FileNotFoundError:
        put_model_file(name, train() or b"")
        content = model_file_content(name)
    return _parse_model(content) if content else None


def keep_model_files(prefix: str, names: Collection[str]) -> None:
    """Delete the models in PostgreSQL that have a prefix, except those named."""
    query = "DELETE FROM model_file WHERE starts_with(name, %s) AND name <> ALL(%s::text[])"
    query_column(query, prefix, [prefix + name for name in names])


def _parse_model(content: bytes) -> Model:
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "model")).write_bytes(content)
        return Model.load(path)
