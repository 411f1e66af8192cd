"""An encoder with an attention-pooled head for each fact."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoModel

from firstread.desk.sections import Shrink
from firstread.encoders.hub import HubModel
from firstread.readers.local.heads import Heads

_FIRST_SCALE = 6


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    targets: Tensor


class Output(NamedTuple):
    states: Tensor
    pooled: Tensor
    scores: list[Tensor]


class Network(nn.Module):
    def __init__(self, base: str, heads: Heads) -> None:
        super().__init__()
        # Dropout takes a third of a step on a processor, and augmentation does its work.
        hub = HubModel(base)
        self.encoder = AutoModel.from_pretrained(
            hub.name,
            revision=hub.revision,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self.encoder.pooler = None
        self.encoder.requires_grad_(False)
        size = self.encoder.config.hidden_size
        self.classifiers = nn.ModuleList(nn.Linear(size, len(head.values)) for head in heads)
        self.attention = nn.Linear(size, len(self.classifiers), bias=False)
        # Pooling starts as the plain mean, which the encoder was made for.
        nn.init.zeros_(self.attention.weight)

    def unfreeze(self, layers: int) -> None:
        """Never the embeddings: words that the examples lack must keep their place."""
        self.encoder.encoder.layer[-layers:].requires_grad_(True)

    @torch.no_grad()
    def start_from_means(self, sample: Sequence[Batch]) -> None:
        """Point each classifier at its values' means. Random ones would first spoil the encoder."""
        pooled = torch.cat([self(each.ids, each.mask).pooled[:, 0].float() for each in sample])
        targets, mean = torch.cat([each.targets for each in sample]), pooled.mean(dim=0)
        for classifier, wanted in zip(self.classifiers.children(), targets.T, strict=True):
            assert isinstance(classifier, nn.Linear)
            members = (wanted == torch.arange(classifier.out_features)[:, None]).float()
            directions = nn.functional.normalize((members @ (pooled - mean)).float())
            scale = _FIRST_SCALE * math.log(len(members) + 1) / pooled.norm(dim=1).mean()
            classifier.weight.copy_(directions * scale)
            classifier.bias.copy_(-classifier.weight @ mean)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Output:
        states = self.encoder(ids, attention_mask=mask).last_hidden_state
        attention = self.attention(states).transpose(1, 2)
        if mask is not None:
            attention = attention.masked_fill(mask[:, None] == 0, -torch.inf)
        pooled = attention.softmax(dim=-1) @ states
        scores = [head(pooled[:, n]).float() for n, head in enumerate(self.classifiers)]
        return Output(states, pooled, scores)


class Adapted(nn.Module):
    """A frozen linear layer, plus a low-rank change to it (Hu et al., 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        changed: Tensor = self.frozen(states) + self.up(self.down(states))
        return changed


def add_adapters(network: Network, layers: int, rank: int) -> None:
    """Give the encoder's last layers adapters to train."""
    for layer in network.encoder.encoder.layer[-layers:]:
        for name, module in list(layer.named_modules()):
            if isinstance(module, nn.Linear):
                layer.set_submodule(name, Adapted(module, rank))


@torch.no_grad()
def shrunk(teacher: Network, size: Shrink, sample: Sequence[Batch]) -> Network:
    """Return a copy with evenly spaced layers, each with its most active feed-forward units."""
    student = copy.deepcopy(teacher)
    layers = student.encoder.encoder.layer
    for layer, activity in zip(layers, _activity(student, sample), strict=True):
        widen, narrow = layer.intermediate.dense, layer.output.dense
        effect = activity * narrow.weight.norm(dim=0)
        kept = effect.topk(min(size.width, len(effect))).indices
        widen.weight, widen.bias = nn.Parameter(widen.weight[kept]), nn.Parameter(widen.bias[kept])
        narrow.weight = nn.Parameter(narrow.weight[:, kept].contiguous())
    indices = torch.linspace(0, len(layers) - 1, min(size.layers, len(layers))).round().int()
    student.encoder.encoder.layer = nn.ModuleList(layers[index] for index in indices.tolist())
    student.encoder.config.num_hidden_layers = len(indices)
    student.unfreeze(len(indices))
    return student


def _activity(network: Network, sample: Sequence[Batch]) -> list[Tensor]:
    layers = [layer.intermediate for layer in network.encoder.encoder.layer]
    seen: dict[nn.Module, list[Tensor]] = {layer: [] for layer in layers}

    def record(layer: nn.Module, _: object, output: Tensor) -> None:
        seen[layer].append(output.std(dim=(0, 1)))

    hooks = [layer.register_forward_hook(record) for layer in layers]
    for batch in sample:
        network(batch.ids, batch.mask)
    for hook in hooks:
        hook.remove()
    return [torch.stack(seen[layer]).mean(dim=0) for layer in layers]
