"""A model's outputs: a head for each fact, and their scores from an encoder's vector."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from firstread.encoders.encoder import MAX_TOKENS, Style
from firstread.readers.local.word_model import Floats
from firstread.reading import Value

# The name of the head that says whether a text is on topic. No fact can have an empty name.
ON_TOPIC = ""


@dataclass(frozen=True, slots=True)
class Head:
    """One fact, and the columns that hold the scores of its values."""

    name: str
    values: tuple[Value, ...]
    columns: slice

    def column(self, value: Value) -> int:
        return int(self.columns.start) + self.values.index(value)


class Heads:
    """All of a model's heads, side by side as the columns of one row of scores."""

    def __init__(self, values: Mapping[str, Sequence[Value]]) -> None:
        self._heads: dict[str, Head] = {}
        self.width = 0
        for name, listed in values.items():
            columns = slice(self.width, self.width + len(listed))
            self._heads[name] = Head(name, tuple(listed), columns)
            self.width = columns.stop
        self._starts = np.array([head.columns.start for head in self])
        self._owners = np.arange(len(values)).repeat([len(head.values) for head in self])

    def __iter__(self) -> Iterator[Head]:
        return iter(self._heads.values())

    def __getitem__(self, name: str) -> Head:
        return self._heads[name]

    def __contains__(self, name: object) -> bool:
        return name in self._heads

    def probabilities(self, scores: Floats) -> Floats:
        """Return the softmax within each head, of one row or of many."""
        odds = np.exp(scores - self.best(scores)[..., self._owners])
        probs: Floats = odds / np.add.reduceat(odds, self._starts, axis=-1)[..., self._owners]
        return probs

    def best(self, row: Floats) -> Floats:
        """Return the largest entry of each head."""
        return np.maximum.reduceat(row, self._starts, axis=-1)


@dataclass(frozen=True)
class VectorModel:
    """Scores an encoder's output: directly or, with anchors, by its similarity to each."""

    weights: Floats
    bias: Floats
    anchors: Floats | None = None
    direct: Floats | None = None
    """Beside anchors, the weights of the output itself."""
    inner: Floats | None = None
    """The examples' mean and spread in the encoder's inner layer, if the model reads that too."""
    style: Style = Style()  # noqa: RUF009
    tokens: int = MAX_TOKENS
    """With `style`, how the examples were encoded, and so how a ticket must be."""
    stamp: str = ""
    """Of the encoder."""

    def score(self, layers: Floats) -> Floats:
        """Return the scores of one text."""
        # einsum stays on its own thread, where BLAS would compete with the encoder for cores.
        return self._score(layers, partial(np.einsum, "d,cd->c"))

    def score_many(self, layers: Floats) -> Floats:
        return self._score(layers, np.inner)

    def _score(self, layers: Floats, dot: Callable[[Floats, Floats], Floats]) -> Floats:
        vectors = joined(layers, self.inner)
        if self.anchors is None:
            return dot(vectors, self.weights) + self.bias
        scores = dot(rbf_kernel(dot(vectors, self.anchors), self.inner), self.weights) + self.bias
        return scores if self.direct is None else scores + dot(vectors, self.direct)


def joined(layers: Floats, inner: Floats | None) -> Floats:
    """Return one vector from an encoder's layers, for one text or for each of many."""
    if inner is None:
        return layers[..., 0, :]
    usual = (layers[..., 1, :] - inner[0]) / inner[1]
    usual /= np.linalg.norm(usual, axis=-1, keepdims=True) + 1e-6
    return np.concatenate([layers[..., 0, :], usual], axis=-1) * np.float32(0.5**0.5)


def rbf_kernel(cosines: Floats, inner: Floats | None) -> Floats:
    """Return the Gaussian kernel of unit vectors from their cosines, computed in place."""
    cosines -= 1
    # Once it is centred, the inner layer spreads texts twice as widely as the last one does.
    cosines *= 2 if inner is None else 1
    return np.exp(cosines, out=cosines)
