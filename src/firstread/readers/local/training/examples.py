"""What a reader is taught from: the desk's examples, stand-ins for scarce ones, and background."""

import hashlib
import random
import re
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
from firstread.util.text import split_sentences, split_words

PARTS = 10
UNLABELLED = -1
ENOUGH_EXAMPLES = 5
# Neighbours in a batch may be near-twins, so a run of them stays on one side of every split.
_NEIGHBOURS = 20
_LEAST_BACKGROUND = 60


@dataclass(frozen=True, slots=True)
class TrainingExample:
    text: str
    labels: Mapping[str, Value]
    part: int | None = None
    """Which tenth of the lessons it is in, for validation. None is never held out."""
    origin: str | None = None
    """The file and row, if it is one of the desk's own examples."""

    @property
    def key(self) -> str:
        return hashlib.blake2b(self.text.encode(), digest_size=6).hexdigest()


def training_examples(spec: DeskSpec, examples: Sequence[Example]) -> list[TrainingExample]:
    """A fact that no example is labelled with is not taught, and is left to its match phrases."""
    taught = [name for name in spec.facts if any(name in each.facts for each in examples)]
    own = list(_own(spec, relabelled(spec, examples)))
    return [*own, *_stand_ins(spec, taught, own), *_background(spec, taught, len(own))]


def heads_of(spec: DeskSpec, lessons: Sequence[TrainingExample]) -> Heads:
    seen = {label for lesson in lessons for label in lesson.labels.items()}
    domains = {name: fact.domain for name, fact in spec.facts.items()} | {ON_TOPIC: (True, False)}
    values = {name: [v for v in domain if (name, v) in seen] for name, domain in domains.items()}
    return Heads({name: listed for name, listed in values.items() if listed})


def targets_of(heads: Heads, lessons: Sequence[TrainingExample]) -> NDArray[np.int64]:
    """For each lesson and head, the position of the right value among the head's."""
    places = [(head.name, {value: n for n, value in enumerate(head.values)}) for head in heads]
    return np.array(
        [
            [
                place[each.labels[name]] if name in each.labels else UNLABELLED
                for name, place in places
            ]
            for each in lessons
        ],
        np.int64,
    ).reshape(len(lessons), len(places))


def _own(spec: DeskSpec, examples: Sequence[Example]) -> Iterator[TrainingExample]:
    batch_sizes = Counter(example.batch for example in examples)
    dealt: Counter[object] = Counter()
    parts: dict[str, int] = {}
    offsets = {value: place for place, value in enumerate(spec.main.domain)}
    for example in examples:
        theme = example.facts[spec.main_fact]
        if example.batch and batch_sizes[example.batch] >= _NEIGHBOURS * PARTS:
            turn = dealt["batch", example.batch] // _NEIGHBOURS
            dealt["batch", example.batch] += 1
        else:
            turn = dealt[theme] + offsets[theme]
            dealt[theme] += 1
        part = parts.setdefault(example.text.casefold(), turn % PARTS)
        yield TrainingExample(example.text, {**example.facts, ON_TOPIC: True}, part, example.origin)


def _stand_ins(
    spec: DeskSpec, taught: list[str], own: list[TrainingExample]
) -> Iterator[TrainingExample]:
    counts = Counter(label for lesson in own for label in lesson.labels.items())
    for name in taught:
        for value, described in spec.facts[name].values.items():
            # The review's themes have only fragments for examples.
            scarce = counts[name, value] < ENOUGH_EXAMPLES or described.added
            if scarce and value in spec.offered(name):
                spelt = " ".join(split_words(value)) if isinstance(value, str) else ""
                # A phrase from an example would give that example away when it is held out.
                seen = "".join(
                    _spaced(each.text) for each in own if (name, value) in each.labels.items()
                )
                phrases = [p.replace("*", "") for p in described.phrases if _spaced(p) not in seen]
                for text in filter(None, [spelt, described.description, *phrases]):
                    yield TrainingExample(text, {name: value, ON_TOPIC: True})


def _spaced(text: str) -> str:
    return f" {' '.join(split_words(text))} "


def _background(spec: DeskSpec, taught: list[str], own: int) -> Iterator[TrainingExample]:
    """No more of it than of the desk's own, or a small desk would find everything off-topic."""
    off_topic: dict[str, Value] = {ON_TOPIC: False}
    small_talk = dict(off_topic)
    if spec.main.unknown in spec.main.values:
        small_talk |= {name: spec.facts[name].unknown for name in taught}
    rows = [(text, off_topic) for text in data.corpus_texts("offtopic")]
    rows += [(text, small_talk) for text in data.corpus_texts("asides", "chat")]
    random.Random(0).shuffle(rows)
    for number, (text, labels) in enumerate(rows[: max(own, _LEAST_BACKGROUND)]):
        yield TrainingExample(text, labels, number % PARTS)


_PUNCTUATION = re.compile(r"[.,!?;:'’]")


class Variations:
    def __init__(self, spec: DeskSpec, lessons: Sequence[TrainingExample], seed: int = 0) -> None:
        self._spec, self._random = spec, random.Random(seed)
        self._own = [lesson for lesson in lessons if lesson.origin]
        self._vague = [each for each in self._own if self._theme(each) == spec.main.unknown]

    def vary(self, lesson: TrainingExample) -> TrainingExample:
        chance = self._random.random
        is_watched = self._theme(lesson) in self._spec.watched
        if is_watched and chance() < 0.25:
            lesson = self._joined(lesson, self._random.choice(self._own))
        elif lesson.origin and self._vague and chance() < 0.03:
            lesson = self._joined(lesson, self._random.choice(self._vague))
        if chance() < 0.03:
            lesson = self.with_asides(lesson, self._random.randint(4, 9))
        elif chance() < 0.4:
            lesson = self.with_asides(lesson, self._random.choice([1, 1, 1, 2]))
        text = lesson.text
        if chance() < 0.1:
            text = _PUNCTUATION.sub("", text)
        if chance() < 0.2:
            text = " ".join(self._mistyped(w) if chance() < 0.08 else w for w in text.split())
        return TrainingExample(text, lesson.labels)

    def with_asides(self, lesson: TrainingExample, count: int) -> TrainingExample:
        """Small talk, signatures, and demands or instructions that are evidence of nothing."""
        sentences = split_sentences(lesson.text)
        kinds = ["chat", "chat", "open", "close"]
        if lesson.labels.get(ON_TOPIC):
            kinds += ["claim", "claim", "note", "note", "argue"]
        for kind in self._random.choices(kinds, k=count):
            anywhere = self._random.randint(0, len(sentences))
            place = {"open": 0, "close": len(sentences)}.get(kind, anywhere)
            sentences.insert(place, self._random.choice(data.corpus_texts("asides", kind)))
        return TrainingExample(" ".join(sentences), lesson.labels)

    def spliced(self) -> TrainingExample:
        """Parts of two examples, which only a teacher can label."""
        pieces = []
        for lesson in self._random.choices(self._own, k=2):
            clauses = re.split(r"(?<=[.,!?;])\s+", lesson.text)
            start = self._random.randrange(len(clauses))
            pieces += clauses[start : start + self._random.randint(1, 3)]
        return TrainingExample(" ".join(pieces), {})

    def _joined(self, winner: TrainingExample, other: TrainingExample) -> TrainingExample:
        """A watched value outranks any theme, and any theme outranks saying nothing."""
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

    def _theme(self, lesson: TrainingExample) -> object:
        return lesson.labels.get(self._spec.main_fact)
