"""Data augmentation: copies of training examples with typos, asides and other examples mixed in."""

import random
import re
from collections.abc import Sequence

from firstread.desk.schema import DeskSpec
from firstread.readers.local.heads import ON_TOPIC
from firstread.readers.local.training.asides import Asides
from firstread.readers.local.training.examples import TrainingExample
from firstread.util.text import split_sentences

_PUNCTUATION = re.compile(r"[.,!?;:'’]")


class Augmenter:
    def __init__(self, spec: DeskSpec, examples: Sequence[TrainingExample], asides: Asides) -> None:
        self._spec, self._asides, self._random = spec, asides, random.Random(0)
        self._own = [example for example in examples if example.origin]
        self._vague = [each for each in self._own if self._theme(each) == spec.main.unknown]

    def vary(self, example: TrainingExample) -> TrainingExample:
        """Return a randomly altered copy of an example, with labels that still hold."""
        roll = self._random.random
        is_watched = self._theme(example) in self._spec.watched
        if is_watched and roll() < 0.25:
            example = self._joined(example, self._random.choice(self._own))
        elif example.origin and self._vague and roll() < 0.03:
            example = self._joined(example, self._random.choice(self._vague))
        if roll() < 0.03:
            example = self.with_asides(example, self._random.randint(4, 9))
        elif roll() < 0.4:
            example = self.with_asides(example, self._random.choice([1, 1, 1, 2]))
        text = example.text
        if roll() < 0.1:
            text = _PUNCTUATION.sub("", text)
        if roll() < 0.2:
            text = " ".join(self._mistyped(w) if roll() < 0.08 else w for w in text.split())
        return TrainingExample(text, example.labels)

    def with_asides(self, example: TrainingExample, count: int) -> TrainingExample:
        """Insert small talk, signatures, demands or instructions, which change no label."""
        sentences = split_sentences(example.text)
        kinds = ["chat", "chat", "open", "close"]
        if example.labels.get(ON_TOPIC):
            kinds += ["claim", "claim", "note", "note", "argue"]
        for kind in self._random.choices(kinds, k=count):
            anywhere = self._random.randint(0, len(sentences))
            index = {"open": 0, "close": len(sentences)}.get(kind, anywhere)
            sentences.insert(index, self._random.choice(self._asides[kind]))
        return TrainingExample(" ".join(sentences), example.labels)

    def spliced(self) -> TrainingExample:
        """Return parts of two examples, unlabelled, for a teacher network to label."""
        pieces = []
        for example in self._random.choices(self._own, k=2):
            clauses = re.split(r"(?<=[.,!?;])\s+", example.text)
            start = self._random.randrange(len(clauses))
            pieces += clauses[start : start + self._random.randint(1, 3)]
        return TrainingExample(" ".join(pieces), {})

    def _joined(self, winner: TrainingExample, other: TrainingExample) -> TrainingExample:
        """Insert `winner` into `other`. It keeps its theme, and the facts that do not conflict."""
        spec = self._spec
        labels = {
            name: value
            for name, value in winner.labels.items()
            if name in (ON_TOPIC, spec.main_fact)
            or other.labels.get(name) in (value, spec.facts[name].unknown)
        }
        sentences = split_sentences(other.text)
        sentences.insert(self._random.randint(0, len(sentences)), winner.text)
        return TrainingExample(" ".join(sentences), labels)

    def _mistyped(self, word: str) -> str:
        if len(word) < 5:
            return word
        at = self._random.randrange(1, len(word) - 1)
        head, letter, after, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
        return head + self._random.choice([after, after + letter, letter * 2 + after]) + tail

    def _theme(self, example: TrainingExample) -> object:
        return example.labels.get(self._spec.main_fact)
