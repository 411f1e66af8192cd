"""The training loop, for a network that learns from labels and perhaps from a teacher."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from firstread.readers.local.heads import Heads
from firstread.readers.local.training.examples import UNLABELLED, TrainingExample, targets_of
from firstread.readers.local.training.tuning.network import Batch, Network, Output
from firstread.util.progress import Progress

# A small desk gets small batches, or a pass over it would have too few steps to learn in.
_STEPS_A_PASS, _FEWEST_ROWS, _MOST_ROWS = 100, 8, 24
_BATCH_TOKENS = 2_400
_HEAD_LEARNING_RATE, _ATTENTION_LEARNING_RATE = 3e-3, 1e-2
_WARM_UP = 0.06
_SMOOTHING = 0.02
_TEMPERATURE = 2.0


@dataclass(frozen=True)
class Trainer:
    tokenizer: Tokenizer
    heads: Heads
    progress: Progress
    examples: int

    @property
    def _batch_rows(self) -> int:
        return min(max(self.examples // _STEPS_A_PASS, _FEWEST_ROWS), _MOST_ROWS)

    def train(
        self,
        network: Network,
        draw_examples: Callable[[], Sequence[TrainingExample]],
        epochs: int,
        learning_rate: float,
        teacher: Network | None = None,
    ) -> None:
        batches = [batch for n in range(epochs) for batch in self.batches(draw_examples(), seed=n)]
        unfrozen = [each for each in network.encoder.parameters() if each.requires_grad]
        optimiser = torch.optim.AdamW(unfrozen, lr=learning_rate, fused=True)
        for added, rate in (
            (network.classifiers, _HEAD_LEARNING_RATE),
            (network.attention, _ATTENTION_LEARNING_RATE),
        ):
            optimiser.add_param_group({"params": added.parameters(), "lr": rate})
        steps = len(batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        )
        self.progress.start("Distilling" if teacher else "Tuning", steps)
        network.train()
        for batch in batches:
            with fastest_precision():
                output = network(batch.ids, batch.mask)
                with torch.no_grad():
                    teacher_output = teacher(batch.ids, batch.mask) if teacher else None
            loss = _label_loss(output, batch.targets) / self._batch_rows
            if teacher_output:
                loss = loss / 2 + _distillation_loss(output, teacher_output, batch.mask)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            self.progress.advance()
        network.eval()

    def batches(self, examples: Sequence[TrainingExample], seed: int = 0) -> list[Batch]:
        """Return shuffled batches of texts of similar length, so that little is padding."""
        rng = random.Random(seed)
        ids = [each.ids for each in self.tokenizer.encode_batch([each.text for each in examples])]
        targets = torch.from_numpy(targets_of(self.heads, examples))
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]) * rng.uniform(0.92, 1.08))
        batches = []
        for rows in _chunks(order, ids, self._batch_rows):
            padded = pad_sequence([torch.tensor(ids[row]) for row in rows], True, -1)
            batches.append(Batch(padded.clamp(min=0), (padded >= 0).long(), targets[rows]))
        rng.shuffle(batches)
        return batches


def _chunks(order: list[int], ids: list[list[int]], rows: int) -> Iterator[list[int]]:
    start = 0
    while start < len(order):
        size = max(1, min(rows, _BATCH_TOKENS // len(ids[order[start]])))
        yield order[start : start + size]
        start += size


def fastest_precision() -> torch.autocast:
    """Use bfloat16 if the processor has it. Where it has not, bfloat16 is much slower."""
    is_fast = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    # Cached copies of the weights would go stale if this spanned several steps.
    return torch.autocast("cpu", enabled=is_fast, cache_enabled=False)


def _label_loss(output: Output, targets: Tensor) -> Tensor:
    losses = [
        functional.cross_entropy(
            scores, wanted, ignore_index=UNLABELLED, label_smoothing=_SMOOTHING, reduction="sum"
        )
        for scores, wanted in zip(output.scores, targets.T, strict=True)
    ]
    return torch.stack(losses).sum()


def _distillation_loss(output: Output, teacher_output: Output, mask: Tensor) -> Tensor:
    answers = [
        functional.cross_entropy(ours / _TEMPERATURE, (theirs / _TEMPERATURE).softmax(dim=-1))
        for ours, theirs in zip(output.scores, teacher_output.scores, strict=True)
    ]
    gaps = (output.states.float() - teacher_output.states.float()).square().mean(dim=-1)
    return torch.stack(answers).sum() * _TEMPERATURE + 10 * (gaps * mask).sum() / mask.sum()
