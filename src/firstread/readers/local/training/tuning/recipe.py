"""From a desk's lessons to a tuned encoder."""

import logging
import math
from collections.abc import Sequence

import torch
import transformers
from tokenizers import Tokenizer

from firstread.desk.schema import DeskSpec
from firstread.readers.local.encoder import MOST_TOKENS
from firstread.readers.local.training.examples import (
    TrainingExample,
    Variations,
    heads_of,
)
from firstread.readers.local.training.tuning.export import export
from firstread.readers.local.training.tuning.loop import (
    Trainer,
)
from firstread.readers.local.training.tuning.network import Network, shrunk
from firstread.util.progress import Progress

# A small desk goes round its examples more often than `epochs` says.
_LEAST_LESSONS_AN_EPOCH = 4_000


_SPLICED_SHARE = 0.4


_DISTILLING_RATE = 3e-4


def tune(
    spec: DeskSpec, base: str, lessons: Sequence[TrainingExample], progress: Progress
) -> bytes:
    """A tenth of the lessons is kept out, for the reader to be calibrated on."""
    settings = spec.reader.tune
    torch.manual_seed(0)
    logging.getLogger("transformers").setLevel(logging.ERROR)
    tokenizer: Tokenizer = transformers.AutoTokenizer.from_pretrained(base).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)

    heads = heads_of(spec, lessons)
    taught = [lesson for lesson in lessons if lesson.part != 0]
    variations = Variations(spec, taught)
    rounds = min(math.ceil(_LEAST_LESSONS_AN_EPOCH / len(taught)), 4)

    def varied() -> list[TrainingExample]:
        return [variations.vary(lesson) for lesson in taught * rounds]

    def varied_and_spliced() -> list[TrainingExample]:
        count = int(len(taught) * rounds * _SPLICED_SHARE)
        return varied() + [variations.spliced() for _ in range(count)]

    trainer, network = Trainer(tokenizer, heads, progress), Network(base, heads)
    trainer.train(network, varied, settings.epochs, settings.learning_rate)
    if size := settings.shrink:
        teacher, network = network, shrunk(network, size, trainer.batches(taught)[:40])
        trainer.train(network, varied_and_spliced, size.epochs, _DISTILLING_RATE, teacher)
    progress.start("Exporting")
    return export(network, tokenizer, {lesson.key for lesson in taught})
