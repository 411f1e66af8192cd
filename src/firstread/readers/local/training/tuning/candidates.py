"""Tuning a desk's encoders, and keeping each only if it validates better than the one in use."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from firstread.desk.editor import Put, edit_file
from firstread.desk.examples import read_examples, relabelled
from firstread.desk.folder import DeskFolder
from firstread.encoders.pretrained import Pretrained
from firstread.errors import InputError
from firstread.readers.local.heads import ON_TOPIC
from firstread.readers.local.model import Stage
from firstread.readers.local.training.asides import read_asides
from firstread.readers.local.training.calibration import Validation
from firstread.readers.local.training.encoders import (
    TUNED_FILES,
    Tuned,
    main_encoder,
    multilingual_encoder,
)
from firstread.readers.local.training.examples import HELD_FROM_TUNING, TrainingExample
from firstread.readers.local.training.fit import fit_model
from firstread.readers.local.training.trainer import VECTOR_KINDS, ReaderTrainer
from firstread.util.files import atomic_write, digest_files
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.readers.local.training.tuning.recipe import Recipe

# They are few beside the examples, and are what the multilingual encoder is for.
_TRANSLATION_COPIES = 2


def tune_desk(desk: DeskFolder, progress: Progress) -> None:
    """Tune, and write what is better to the desk's folder, with its hash in desk.yaml."""
    if desk.is_built_in:
        raise InputError(desk.read_only_message)
    if not all(map(find_spec, ("torch", "transformers"))):
        raise InputError("tuning needs the tune extra: in a checkout, pip install '.[tune]'")
    with TemporaryDirectory() as scratch:
        tuning = Tuning(desk, Path(scratch), progress)
        tuning.tune_main()
        if desk.spec.reader.tune.multilingual:
            tuning.tune_multilingual()


class Tuning:
    def __init__(self, desk: DeskFolder, scratch: Path, progress: Progress) -> None:
        self._desk, self._scratch, self._progress = desk, scratch, progress
        self._examples, self._asides = read_examples(desk), read_asides(desk)
        if not self._examples:
            raise InputError("the desk has no examples to tune on")
        self._trainer = ReaderTrainer(desk, progress)

    def tune_main(self) -> None:
        path = self._scratch / "encoder.onnx"
        path.write_bytes(self._recipe(self._desk.spec.reader.tune.base).whole())
        if self._is_better(
            Stage.WORDS_AND_ENCODER, Tuned(path, digest_files([path])), main_encoder(self._desk)
        ):
            self._keep("tuned", path)

    def tune_multilingual(self) -> None:
        if not (in_use := multilingual_encoder(self._desk)):
            raise InputError("`tune.multilingual` needs a `multilingual` encoder, and an `encoder`")
        path = self._scratch / "adapters.safetensors"
        translations = [
            TrainingExample(each.text, {**each.facts, ON_TOPIC: True})
            for each in relabelled(self._desk.spec, read_examples(self._desk, "translations"))
        ]
        path.write_bytes(self._recipe(in_use.name, translations * _TRANSLATION_COPIES).adapters())
        if self._is_better(Stage.MULTILINGUAL, multilingual_encoder(self._desk, path), in_use):
            self._keep("tuned_multilingual", path)

    def _recipe(self, base: str, more: Sequence[TrainingExample] = ()) -> "Recipe":
        from firstread.readers.local.training.tuning.recipe import Recipe

        if (self._desk.path / base).is_dir():
            base = str(self._desk.path / base)
        else:
            self._progress.note(f"Tuning {base}, which is downloaded if it is not here.")
        examples = [*self._trainer.training_set(self._examples), *more]
        return Recipe(self._desk.spec, base, examples, self._asides, self._progress)

    def _is_better(
        self, stage: Stage, new: Tuned | Pretrained | None, old: Tuned | Pretrained | None
    ) -> bool:
        """Compare two encoders on the examples that neither was tuned on, and say how it went."""
        sides = self._validate(stage, new, self._scratch), self._validate(stage, old, None)
        shared = set.intersection(*({each.origin for each in side.examples} for side in sides))
        shared.discard(None)
        after, before = (side.only([e.origin in shared for e in side.examples]) for side in sides)
        is_better = after.log_likelihood() > before.log_likelihood()
        verdict = "better, so it is kept" if is_better else "no better, so the desk is unchanged"
        self._progress.note(
            f"On {len(shared):,} examples held out, the tuned encoder reads"
            f" {after.all_right().percent} rightly, against {before.all_right().percent}."
            f" Counting how sure each was, it is {verdict}."
        )
        return is_better

    def _validate(
        self, stage: Stage, files: Tuned | Pretrained | None, cache: Path | None
    ) -> Validation:
        source = stage.sources[-1]
        vectors = (
            {source: self._trainer.vectors(VECTOR_KINDS[source], files, cache)} if files else {}
        )
        # The same part for both sides, so that each has as many examples to learn from.
        spec, parts = self._desk.spec, [HELD_FROM_TUNING]
        _, validation = fit_model(
            spec, self._examples, self._asides, vectors, self._progress, parts=parts
        )
        return validation.of(stage if files else Stage.WORDS)

    def _keep(self, setting: str, made: Path) -> None:
        content = made.read_bytes()
        with atomic_write(self._desk.path / TUNED_FILES[setting]) as out:
            out.write(content)
        pin = Put(("reader", setting), hashlib.sha256(content).hexdigest())
        edit_file(self._desk.source.path, [pin])
