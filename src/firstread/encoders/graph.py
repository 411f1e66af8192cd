"""Building an int8 ONNX graph from the weights of a BERT-style model."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from firstread.encoders.encoder import INNER_OUTPUT
from firstread.errors import InputError

Array = NDArray[Any]


@dataclass(frozen=True)
class _Architecture:
    """What a family of models calls the parts of a layer."""

    layer: str = "encoder.layer.{}."
    query_key_value: tuple[str, ...] = tuple(
        f"attention.self.{part}" for part in ("query", "key", "value")
    )
    mix: str = "attention.output.dense"
    mix_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    narrow_norm: str = "output.LayerNorm"
    first_position: int = 0


_ARCHITECTURES = {
    "bert": _Architecture(),
    **dict.fromkeys(("roberta", "xlm-roberta", "camembert"), _Architecture(first_position=2)),
    "mpnet": _Architecture(
        query_key_value=tuple(f"attention.attn.{part}" for part in "qkv"),
        mix="attention.attn.o",
        mix_norm="attention.LayerNorm",
        first_position=2,
    ),
    "distilbert": _Architecture(
        "transformer.layer.{}.",
        tuple(f"attention.{part}_lin" for part in "qkv"),
        "attention.out_lin",
        "sa_layer_norm",
        "ffn.lin1",
        "ffn.lin2",
        "output_layer_norm",
    ),
}
_WORDS = "embeddings.word_embeddings.weight"
_TYPES = "embeddings.token_type_embeddings.weight"
_DISTANCES = "encoder.relative_attention_bias.weight"
_ROWS_AT_ONCE = 10_000
_INNER_DEPTH = 0.85
# Seven-bit weights cannot overflow on processors without VNNI, so all give the same answers.
_LARGEST_WEIGHT = 63


def why_unsupported(config: Mapping[str, Any]) -> str | None:
    """Return why `Graph` cannot build the model that has this config.json, if it cannot."""
    activation = config.get("hidden_act", config.get("activation"))
    positions = config.get("position_embedding_type", "absolute")
    if (family := str(config.get("model_type"))) not in _ARCHITECTURES:
        return f"it is a {family} model, and only {', '.join(_ARCHITECTURES)} can be converted"
    if activation != "gelu":
        return f"its activation is {activation}, and only gelu can be converted"
    if positions != "absolute":
        return f"its positions are {positions}, and only absolute ones can be converted"
    return None


class Weights:
    """A model's tensors by their usual names, each read only when it is asked for."""

    def __init__(self, names: Collection[str], read: Callable[[str, slice], Array]) -> None:
        prefix = next((name.removesuffix(_WORDS) for name in names if name.endswith(_WORDS)), "")
        self._names = {_usual_name(name.removeprefix(prefix)): name for name in names}
        self._read = read

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def get(self, name: str, rows: slice = slice(None)) -> Array:
        if name not in self._names:
            raise InputError(f"its weights have no {name}")
        return np.asarray(self._read(self._names[name], rows), np.float32)


def _usual_name(name: str) -> str:
    """The first BERT models call a normalisation's weight and bias gamma and beta."""
    return re.sub(r"\.beta$", ".bias", re.sub(r"\.gamma$", ".weight", name))


