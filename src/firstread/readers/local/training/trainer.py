"""Opening a desk's local reader from the model cache, training it, and tuning its encoder."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from firstread.desk.editor import with_key
from firstread.desk.examples import Example, read_examples
from firstread.desk.folder import DeskFolder
from firstread.desk.source import Source
from firstread.errors import InputError
from firstread.readers.local.encoder import Encoder
from firstread.readers.local.model import Model
from firstread.readers.local.reader import LocalReader
from firstread.readers.local.training import encoders
from firstread.readers.local.training.asides import read_asides
from firstread.readers.local.training.cache import DeskCache, superseding
from firstread.readers.local.training.encoders import TUNED_FILE, EncoderFiles, UnavailableError
from firstread.readers.local.training.examples import training_examples
from firstread.util.files import ARRAY_FILE_ERRORS, atomic_write
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.readers.local.training.fit import Validation


class ReaderTrainer:
    def __init__(self, desk: DeskFolder, progress: Progress) -> None:
        self._desk, self._progress = desk, progress
        self._cache = DeskCache(desk)

    def open(self) -> LocalReader | None:
        """Return the cached reader, or train one. None if the desk has no examples."""
        try:
            model = Model.load(self.model_path)
        except ARRAY_FILE_ERRORS:
            trained = self.train()
            return trained and trained[0]
        if model.note:
            self._progress.note(model.note)
        return self.reader_of(model)

    def train(self, *, thorough: bool = False) -> "tuple[LocalReader, Validation] | None":
        """Train and cache the desk's reader. None if the desk has no examples."""
        if not (examples := read_examples(self._desk)):
            return None
        self._progress.note(
            f"Training the reader on {len(examples):,} examples. The result is kept."
        )
        model, validation = self._fit(examples, self._cache.folder, thorough)
        with superseding(self.model_path) as out:
            model.save(out)
        return self.reader_of(model), validation

    def train_on(self, examples: Sequence[Example], vectors_in: Path) -> LocalReader:
        """Train on any examples, writing only to `vectors_in` and not to the desk's cache."""
        return self.reader_of(self._fit(examples, vectors_in, thorough=False)[0])

    def reader_of(self, model: Model) -> LocalReader:
        return LocalReader(self._desk.spec, model, lambda: self._encoder)

    def _fit(
        self, examples: Sequence[Example], vectors_in: Path, thorough: bool
    ) -> "tuple[Model, Validation]":
        from firstread.readers.local.training.fit import fit_model
        from firstread.readers.local.training.vectors import Vectors

        spec, progress = self._desk.spec, self._progress
        vectors = note = None
        try:
            if files := self._encoder_files:
                vectors = Vectors(self._encoder, self._vectors_path(files, vectors_in), progress)
        except UnavailableError as error:
            note = f"The reader uses words alone, because {error}. `firstread train` tries again."
            progress.note(note)
        try:
            training_set, asides = training_examples(spec, examples), read_asides(self._desk)
            model, validation = fit_model(
                spec, training_set, asides, vectors, progress, thorough=thorough
            )
        finally:
            if vectors:
                vectors.cancel()
        return replace(model, note=note), validation

    def _vectors_path(self, files: EncoderFiles, folder: Path) -> Path:
        """Return the vectors' file in `folder`, which starts as a copy of the desk's own."""
        own = self._cache.path("vectors", files.stamp)
        path = folder / own.name
        if own.exists() and not path.exists():
            with superseding(path) as out:
                out.write(own.read_bytes())
        return path

    @cached_property
    def model_path(self) -> Path:
        """The cached model's file, whose name changes with everything it is trained from."""
        return self._cache.model_path(self.fit)

    @cached_property
    def fit(self) -> str:
        """What a learned reader must have been trained from to serve this desk."""
        settings = self._desk.spec.reader.model_dump(include={"tuned", "encoder", "languages"})
        own = self._own_encoder_files
        return self._cache.fit("reader", settings, own and own.stamp)

    @cached_property
    def _own_encoder_files(self) -> EncoderFiles | None:
        settings = self._desk.spec.reader
        if settings.tuned:
            return encoders.tuned_encoder(self._desk)
        return (
            encoders.encoder_in_folder(self._desk, settings.encoder) if settings.encoder else None
        )

    @cached_property
    def _encoder_files(self) -> EncoderFiles | None:
        name = self._desk.spec.reader.encoder
        if self._own_encoder_files or not name:
            return self._own_encoder_files
        return encoders.encoder_on_hub(name, self._progress)

    @cached_property
    def _encoder(self) -> Encoder:
        assert self._encoder_files, "a model has vectors only if its desk has an encoder"
        return self._encoder_files.open()


def tune_desk(desk: DeskFolder, progress: Progress) -> None:
    """Fine-tune an encoder, write it to the desk's folder, and pin its hash in desk.yaml."""
    if desk.is_built_in:
        raise InputError(desk.read_only_message)
    if not all(map(find_spec, ("torch", "transformers", "onnx", "onnxscript"))):
        raise InputError("tuning needs the tune extra: in a checkout, pip install '.[tune]'")
    if not (examples := read_examples(desk)):
        raise InputError("the desk has no examples to tune on")
    from firstread.readers.local.training.tuning.recipe import tune

    base = desk.spec.reader.tune.base
    if (desk.path / base).is_dir():
        base = str(desk.path / base)
    else:
        progress.note(f"Tuning {base}, which is downloaded from Hugging Face if it is not here.")
    encoder = tune(
        desk.spec, base, training_examples(desk.spec, examples), read_asides(desk), progress
    )
    with atomic_write(desk.path / TUNED_FILE) as out:
        out.write(encoder)
    # Read again, since someone may have edited the desk during the tuning.
    text = Source.read(desk.source.path).text
    with atomic_write(desk.source.path) as out:
        out.write(with_key(text, ("reader", "tuned"), hashlib.sha256(encoder).hexdigest()).encode())
