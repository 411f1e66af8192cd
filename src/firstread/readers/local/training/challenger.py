"""Champion and challenger: whether a retrained reader replaces the one in use."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.readers.local.reader import LocalReader
from firstread.util.text import split_words

_MIN_HELD = 30
MIN_NEW_TICKETS = 50
MIN_NEW_UNLABELLED = 50
_MAX_HELD = 500
_SHARE_HELD = 0.25
# Self-training that works changes the doubtful readings, and leaves most of the sure ones.
_MAX_COMPARED = 400
_LEAST_AGREEMENT = 2 / 3
_ANY_TIME = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, slots=True)
class Confirmed:
    number: int
    example: Example


@dataclass(frozen=True)
class Split:
    learnt: list[Confirmed]
    held: list[Confirmed]
    is_enough: bool = True
    """Whether there were enough new tickets to train on some. If not, they are all held."""

    @property
    def both(self) -> list[Confirmed]:
        return [*self.learnt, *self.held]


class TooFewError(Exception):
    """There are not yet enough confirmed tickets to train and test on."""


@dataclass(frozen=True, slots=True)
class Score:
    """Counts of test examples. It is stored as JSON, by field name."""

    themes_right: int
    wholly_right: int
    watched: int
    watched_missed: int


@dataclass(frozen=True)
class Result:
    reader: LocalReader
    old: Score
    new: Score
    margin: int = 0
    """How many fewer tickets it may read correctly, in a test too small to tell that from luck."""

    @property
    def objection(self) -> str | None:
        """Why the challenger is rejected, or None if it is adopted."""
        if self.new.watched_missed > self.old.watched_missed:
            return "it missed more watched values"
        if self.new.themes_right + self.margin < self.old.themes_right:
            return "it read fewer themes correctly"
        if self.new.wholly_right + self.margin < self.old.wholly_right:
            return "it read fewer tickets wholly correctly"
        return None


def split_confirmed(
    spec: DeskSpec,
    own: Sequence[Example],
    confirmed: Sequence[Confirmed],
    seen: Collection[int],
    *,
    allow_few: bool = False,
) -> Split:
    """Divide confirmed tickets into a training set and a test set, or raise TooFewError.

    `confirmed` is oldest first, and `seen` has the numbers that the champion was trained on. The
    newest of the others are held out, since they are most like what comes next.
    """
    keys = {each.number: duplicate_key(each.example.text) for each in confirmed}
    known = {
        *(duplicate_key(each.text) for each in own),
        *(keys[number] for number in seen if number in keys),
    }
    # The same words count once, with their latest labels, so no duplicate is on both sides.
    distinct = sorted({keys[each.number]: index for index, each in enumerate(confirmed)}.values())
    latest = [confirmed[index] for index in distinct]
    new = [each for each in latest if keys[each.number] not in known]
    if len(new) < MIN_NEW_TICKETS:
        if allow_few:
            return Split([each for each in latest if keys[each.number] in known], new, False)
        raise TooFewError(
            f"{len(new)} confirmed tickets are new to it, and it needs {MIN_NEW_TICKETS}"
        )
    count = min(max(int(len(new) * _SHARE_HELD), _MIN_HELD), _MAX_HELD)
    # Watched values are rare, and the newest tickets alone might have none.
    watched = [each for each in new if each.example.facts[spec.main_fact] in spec.watched]
    rare = watched[len(watched) - min(len(watched) // 2, _MIN_HELD) :]
    held = {each.number for each in (*new[-count:], *rare)}
    return Split(
        [each for each in latest if each.number not in held],
        [each for each in latest if each.number in held],
    )


def run_challenge(
    spec: DeskSpec,
    own: Sequence[Example],
    sides: Split,
    old: Reader,
    train: Callable[[Sequence[Example]], LocalReader],
) -> Result:
    """Train a challenger, and score it and the champion, `old`, on the test set."""
    new = train([*own, *(each.example for each in sides.learnt)])
    held = [each.example for each in sides.held]
    # One standard error of the difference, for readers that differ on a quarter of the tickets.
    margin = 0 if sides.is_enough else math.ceil(math.sqrt(len(held)) / 2)
    return Result(new, score(spec, old, held), score(spec, new, held), margin)


def drift(spec: DeskSpec, old: Reader, new: Reader, texts: Sequence[str]) -> str | None:
    """Return why a self-trained challenger is rejected, if it is, without needing any labels.

    It must keep most of the champion's surer readings. That catches one theme swallowing others.
    """
    main, texts = spec.main_fact, texts[:_MAX_COMPARED]
    read = [
        (reading.confidence, Example(text, {main: reading.facts[main]}, ""))
        for text, reading in zip(texts, old.read(_messages(texts)), strict=True)
        if not isinstance(reading, Failure) and not reading.unreadable
        if reading.facts[main] != spec.main.unknown
    ]
    surer = [example for _, example in sorted(read, key=lambda each: each[0])[len(read) // 2 :]]
    kept = score(spec, new, surer)
    if kept.watched - kept.watched_missed < _LEAST_AGREEMENT * kept.watched:
        return "it missed watched values that the reader in use was sure of"
    if kept.themes_right < _LEAST_AGREEMENT * len(surer):
        return "it changed too many readings that the reader in use was sure of"
    return None


def score(spec: DeskSpec, reader: Reader, examples: Sequence[Example]) -> Score:
    """Score a reader. A watched value is missed if it is neither read nor suspected."""
    main = spec.main_fact
    messages = _messages([each.text for each in examples])
    themes = wholly = watched = caught = 0
    for example, reading in zip(examples, reader.read(messages), strict=True):
        theme = example.facts[main]
        watched += theme in spec.watched
        if isinstance(reading, Failure):
            continue
        caught += theme in spec.watched and theme in (reading.facts[main], *reading.suspected)
        # A lucky guess at a text that it refuses is no agreement.
        facts = spec.unknown_facts if reading.unreadable else reading.facts
        themes += facts[main] == theme
        wholly += all(facts[name] == value for name, value in example.facts.items())
    return Score(themes, wholly, watched, watched - caught)


def duplicate_key(text: str) -> str:
    """Return a text's words without numbers, in which alone a form's tickets may differ."""
    words = split_words(text.casefold())
    return " ".join(word for word in words if not any(map(str.isdigit, word))) or text


def _messages(texts: Sequence[str]) -> list[Message]:
    return [Message("", "", _ANY_TIME, body=text) for text in texts]
