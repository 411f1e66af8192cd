"""A tuned network as one int8 ONNX file."""

import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn

from firstread.readers.local.encoder import MAX_TOKENS, TOKENIZER_KEY, TUNED_ON_KEY
from firstread.readers.local.training.tuning.network import Network


class _Pooled(nn.Module):
    """The network without its classifiers, since heads are fitted later to the current examples."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: Tensor) -> Tensor:
        pooled: Tensor = self.network(input_ids).pooled
        return pooled


def export(network: Network, tokenizer: Tokenizer, tuned_on: Iterable[str]) -> bytes:
    """Return the ONNX file, with the tokenizer and the keys of `tuned_on` in its metadata."""
    network.encoder.set_attn_implementation("eager")
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            model = _quantised(network, Path(scratch) / "encoder.onnx")
    finally:
        logging.disable(logging.NOTSET)
    notes = {TOKENIZER_KEY: tokenizer.to_str(), TUNED_ON_KEY: " ".join(sorted(tuned_on))}
    onnx.helper.set_model_props(model, notes)
    return bytes(model.SerializeToString())


def _quantised(network: Network, path: Path) -> onnx.ModelProto:
    torch.onnx.export(
        _Pooled(network).eval(),
        (torch.ones(1, 8, dtype=torch.long),),
        path,
        dynamic_shapes=({1: torch.export.Dim("tokens", max=MAX_TOKENS)},),
        external_data=False,
        verbose=False,
    )
    model = onnx.load(path)
    # The exporter's notes name source files on this machine, and its shapes upset the quantiser.
    model.graph.ClearField("value_info")
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output):
        part.ClearField("metadata_props")
    # Seven-bit weights cannot overflow on processors without VNNI, so all give the same answers.
    quantize_dynamic(model, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
    return onnx.load(path)
