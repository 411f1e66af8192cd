"""The steps of tuning: fine-tune an encoder, optionally distil it, and export it."""

import logging
from collections.abc import Sequence

import torch
import transformers
from tokenizers import Tokenizer

from firstread.desk.schema import DeskSpec
from firstread.encoders.hub import HubModel
from firstread.readers.local.training.asides import Asides
from firstread.readers.local.training.augmentation import Augmenter
from firstread.readers.local.training.examples import HELD_FROM_TUNING, TrainingExample, heads_of
from firstread.readers.local.training.tuning.export import export, export_adapters
from firstread.readers.local.training.tuning.loop import Trainer, fastest_precision
from firstread.readers.local.training.tuning.network import Network, add_adapters, shrunk
from firstread.util.progress import Progress

_SAMPLE_BATCHES = 80
_SPLICED_SHARE = 0.4
_DISTILLING_RATE = 3e-4
# The lower layers are what line languages up with each other, so they stay as they are.
_ADAPTED_LAYERS, _ADAPTER_RANK, _ADAPTER_RATE, _ADAPTER_EPOCHS = 8, 16, 2e-3, 3


class Recipe:
    """Tunes `base`, a hub name or a folder. A tenth of the examples is held out for validation."""

    def __init__(
        self,
        spec: DeskSpec,
        base: str,
        examples: Sequence[TrainingExample],
        asides: Asides,
        progress: Progress,
    ) -> None:
        torch.manual_seed(0)
        logging.getLogger("transformers").setLevel(logging.ERROR)
        hub = HubModel(base)
        loaded = transformers.AutoTokenizer.from_pretrained(hub.name, revision=hub.revision)
        self._tokenizer: Tokenizer = loaded.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(spec.reader.tokens)

        heads = heads_of(spec, examples)
        self._settings, self._progress = spec.reader.tune, progress
        # An opening seldom shows its theme, so an encoder could only learn it by heart.
        self._examples = [e for e in examples if e.part != HELD_FROM_TUNING and not e.is_opening]
        self._keys = {example.key for example in self._examples}
        own = sum(bool(example.origin) for example in self._examples)
        self._augmenter = Augmenter(spec, self._examples, asides)
        self._trainer = Trainer(self._tokenizer, heads, progress, own)
        self._network = Network(base, heads)
        self._sample = self._trainer.batches(self._examples)[:_SAMPLE_BATCHES]
        with fastest_precision():
            self._network.start_from_means(self._sample)

    def whole(self) -> bytes:
        """Tune the upper layers, and return the encoder as ONNX."""
        settings, trainer, network = self._settings, self._trainer, self._network
        network.unfreeze(settings.layers)
        trainer.train(network, self._varied, settings.epochs, settings.learning_rate)
        if size := settings.shrink:
            teacher, network = network, shrunk(network, size, self._sample)
            trainer.train(network, self._varied_and_spliced, size.epochs, _DISTILLING_RATE, teacher)
        self._progress.start("Exporting")
        return export(network, self._tokenizer, self._keys)

    def adapters(self) -> bytes:
        """Tune a small change to the upper layers, and return it as safetensors."""
        add_adapters(self._network, _ADAPTED_LAYERS, _ADAPTER_RANK)
        self._trainer.train(self._network, self._varied, _ADAPTER_EPOCHS, _ADAPTER_RATE)
        return export_adapters(self._network, self._keys)

    def _varied(self) -> list[TrainingExample]:
        return [self._augmenter.vary(example) for example in self._examples]

    def _varied_and_spliced(self) -> list[TrainingExample]:
        count = int(len(self._examples) * _SPLICED_SHARE)
        return self._varied() + [self._augmenter.spliced() for _ in range(count)]
