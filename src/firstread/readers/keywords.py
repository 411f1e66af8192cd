"""The `keywords` reader: a baseline that needs no training, only the desk's match phrases."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from firstread.desk.schema import DeskSpec, Fact
from firstread.message import Message
from firstread.reading import Reading, Value
from firstread.util.phrases import Match, PhraseSet
from firstread.util.text import split_words

_CLAUSE_END = re.compile(r"[.!?;:,\n]|\b(?:but|though|although)\b", re.IGNORECASE)
_NEGATIONS = frozenset(
    split_words("no not never none nobody cannot can't won't isn't aren't don't doesn't unable")
)
_NEGATION_REACH = 3
# A longer phrase is rarer, and so surer. This also breaks most ties.
_LETTER_WEIGHT = 0.04
# A watched value is costly to miss, and is usually mentioned in passing.
_WATCHED_WEIGHT = 1.5
_DISMISSED_WEIGHT = 0.2


class KeywordReader:
    name = "keywords"

    def __init__(self, spec: DeskSpec) -> None:
        self._spec = spec
        self._meanings: dict[str, list[tuple[str, Value]]] = defaultdict(list)
        for name, fact in spec.facts.items():
            for value, phrase in _phrases(fact, by_name=name == spec.main_fact):
                given = spec.read_as(value) if name == spec.main_fact else value
                # A merged theme's phrases speak for its successor, and a retired one's for none.
                if given == value or given != fact.unknown:
                    self._meanings[phrase].append((name, given))
        self._phrases = PhraseSet(self._meanings)
        self._dismissals = PhraseSet(spec.dismissals)

    def read(self, messages: Sequence[Message]) -> list[Reading]:
        return [self.read_text(message.text) for message in messages]

    def read_text(self, text: str) -> Reading:
        spec = self._spec
        evidence = self._evidence(text)
        scores: dict[str, Counter[Value]] = defaultdict(Counter)
        for (fact, value, _), weight in evidence.items():
            scores[fact][value] += weight  # type: ignore[assignment]
        themes = scores[spec.main_fact].most_common()
        facts = spec.unknown_facts | {
            fact: value
            for fact, votes in scores.items()
            for value, score in votes.most_common(1)
            if score >= 1 or fact == spec.main_fact
        }
        theme = facts[spec.main_fact]
        (_, best), (runner_up, second) = [*themes, (None, 0), (None, 0)][:2]
        return Reading(
            facts,
            confidence=_confidence(best, second),
            reader=self.name,
            reader_version=spec.version,
            runner_up=runner_up,
            relied_on=tuple(
                words for fact, value, words in evidence if (fact, value) == (spec.main_fact, theme)
            )[:8],
            suspected=tuple(
                value for value in spec.watched if value != theme and value in dict(themes)
            ),
        )

    def _evidence(self, text: str) -> dict[tuple[str, Value, str], float]:
        """Return the weight of each distinct match, by fact, value and matched words."""
        spec = self._spec
        evidence: dict[tuple[str, Value, str], float] = {}
        for clause in _CLAUSE_END.split(text):
            words = split_words(clause)
            if not (matches := list(self._phrases.find(words))):
                continue
            dismissed = self._dismissals.occurs_in(words)
            for fact, value, match in self._longest(matches):
                if value is True and _negated(words, match):
                    continue
                weight = (1 + match.end - match.start) / 2 + _LETTER_WEIGHT * len(match.phrase)
                if fact == spec.main_fact and value in spec.watched:
                    weight *= _WATCHED_WEIGHT
                # "It is fine" dismisses a problem, but may itself answer a yes-or-no fact.
                if dismissed and not isinstance(value, bool):
                    weight *= _DISMISSED_WEIGHT
                key = fact, value, " ".join(words[match.start : match.end])
                evidence[key] = max(weight, evidence.get(key, 0))
        return evidence

    def _longest(self, matches: list[Match]) -> Iterator[tuple[str, Value, Match]]:
        """Yield the matches that no longer one of the same fact contains.

        "Till rolls" hides the "till" inside it.
        """
        reach: dict[str, Match] = {}
        for match in sorted(matches, key=lambda match: (match.start, -match.end)):
            for fact, value in self._meanings[match.phrase]:
                outer = reach.get(fact)
                if outer is None or match.end > outer.end or match[1:] == outer[1:]:
                    reach[fact] = match
                    yield fact, value, match


def _negated(words: Sequence[str], match: Match) -> bool:
    return not _NEGATIONS.isdisjoint(words[max(0, match.start - _NEGATION_REACH) : match.start])


def _confidence(best: float, second: float) -> float:
    """Return a score from the winner's lead. It is not a calibrated probability.

    Any lead counts for much, because a baseline that refused its close calls would be easy to beat.
    """
    if math.isclose(best, second):
        return 0.5 if best else 0.0
    return round(0.6 + 0.4 * (best - second) / (best + 0.5), 4)


def _phrases(fact: Fact, by_name: bool) -> Iterator[tuple[Value, str]]:
    """Yield each value with its phrases. With `by_name`, one with none uses its name's words."""
    for value, described in fact.values.items():
        phrases: Sequence[str] = described.phrases
        if not phrases and by_name and isinstance(value, str) and value != fact.unknown:
            phrases = [word for word in split_words(value) if len(word) > 2]
        yield from ((value, phrase) for phrase in phrases)
