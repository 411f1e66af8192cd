"""Whether a reader that has learnt from confirmations may replace the one in use."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.readers.local.reader import LocalReader
from firstread.util.text import split_words

FEWEST_HELD = 30
FEWEST_NEW = 50
_MOST_HELD = 500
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
    """There is not enough to learn from and to judge on, yet."""


@dataclass(frozen=True, slots=True)
class Score:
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
        """Why the old reader stays, if it does."""
        if self.new.watched_missed > self.old.watched_missed:
            return "it missed more watched values"
        if self.new.themes_right < self.old.themes_right:
            return "it read fewer themes correctly"
        if self.new.wholly_right < self.old.wholly_right:
            return "it read fewer tickets wholly correctly"
        return None


def split(
    spec: DeskSpec, own: Sequence[Example], confirmed: Sequence[Confirmed], seen: Collection[int]
) -> Split:
    """`confirmed` is oldest first, and `seen` has the numbers that the old reader learnt from.

    The newest are held out: they are most like what comes next, and by the next round they are no
    longer the newest, and so are learnt.
    """
    wordings = {each.number: _wording(each.example) for each in confirmed}
    known = {*map(_wording, own), *(wordings[number] for number in seen if number in wordings)}
    # The same words count once, with the latest word on them, so no twin is on both sides.
    distinct = sorted(
        {wordings[each.number]: place for place, each in enumerate(confirmed)}.values()
    )
    latest = [confirmed[place] for place in distinct]
    new = [each for each in latest if wordings[each.number] not in known]
    if len(new) < FEWEST_NEW:
        raise TooFewError(f"{len(new)} confirmed tickets are new to it, and it needs {FEWEST_NEW}")
    count = min(max(int(len(new) * _SHARE_HELD), FEWEST_HELD), _MOST_HELD)
    # Watched values are rare, and the newest tickets alone might have none.
    watched = [each for each in new if each.example.facts[spec.main_fact] in spec.watched]
    rare = watched[len(watched) - min(len(watched) // 2, FEWEST_HELD) :]
    held = {each.number for each in (*new[-count:], *rare)}
    return Split(
        [each for each in latest if each.number not in held],
        [each for each in latest if each.number in held],
    )


def compete(
    spec: DeskSpec,
    own: Sequence[Example],
    sides: Split,
    old: Reader,
    train: Callable[[Sequence[Example]], LocalReader],
) -> Result:
    new = train([*own, *(each.example for each in sides.learnt)])
    held = [each.example for each in sides.held]
    return Result(new, score(spec, old, held), score(spec, new, held))


def score(spec: DeskSpec, reader: Reader, examples: Sequence[Example]) -> Score:
    """A watched value is missed if it is neither read nor suspected."""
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


def _wording(example: Example) -> str:
    """Without its numbers, in which alone a form's tickets may differ."""
    words = split_words(example.text.casefold())
    return " ".join(word for word in words if not any(map(str.isdigit, word))) or example.text
