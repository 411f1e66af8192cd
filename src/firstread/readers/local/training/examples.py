"""The training set: a desk's examples, synthetic ones for rare values, and off-topic background."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from firstread import data
from firstread.desk.examples import Example, relabelled
from firstread.desk.schema import DeskSpec
from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.reading import Value
from firstread.util.text import split_words

PARTS = 10
UNLABELLED = -1
_ENOUGH_EXAMPLES = 5
# Neighbours in a batch may be near-duplicates, so a run of them is never split across folds.
_NEIGHBOURS = 20
_MIN_BACKGROUND = 60


@dataclass(frozen=True, slots=True)
class TrainingExample:
    text: str
    labels: Mapping[str, Value]
    part: int | None = None
    """Which tenth of the examples it is in, for validation. None is never held out."""
    origin: str | None = None
    """The file and row, if it is one of the desk's own examples."""

    @property
    def key(self) -> str:
        return hashlib.blake2b(self.text.encode(), digest_size=6).hexdigest()


def training_examples(spec: DeskSpec, examples: Sequence[Example]) -> list[TrainingExample]:
    """Return the training set. A fact with no labelled example is left to its match phrases."""
    labelled_facts = [name for name in spec.facts if any(name in each.facts for each in examples)]
    own = list(_own(spec, relabelled(spec, examples)))
    return [
        *own,
        *_synthetic(spec, labelled_facts, own),
        *_background(spec, labelled_facts, len(own)),
    ]


def heads_of(spec: DeskSpec, examples: Sequence[TrainingExample]) -> Heads:
    """Return a head for each fact, with the values that the examples have."""
    seen = {label for example in examples for label in example.labels.items()}
    domains = {name: fact.domain for name, fact in spec.facts.items()} | {ON_TOPIC: (True, False)}
    values = {name: [v for v in domain if (name, v) in seen] for name, domain in domains.items()}
    return Heads({name: listed for name, listed in values.items() if listed})


def targets_of(heads: Heads, examples: Sequence[TrainingExample]) -> NDArray[np.int64]:
    """Return, by example and head, the index of the right value, or UNLABELLED."""
    targets = np.full((len(examples), len(list(heads))), UNLABELLED, np.int64)
    for column, head in enumerate(heads):
        indices = {value: index for index, value in enumerate(head.values)}
        for row, example in enumerate(examples):
            if head.name in example.labels:
                targets[row, column] = indices[example.labels[head.name]]
    return targets


def _own(spec: DeskSpec, examples: Sequence[Example]) -> Iterator[TrainingExample]:
    """Yield the desk's examples, spread over the parts by theme or by batch."""
    batch_sizes = Counter(example.batch for example in examples)
    assigned: Counter[object] = Counter()
    parts: dict[str, int] = {}
    offsets = {value: index for index, value in enumerate(spec.main.domain)}
    for example in examples:
        theme = example.facts[spec.main_fact]
        if example.batch and batch_sizes[example.batch] >= _NEIGHBOURS * PARTS:
            turn = assigned["batch", example.batch] // _NEIGHBOURS
            assigned["batch", example.batch] += 1
        else:
            turn = assigned[theme] + offsets[theme]
            assigned[theme] += 1
        part = parts.setdefault(example.text.casefold(), turn % PARTS)
        yield TrainingExample(example.text, {**example.facts, ON_TOPIC: True}, part, example.origin)


def _synthetic(
    spec: DeskSpec, labelled_facts: list[str], own: list[TrainingExample]
) -> Iterator[TrainingExample]:
    """Yield the name, description and phrases of each value that has too few examples."""
    counts = Counter(label for example in own for label in example.labels.items())
    for name in labelled_facts:
        for value, described in spec.facts[name].values.items():
            # The review's themes have only fragments for examples.
            scarce = counts[name, value] < _ENOUGH_EXAMPLES or described.added
            if scarce and value in spec.offered(name):
                value_words = " ".join(split_words(value)) if isinstance(value, str) else ""
                # A phrase from an example would give that example away when it is held out.
                seen = "".join(
                    _spaced(each.text) for each in own if (name, value) in each.labels.items()
                )
                phrases = [p.replace("*", "") for p in described.phrases if _spaced(p) not in seen]
                for text in filter(None, [value_words, described.description, *phrases]):
                    yield TrainingExample(text, {name: value, ON_TOPIC: True})


def _spaced(text: str) -> str:
    return f" {' '.join(split_words(text))} "


def _background(spec: DeskSpec, labelled_facts: list[str], own: int) -> Iterator[TrainingExample]:
    """Yield off-topic text, but little enough that a small desk's own is not swamped."""
    off_topic: dict[str, Value] = {ON_TOPIC: False}
    small_talk = dict(off_topic)
    if spec.main.unknown in spec.main.values:
        small_talk |= {name: spec.facts[name].unknown for name in labelled_facts}
    rows = [(text, off_topic) for text in data.corpus_texts("offtopic")]
    rows += [(text, small_talk) for text in data.corpus_texts("asides", "chat")]
    random.Random(0).shuffle(rows)
    for number, (text, labels) in enumerate(rows[: max(own, _MIN_BACKGROUND)]):
        yield TrainingExample(text, labels, number % PARTS)
