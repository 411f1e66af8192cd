"""The themes that self-training gives to the unlabelled tickets of a training set."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from firstread.readers.local.heads import Heads
from firstread.readers.local.training.examples import UNLABELLED, TrainingExample, targets_of
from firstread.readers.local.training.learners import Mask
from firstread.readers.local.training.self_training import SelfTrainer, topic_vectors
from firstread.readers.local.training.vectors import Vectors


class Guesser:
    def __init__(
        self, heads: Heads, fact: str, examples: Sequence[TrainingExample], vectors: Vectors | None
    ) -> None:
        self._examples, self._main = examples, heads[fact]
        self._column, self._targets = list(heads).index(self._main), targets_of(heads, examples)
        self._open = np.array([each.is_guess and fact not in each.labels for each in examples])
        if not self._open.any():
            return
        self._tickets = np.array([bool(each.source) and not each.is_opening for each in examples])
        self._names = np.array([each.part is None and fact in each.labels for each in examples])
        used = self._tickets | self._names
        found = topic_vectors([each.text for each in compress(examples, used)], vectors)
        self._trainer = SelfTrainer(found[self._tickets[used]])
        self._name_vectors = found[self._names[used]]

    def labelled(self) -> list[TrainingExample]:
        """Return the examples, with a theme for each that lacked one."""
        guesses = self.targets_without(np.zeros(len(self._examples), bool))[:, self._column]
        name, values = self._main.name, self._main.values
        return [
            replace(each, labels={**each.labels, name: values[guess]}) if is_open else each
            for each, guess, is_open in zip(self._examples, guesses, self._open, strict=True)
        ]

    def targets_without(self, held: Mask) -> NDArray[np.int64]:
        """Return the targets, as guessed without the labels of `held`, which would leak by them."""
        targets = self._targets.copy()
        if self._open.any():
            themes = targets[:, self._column]
            labels = np.where(held, UNLABELLED, themes)[self._tickets]
            scores = self._trainer.scores(labels, self._name_vectors, themes[self._names])
            themes[self._open] = scores.argmax(axis=1)[self._open[self._tickets]]
        return targets
