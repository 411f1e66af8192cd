"""Champion and challenger: whether a retrained reader replaces the one in use."""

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
_MAX_HELD = 500
_SHARE_HELD = 0.25
_ANY_TIME = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, slots=True)
class Confirmed:
    number: int
    example: Example


@dataclass(frozen=True)
class Split:
    learnt: list[Confirmed]
    held: list[Confirmed]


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

    @property
    def objection(self) -> str | None:
        """Why the challenger is rejected, or None if it is adopted."""
        if self.new.watched_missed > self.old.watched_missed:
            return "it missed more watched values"
        if self.new.themes_right < self.old.themes_right:
            return "it read fewer themes correctly"
        if self.new.wholly_right < self.old.wholly_right:
            return "it read fewer tickets wholly correctly"
        return None


def split_confirmed(
    spec: DeskSpec, own: Sequence[Example], confirmed: Sequence[Confirmed], seen: Collection[int]
) -> Split:
    """Divide confirmed tickets into a training set and a test set, or raise TooFewError.

    `confirmed` is oldest first, and `seen` has the numbers that the champion was trained on. The
    newest are held out: they are most like what comes next, and a later round will train on them.
    """
    keys = {each.number: _duplicate_key(each.example) for each in confirmed}
    known = {*map(_duplicate_key, own), *(keys[number] for number in seen if number in keys)}
    # The same words count once, with their latest labels, so no duplicate is on both sides.
    distinct = sorted({keys[each.number]: index for index, each in enumerate(confirmed)}.values())
    latest = [confirmed[index] for index in distinct]
    new = [each for each in latest if keys[each.number] not in known]
    if len(new) < MIN_NEW_TICKETS:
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
    return Result(new, score(spec, old, held), score(spec, new, held))


def score(spec: DeskSpec, reader: Reader, examples: Sequence[Example]) -> Score:
    """Score a reader. A watched value is missed if it is neither read nor suspected."""
    main = spec.main_fact
    messages = [Message(each.origin, each.origin, _ANY_TIME, body=each.text) for each in examples]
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


def _duplicate_key(example: Example) -> str:
    """Return the example's words without numbers, in which alone a form's tickets may differ."""
    words = split_words(example.text.casefold())
    return " ".join(word for word in words if not any(map(str.isdigit, word))) or example.text
