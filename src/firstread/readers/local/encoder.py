"""An ONNX text encoder, pretrained or tuned."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from firstread.errors import InputError
from firstread.readers.local.word_model import Floats

MAX_TOKENS = 512
# A tuned encoder carries these in its metadata, so that it is one file.
TOKENIZER_KEY = "firstread.tokenizer"
TUNED_ON_KEY = "firstread.tuned_on"
_MAX_CHARACTERS = MAX_TOKENS * 20


@cache
def workers() -> ThreadPoolExecutor:
    """Return the pool that encodes texts. A text on each core beats all cores on one text."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8), thread_name_prefix="encoder")


if hasattr(os, "register_at_fork"):
    # A forked child has the pool, but none of its threads.
    os.register_at_fork(after_in_child=workers.cache_clear)


class Encoder:
    def __init__(self, model: Path, tokenizer: Path | None = None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Every text has another length, so a plan of memory for one is no use to the next.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            notes = self._session.get_modelmeta().custom_metadata_map
            self._tokenizer = Tokenizer.from_str(
                tokenizer.read_text("utf-8") if tokenizer else notes[TOKENIZER_KEY]
            )
        # Neither library has a narrower base class for its errors.
        except Exception as error:
            raise InputError(f"{model} is not an encoder that can be loaded: {error}") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tuned_on: str | None = notes.get(TUNED_ON_KEY)

    @property
    def is_tuned(self) -> bool:
        return self._tuned_on is not None

    @property
    def pools(self) -> int:
        """How many vectors `encode` joins: one for each fact that it was tuned on."""
        return int(self._session.get_outputs()[0].shape[1]) if self.is_tuned else 1

    @property
    def tuned_on(self) -> frozenset[str]:
        """The keys of the examples that it was tuned on, which cannot be used to validate it."""
        return frozenset((self._tuned_on or "").split())

    def encode(self, text: str) -> Floats:
        """Return a text's vector. Texts are not batched, as in int8 they affect one another."""
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        # A tuned encoder pools for each fact. A pretrained one gives a vector for each token.
        vectors = output if self.is_tuned else np.atleast_2d(output).mean(axis=0, keepdims=True)
        unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit.ravel()
