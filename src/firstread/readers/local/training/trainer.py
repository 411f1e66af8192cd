"""Opening a desk's local reader from the model cache, and training it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from firstread.desk.examples import Example, read_examples
from firstread.desk.folder import DeskFolder
from firstread.desk.unlabelled import MOST_UNLABELLED, UNLABELLED, read_unlabelled
from firstread.encoders.encoder import Encoder
from firstread.encoders.hub import UnavailableError
from firstread.encoders.pretrained import Pretrained
from firstread.language.codes import ENGLISH
from firstread.language.detection import languages_of
from firstread.readers.local.model import Model, Source
from firstread.readers.local.multilingual import Multilingual, Prepared
from firstread.readers.local.reader import LocalReader
from firstread.readers.local.training.cache import DeskCache, superseding
from firstread.readers.local.training.encoders import (
    Tuned,
    main_encoder,
    multilingual_encoder,
    pretrained_encoder,
)
from firstread.util.files import ARRAY_FILE_ERRORS, digest_files
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.readers.local.training.calibration import Validation
    from firstread.readers.local.training.examples import TrainingExample
    from firstread.readers.local.training.vectors import Vectors

# The kinds of file that cache each source's vectors.
VECTOR_KINDS = {Source.ENCODER: "vectors", Source.MULTILINGUAL: "vectors_multilingual"}


def is_trainable(desk: DeskFolder) -> bool:
    """Return whether a desk has anything to train on. An encoder can read by names alone."""
    return bool(desk.spec.reader.encoder or desk.tables(UNLABELLED) or desk.tables("examples"))


class ReaderTrainer:
    """Unless it `may_wait`, its readers refuse other languages until they are ready for them."""

    def __init__(self, desk: DeskFolder, progress: Progress, *, may_wait: bool = True) -> None:
        self._desk, self._progress, self._may_wait = desk, progress, may_wait
        self._cache = DeskCache(desk)
        self._opened: dict[str, Encoder] = {}

    def open(self) -> LocalReader | None:
        """Return the cached reader, or train one. None if there is nothing to train on."""
        if not (model := self.cached_model()):
            trained = self.train()
            return trained and trained[0]
        if model.note:
            self._progress.note(model.note)
        return self.reader_of(model)

    def train(
        self, *, thorough: bool = False, multilingual: bool = False
    ) -> "tuple[LocalReader, Validation] | None":
        """Train and cache the desk's reader. None if there is nothing to train on.

        An encoder needs no examples, since it can read by the themes' names.
        """
        examples = read_examples(self._desk)
        if not (examples or self._desk.tables(UNLABELLED) or self._desk.spec.reader.encoder):
            return None
        purpose = " for other languages" * multilingual
        material = f"{len(examples):,} examples" if examples else "the themes' names"
        self._progress.note(f"Training the reader{purpose} on {material}. The result is kept.")
        model, validation = self._fit(examples, self._cache.folder, thorough, multilingual)
        with superseding(self.model_path) as out:
            model.save(out)
        return self.reader_of(model), validation

    def train_on(
        self,
        examples: Sequence[Example],
        vectors_in: Path,
        *,
        multilingual: bool = False,
        unlabelled: Sequence[str] = (),
    ) -> LocalReader:
        """Train on any examples, writing only to `vectors_in` and not to the desk's cache.

        The `unlabelled` texts, oldest first, are used beside the desk's own.
        """
        return self.reader_of(self._fit(examples, vectors_in, False, multilingual, unlabelled)[0])

    def reader_of(self, model: Model) -> LocalReader:
        multilingual = None
        if self._multilingual:
            prepare, may_wait = partial(self._prepare, model), partial(self._is_quick, model)
            multilingual = Multilingual(prepare, may_wait, self._progress)
        return LocalReader(self._desk.spec, model, self._open_for_reading, multilingual)

    def training_set(self, examples: Sequence[Example]) -> "list[TrainingExample]":
        """Return the texts and labels that a model of these examples is fitted to."""
        from firstread.readers.local.training.asides import fit_asides, read_asides
        from firstread.readers.local.training.examples import training_examples

        unlabelled = self._unlabelled(examples)
        texts = [*(each.text for each in examples), *unlabelled]
        asides = fit_asides(texts, read_asides(self._desk))
        return training_examples(self._desk.spec, examples, asides, unlabelled)

    def _unlabelled(self, examples: Sequence[Example], more: Sequence[str] = ()) -> list[str]:
        from firstread.readers.local.training.examples import wants_unlabelled

        if not wants_unlabelled(self._desk.spec, examples):
            return []
        own = (each.text for each in read_unlabelled(self._desk, examples))
        return list(dict.fromkeys([*own, *more]))[-MOST_UNLABELLED:]

    def pretrained_vectors(self, folder: Path | None = None) -> "Vectors | None":
        """Return the desk's encoder as it is untuned. Raises UnavailableError."""
        kind = "untuned" if self._desk.spec.reader.tuned else VECTOR_KINDS[Source.ENCODER]
        files = pretrained_encoder(self._desk)
        return self.vectors(kind, files, folder) if files else None

    def vectors(
        self, kind: str, files: Tuned | Pretrained, folder: Path | None = None
    ) -> "Vectors":
        """Return an encoder with the desk's cache of its vectors, or a copy of that in `folder`."""
        from firstread.readers.local.training.vectors import Vectors

        encoder, tokens = self._open(files), self._desk.spec.reader.tokens
        own = self._cache.path(kind, files.stamp, tokens, encoder.style)
        path = folder / own.name if folder else own
        if own.exists() and not path.exists():
            with superseding(path) as out:
                out.write(own.read_bytes())
        return Vectors(encoder, files.stamp, tokens, path, self._progress)

    @cached_property
    def model_path(self) -> Path:
        """The cached model's file, whose name changes with everything it is trained from."""
        return self._cache.model_path(self.fit)

    @cached_property
    def fit(self) -> str:
        """What a learned reader must have been trained from to serve this desk."""
        settings = self._desk.spec.reader.model_dump(include={"tuned", "encoder", "languages"})
        main = self._main
        stamp = main.stamp if main and main.is_local else None
        # Only if there are any, so that other desks keep the name that they have always had.
        unlabelled = [digest_files([path]) for path in self._desk.tables(UNLABELLED)]
        return self._cache.fit("reader", settings, stamp, *unlabelled)

    def _fit(
        self,
        examples: Sequence[Example],
        vectors_in: Path,
        thorough: bool = False,
        multilingual: bool = False,
        more: Sequence[str] = (),
    ) -> "tuple[Model, Validation]":
        from firstread.readers.local.training.asides import read_asides
        from firstread.readers.local.training.fit import fit_model

        # Once it has been needed, it is trained with the rest.
        was_needed = any(self._cache.folder.glob(VECTOR_KINDS[Source.MULTILINGUAL] + "-*"))
        if unlabelled := self._unlabelled(examples, more):
            self._progress.note(f"It teaches itself from {len(unlabelled):,} unlabelled tickets.")
        others = set(languages_of([*(each.text for each in examples), *unlabelled])) - {ENGLISH}
        encoders = {
            Source.ENCODER: self._main,
            Source.MULTILINGUAL: self._multilingual
            if multilingual or was_needed or others
            else None,
        }
        vectors: dict[Source, Vectors] = {}
        note = None
        for source, files in encoders.items():
            try:
                if files:
                    # A desk in another language has one encoder for both.
                    same = next((v for v in vectors.values() if v.stamp == files.stamp), None)
                    vectors[source] = same or self.vectors(VECTOR_KINDS[source], files, vectors_in)
            except UnavailableError as error:
                lacks = "uses words alone" if source is Source.ENCODER else "lacks an encoder"
                note = (
                    note or f"The reader {lacks}, because {error}. `firstread train` tries again."
                )
        if note:
            self._progress.note(note)
        spec, asides = self._desk.spec, read_asides(self._desk)
        model, validation = fit_model(
            spec, examples, asides, vectors, self._progress, unlabelled, thorough=thorough
        )
        return replace(model, note=note), validation

    def _prepare(self, model: Model) -> Prepared:
        """Return the multilingual encoder, with `model` or else the desk's own trained for it."""
        assert self._multilingual
        encoder = self._open(self._multilingual)
        return self._with_multilingual_heads(model) or self.train_for_other_languages(), encoder

    def train_for_other_languages(self) -> Model:
        if not (trained := self.train(multilingual=True)):
            raise UnavailableError("the desk's examples are not on this machine")
        return trained[0].model

    def _is_quick(self, model: Model) -> bool:
        assert self._multilingual
        if self._may_wait:
            return True
        return self._multilingual.is_ready and bool(self._with_multilingual_heads(model))

    def _with_multilingual_heads(self, model: Model) -> Model | None:
        return self.if_multilingual(model) or self.if_multilingual(self.cached_model())

    def if_multilingual(self, model: Model | None) -> Model | None:
        """Return the model if it has heads for the desk's multilingual encoder."""
        heads, files = model and model.vectors.get(Source.MULTILINGUAL), self._multilingual
        return model if heads and files and heads.stamp == files.stamp else None

    def cached_model(self) -> Model | None:
        try:
            return Model.load(self.model_path)
        except ARRAY_FILE_ERRORS:
            return None

    def _open_for_reading(self) -> Encoder | None:
        assert self._main, "a model has vectors only if its desk has an encoder"
        try:
            return self._open(self._main)
        except UnavailableError as error:
            self._progress.note(f"The reader uses words alone for now, because {error}.")
            return None

    def _open(self, files: Tuned | Pretrained) -> Encoder:
        if (stamp := files.stamp) not in self._opened:
            self._opened[stamp] = files.open(self._progress)
        return self._opened[stamp]

    @cached_property
    def _main(self) -> Tuned | Pretrained | None:
        return main_encoder(self._desk)

    @cached_property
    def _multilingual(self) -> Pretrained | None:
        return multilingual_encoder(self._desk)
