"""Running an ONNX text encoder, pretrained or tuned."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstread.errors import InputError

MAX_TOKENS = 512
# A tuned encoder carries these in its metadata, so that it is one file.
TOKENIZER_KEY = "firstread.tokenizer"
TUNED_ON_KEY = "firstread.tuned_on"
INNER_OUTPUT = "firstread.inner"
_MAX_CHARACTERS = MAX_TOKENS * 20
MAX_WORKERS = 8

Pooling = Literal["mean", "cls", "max", "last"]


class Style(NamedTuple):
    """How a model was trained to be used."""

    pooling: Pooling = "mean"
    prefix: str = ""


@cache
def workers() -> ThreadPoolExecutor:
    """Return the pool that encodes texts. A text on each core beats all cores on one text."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(min(cores or 1, MAX_WORKERS), thread_name_prefix="encoder")


if hasattr(os, "register_at_fork"):
    # A forked child has the pool, but none of its threads.
    os.register_at_fork(after_in_child=workers.cache_clear)


class Encoder:
    def __init__(
        self,
        model: Path,
        tokenizer: Path | None = None,
        style: Style | None = None,
        most_tokens: int = MAX_TOKENS,
    ) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        self.style = style or Style()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Every text has another length, so a plan of memory for one is no use to the next.
        options.enable_mem_pattern = False
        options.log_severity_level = 4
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
        self._tokenizer.enable_truncation(most_tokens)
        self._inputs = [each.name for each in self._session.get_inputs()]
        if unknown := set(self._inputs) - _inputs_for([0]).keys():
            cause = f"it asks for {', '.join(sorted(unknown))}"
            raise InputError(f"{model} is not an encoder that can be loaded: {cause}")
        first, *others = (each.name for each in self._session.get_outputs())
        self._outputs = [first, *{INNER_OUTPUT}.intersection(others)]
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

    def encode(
        self, text: str, style: Style | None = None, tokens: int = MAX_TOKENS
    ) -> NDArray[np.floating]:
        """Return the vector of a text's first tokens."""
        vector: NDArray[np.floating] = self.encode_layers(text, style, tokens)[0]
        return vector

    def encode_layers(
        self, text: str, style: Style | None = None, tokens: int = MAX_TOKENS
    ) -> NDArray[np.floating]:
        """Return that vector as a row. A converted encoder adds a row for an inner layer.

        There are no batches, since in int8 the texts of a batch affect each other.
        """
        pooling, prefix = style or self.style
        # A tokenizer that adds no marks of its own may find nothing in a text.
        *first, end = self._tokenizer.encode(prefix + text[:_MAX_CHARACTERS]).ids or [0]
        inputs = _inputs_for([*first[: tokens - 1], end])
        given = {name: inputs[name] for name in self._inputs}
        output, *inner = (each[0] for each in self._session.run(self._outputs, given))
        # A tuned encoder pools for each fact. A pretrained one gives a vector for each token.
        vectors = output if self.is_tuned else _pooled(np.atleast_2d(output), pooling)[None]
        unit: NDArray[np.floating] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.stack([unit.ravel(), *(states.mean(axis=0) for states in inner)])


def _inputs_for(tokens: list[int]) -> dict[str, NDArray[np.int64]]:
    """Return everything that an encoder may ask for."""
    ids = np.array([tokens], np.int64)
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
        "position_ids": np.arange(ids.size, dtype=np.int64)[None],
    }


def _pooled(states: NDArray[np.floating], pooling: Pooling) -> NDArray[np.floating]:
    if pooling in ("cls", "last"):
        states = states[:1] if pooling == "cls" else states[-1:]
    pooled: NDArray[np.floating] = states.max(axis=0) if pooling == "max" else states.mean(axis=0)
    return pooled