class Graph:
    """A graph from one text's token ids to each token's vector, in the last and an inner layer."""

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        if cause := why_unsupported(config):
            raise InputError(cause)
        names = _ARCHITECTURES[config["model_type"]]
        self._weights, self._names, self._config = weights, names, config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)

        length = self._op("Squeeze", self._op("Shape", "input_ids", start=1))
        positions = self._op("Range", np.int64(0), length, np.int64(1))
        states, bias = self._embed(positions), self._distance_bias(positions)
        layers = [states]
        for number in range(config.get("num_hidden_layers") or config["n_layers"]):
            layers.append(self._layer(names.layer.format(number), layers[-1], bias))
        self._output = layers[-1]
        self._inner: str | None = layers[int((len(layers) - 1) * _INNER_DEPTH)]
        self._shape: list[int] | None = None

    def pool_by_attention(self, queries: Array) -> None:
        """Give one vector for each query, in place of one for each token."""
        scores = self._op("Transpose", self._op("MatMul", self._output, queries.T), perm=[0, 2, 1])
        self._output = self._op("MatMul", self._op("Softmax", scores), self._output)
        self._shape, self._inner = [1, *queries.shape], None

    def model(self) -> onnx.ModelProto:
        ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "tokens"])
        outputs = [helper.make_tensor_value_info(self._output, onnx.TensorProto.FLOAT, self._shape)]
        nodes = list(self._nodes)
        if self._inner:
            nodes.append(helper.make_node("Identity", [self._inner], [INNER_OUTPUT]))
            outputs.append(
                helper.make_tensor_value_info(INNER_OUTPUT, onnx.TensorProto.FLOAT, None)
            )
        graph = helper.make_graph(nodes, "encoder", [ids], outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _embed(self, positions: str) -> str:
        weights = self._weights
        pieces = [
            _quantised(weights.get(_WORDS, slice(row, row + _ROWS_AT_ONCE)), 127)
            for row in range(0, self._config["vocab_size"], _ROWS_AT_ONCE)
        ]
        table, scales = (np.concatenate(each) for each in zip(*pieces, strict=True))
        words = self._op("Cast", self._op("Gather", table, "input_ids"), to=onnx.TensorProto.FLOAT)
        words = self._op("Mul", words, self._op("Gather", scales[:, None], "input_ids"))
        places = weights.get("embeddings.position_embeddings.weight")[self._names.first_position :]
        if _TYPES in weights:
            places = places + weights.get(_TYPES)[0]
        return self._add_and_norm(
            words, self._op("Gather", places, positions), "embeddings.LayerNorm"
        )

    def _distance_bias(self, positions: str) -> str:
        """Return what MPNet adds to attention for how far apart two tokens are."""
        if _DISTANCES not in self._weights:
            return ""
        # As in T5: 16 buckets each way, 8 for exact distances and 8 that widen up to 128.
        longest = self._config["max_position_embeddings"]
        ahead = np.arange(-longest, longest + 1)
        apart = np.abs(ahead)
        far = 8 + (np.log(np.maximum(apart, 8) / 8) / np.log(16) * 8 + 1e-6).astype(int)
        buckets = 16 * (ahead > 0) + np.where(apart < 8, apart, np.minimum(far, 15))
        table = self._weights.get(_DISTANCES)[buckets].T[None]
        rows = self._op("Unsqueeze", self._op("Sub", positions, np.int64(longest)), np.array([1]))
        return self._op("Gather", table, self._op("Sub", positions, rows), axis=2)

    def _layer(self, layer: str, states: str, bias: str) -> str:
        names = self._names
        qkv = self._dense(states, *(layer + part for part in names.query_key_value))
        parts = [f"{qkv}.{part}" for part in "qkv"]
        self._nodes.append(helper.make_node("Split", [qkv], parts, axis=2, num_outputs=3))
        mixed = self._op(
            "com.microsoft.MultiHeadAttention", *parts, "", "", bias, num_heads=self._heads
        )
        states = self._add_and_norm(
            states, self._dense(mixed, layer + names.mix), layer + names.mix_norm
        )
        wide = self._op("com.microsoft.Gelu", self._dense(states, layer + names.widen))
        return self._add_and_norm(
            states, self._dense(wide, layer + names.narrow), layer + names.narrow_norm
        )

    def _dense(self, states: str, *names: str) -> str:
        weight, bias = (
            np.concatenate([self._weights.get(f"{name}.{part}") for name in names])
            for part in ("weight", "bias")
        )
        whole, scales = _quantised(weight, _LARGEST_WEIGHT)
        # Each token gets its own scale. With one for the text, MPNet's few huge values would
        # round the rest away, and its vectors would keep a cosine of only 0.9 with the true ones.
        largest = self._op("ReduceMax", self._op("Abs", states), np.array([2]))
        scaled = self._op("Div", states, largest)
        product = self._op("com.microsoft.DynamicQuantizeMatMul", scaled, whole.T, scales)
        return self._op("Add", self._op("Mul", product, largest), bias)

    def _add_and_norm(self, first: str, second: str, name: str) -> str:
        weight, bias = (self._weights.get(f"{name}.{part}") for part in ("weight", "bias"))
        total = self._op("Add", first, second)
        return self._op("LayerNormalization", total, weight, bias, epsilon=self._epsilon)

    def _op(self, kind: str, *inputs: str | Array | np.generic, **attributes: Any) -> str:
        """Add a node, with arrays among its inputs as constants, and return its output's name."""
        domain, _, kind = kind.rpartition(".")
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: Array | np.generic) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array, order="C"), name))
        return name


def _quantised(rows: Array, largest: int) -> tuple[Array, Array]:
    """Return each row as whole numbers, and the scale that turns them back."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / largest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales
