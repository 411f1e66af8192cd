"""The training set: a desk's examples, synthetic ones for rare values, and off-topic background."""

import hashlib
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from firstread import data
from firstread.desk.examples import Example, relabelled
from firstread.desk.schema import DeskSpec
from firstread.readers.local.digest import digest_of
from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.readers.local.word_model import WordModel
from firstread.reading import Value
from firstread.util.text import split_sentences, split_words

PARTS = 10
HELD_FROM_TUNING = 0
UNLABELLED = -1
_ENOUGH_EXAMPLES = 5
_ENOUGH_FOR_A_THEME = 50
# Self-training takes memory by the square of all its tickets.
MOST_BESIDE_UNLABELLED = 4_000
# Neighbours in a batch may be near-duplicates, so a run of them is never split across folds.
_NEIGHBOURS = 20
_MIN_BACKGROUND = 60
# Of the off-topic background, and so of a short ticket.
_SHORT_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class TrainingExample:
    text: str
    labels: Mapping[str, Value]
    part: int | None = None
    """Which tenth of the examples it is in, for validation. None is never held out."""
    origin: str | None = None
    """The file and row, if it is one of the desk's own examples."""
    source: str | None = None
    """The example's whole text, if `text` is only a part of it."""
    is_guess: bool = False
    """Whether its theme, if it has one yet, is a model's and not a person's."""

    @property
    def key(self) -> str:
        return key_of(self.source or self.text)

    @property
    def is_opening(self) -> bool:
        """Whether it is only the first sentence of one of the desk's examples."""
        return bool(self.source) and not (self.origin or self.is_guess)


def wants_unlabelled(spec: DeskSpec, examples: Sequence[Example]) -> bool:
    """Return whether there are so few examples that unlabelled tickets would add to them."""
    by_people = sum(not example.is_model_labelled for example in examples)
    enough = _ENOUGH_FOR_A_THEME * len(spec.offered(spec.main_fact))
    return by_people < enough and len(examples) < MOST_BESIDE_UNLABELLED


def key_of(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def training_examples(
    spec: DeskSpec,
    examples: Sequence[Example],
    asides: WordModel | None = None,
    unlabelled: Sequence[str] = (),
) -> list[TrainingExample]:
    """Return the training set. A fact with no labelled example is left to its match phrases."""
    labelled_facts = [
        name
        for name in spec.facts
        if name == spec.main_fact or any(name in each.facts for each in examples)
    ]
    own = list(_own(spec, relabelled(spec, examples)))
    tickets = own + [
        TrainingExample(text, {ON_TOPIC: True}, number % PARTS, is_guess=True)
        for number, text in enumerate(unlabelled)
    ]
    background = list(_background(spec, labelled_facts, len(tickets)))
    read = [replace(t, text=digest_of(t.text, asides).text, source=t.text) for t in tickets]
    return [
        *read,
        *_openings(spec, read, len(background)),
        *_synthetic(spec, labelled_facts, own),
        *background,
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
        labels, is_guess = {**example.facts, ON_TOPIC: True}, example.is_model_labelled
        yield TrainingExample(example.text, labels, part, example.origin, is_guess=is_guess)


def _openings(spec: DeskSpec, own: list[TrainingExample], wanted: int) -> Iterator[TrainingExample]:
    """Yield first sentences of long examples, until as many short texts are on topic as off it.

    Otherwise a desk of long tickets would learn that anything short is off-topic.
    """
    long = [each for each in own if len(each.text) > _SHORT_CHARACTERS]
    lacking = max(wanted - (len(own) - len(long)), 0)
    for each in sorted(long, key=lambda each: each.key)[:lacking]:
        if each.labels.get(spec.main_fact) not in spec.watched:
            opening = split_sentences(each.text)[0][:_SHORT_CHARACTERS]
            labels = {k: v for k, v in each.labels.items() if k in (spec.main_fact, ON_TOPIC)}
            yield TrainingExample(opening, labels, each.part, source=each.source)


def _synthetic(
    spec: DeskSpec, labelled_facts: list[str], own: list[TrainingExample]
) -> Iterator[TrainingExample]:
    """Yield each theme's name, and the description and phrases of a value with few examples."""
    counts = Counter(label for example in own for label in example.labels.items())
    for name in labelled_facts:
        for value, described in spec.facts[name].values.items():
            # The review's themes have only fragments for examples.
            scarce = counts[name, value] < _ENOUGH_EXAMPLES or described.added
            if value not in spec.offered(name):
                continue
            texts = [name_in_words(value)] if scarce or name == spec.main_fact else []
            if scarce:
                # A phrase from an example would give that example away when it is held out.
                seen = "".join(
                    _spaced(each.text) for each in own if (name, value) in each.labels.items()
                )
                phrases = [p.replace("*", "") for p in described.phrases if _spaced(p) not in seen]
                texts += [described.description, *phrases]
            for text in filter(None, texts):
                yield TrainingExample(text, {name: value, ON_TOPIC: True})


def name_in_words(value: Value) -> str:
    """Return "play music" for PlayMusic or PLAY_MUSIC."""
    if not isinstance(value, str):
        return ""
    return " ".join(re.split(r"[\s_]+|(?<=[a-z])(?=[A-Z][a-z])", value)).lower().strip()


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
