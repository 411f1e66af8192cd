"""Converting safetensors: python -m firstread.encoders.convert CONFIG WEIGHTS OUT [ADAPTERS]"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from safetensors import safe_open

from firstread.encoders.graph import Array, Graph, Weights
from firstread.errors import InputError

# In a file of adapters: the two factors of what is added to a layer's weights, and the pooling.
DOWN, UP, QUERIES = ".down", ".up", "queries"


def convert(config: Path, weights: Path, out: Path, adapters: Path | None = None) -> None:
    """Write a model as int8 ONNX, with its weights in a second file beside `out`."""
    tuned, notes = _read_adapters(adapters) if adapters else ({}, {})

    def read(name: str, rows: slice) -> Array:
        # Opened each time, since what is read of a mapped file counts as memory until it closes.
        with safe_open(weights, "np") as file:
            tensor = file.get_slice(name)
            found: Array = tensor[slice(*rows.indices(tensor.get_shape()[0]))]
        if (layer := name.removesuffix(".weight")) + UP in tuned:
            found = found + tuned[layer + UP] @ tuned[layer + DOWN]
        return found

    with safe_open(weights, "np") as file:
        graph = Graph(json.loads(config.read_bytes()), Weights(file.keys(), read))
    if tuned:
        graph.pool_by_attention(tuned[QUERIES])
    model = graph.model()
    onnx.helper.set_model_props(model, notes)
    onnx.save(model, out, save_as_external_data=True, location=f"{out.name}_data")


def _read_adapters(path: Path) -> tuple[dict[str, Array], dict[str, str]]:
    with safe_open(path, "np") as file:
        names = file.keys()
        return {name: file.get_tensor(name).astype(np.float32) for name in names}, file.metadata()


if __name__ == "__main__":
    try:
        convert(*map(Path, sys.argv[1:]))
    except InputError as error:
        sys.exit(str(error))
