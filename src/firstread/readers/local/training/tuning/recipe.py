"""The steps of tuning: fine-tune an encoder, optionally distil it, and export it."""

import logging
import math
from collections.abc import Sequence

import torch
import transformers
from tokenizers import Tokenizer

from firstread.desk.schema import DeskSpec
from firstread.readers.local.encoder import MAX_TOKENS
from firstread.readers.local.training.asides import Asides
from firstread.readers.local.training.augmentation import Augmenter
from firstread.readers.local.training.examples import TrainingExample, heads_of
from firstread.readers.local.training.tuning.export import export
from firstread.readers.local.training.tuning.loop import Trainer
from firstread.readers.local.training.tuning.network import Network, shrunk
from firstread.util.progress import Progress

# A small desk goes round its examples more often than `epochs` says.
_MIN_EXAMPLES_AN_EPOCH = 4_000
_SPLICED_SHARE = 0.4
_DISTILLING_RATE = 3e-4


def tune(
    spec: DeskSpec,
    base: str,
    examples: Sequence[TrainingExample],
    asides: Asides,
    progress: Progress,
) -> bytes:
    """Return the tuned encoder as ONNX. A tenth of the examples is held out for calibration."""
    settings = spec.reader.tune
    torch.manual_seed(0)
    logging.getLogger("transformers").setLevel(logging.ERROR)
    tokenizer: Tokenizer = transformers.AutoTokenizer.from_pretrained(base).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)

    heads = heads_of(spec, examples)
    training_set = [example for example in examples if example.part != 0]
    augmenter = Augmenter(spec, training_set, asides)
    rounds = min(math.ceil(_MIN_EXAMPLES_AN_EPOCH / len(training_set)), 4)

    def varied() -> list[TrainingExample]:
        return [augmenter.vary(example) for example in training_set * rounds]

    def varied_and_spliced() -> list[TrainingExample]:
        count = int(len(training_set) * rounds * _SPLICED_SHARE)
        return varied() + [augmenter.spliced() for _ in range(count)]

    trainer, network = Trainer(tokenizer, heads, progress), Network(base, heads)
    trainer.train(network, varied, settings.epochs, settings.learning_rate)
    if size := settings.shrink:
        teacher, network = network, shrunk(network, size, trainer.batches(training_set)[:40])
        trainer.train(network, varied_and_spliced, size.epochs, _DISTILLING_RATE, teacher)
    progress.start("Exporting")
    return export(network, tokenizer, {example.key for example in training_set})
