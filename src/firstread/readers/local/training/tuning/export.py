"""A tuned network as a file: all of it in int8 ONNX, or only what its adapters change."""

from collections.abc import Iterable

import onnx
from safetensors.numpy import save
from tokenizers import Tokenizer
from torch import Tensor

from firstread.encoders.convert import DOWN, QUERIES, UP
from firstread.encoders.encoder import TOKENIZER_KEY, TUNED_ON_KEY
from firstread.encoders.graph import Array, Graph, Weights
from firstread.readers.local.training.tuning.network import Adapted, Network


def export(network: Network, tokenizer: Tokenizer, tuned_on: Iterable[str]) -> bytes:
    """Return the ONNX file, with the tokenizer and the keys of `tuned_on` in its metadata.

    It has no classifiers, since heads are fitted later to the current examples.
    """
    tensors = network.encoder.state_dict()
    weights = Weights(tensors, lambda name, rows: _array(tensors[name][rows]))
    graph = Graph(network.encoder.config.to_dict(), weights)
    graph.pool_by_attention(_array(network.attention.weight))
    model = graph.model()
    notes = {TOKENIZER_KEY: tokenizer.to_str(), TUNED_ON_KEY: " ".join(sorted(tuned_on))}
    onnx.helper.set_model_props(model, notes)
    return bytes(model.SerializeToString())


def export_adapters(network: Network, tuned_on: Iterable[str]) -> bytes:
    """Return a small safetensors file, which `convert` adds to the base model's weights."""
    tensors = {QUERIES: network.attention.weight}
    for name, module in network.encoder.named_modules():
        if isinstance(module, Adapted):
            tensors |= {name + DOWN: module.down.weight, name + UP: module.up.weight}
    halves = {name: _array(tensor.half()) for name, tensor in tensors.items()}
    return save(halves, {TUNED_ON_KEY: " ".join(sorted(tuned_on))})


def _array(tensor: Tensor) -> Array:
    return tensor.detach().numpy()
