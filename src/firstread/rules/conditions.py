"""What a rule can test about a ticket, and a rule's `when` compiled into such tests."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from firstread.desk.conditions import FREE_TEXT_KEYS, LANGUAGE, Clause, OneOf
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.message import Record
from firstread.reading import Reading
from firstread.rules.prose import without_code
from firstread.util.phrases import GAP, GAP_WORDS, PhraseSet, parse_phrase, words_with_stops

_REPLIES_REMEMBERED = 20_000


class Mentions:
    """The key under which a situation says whether the text has any of some phrases."""

    def __init__(
        self, phrases: tuple[str, ...], ignoring: tuple[str, ...], outside_code: bool
    ) -> None:
        self.phrases, self.outside_code = phrases, outside_code
        self._wanted = PhraseSet(phrases)
        self._ignored = PhraseSet(ignoring) if ignoring else None
        self._in_replies: dict[int, bool] = {}

    def words_of(self, text: str) -> list[str]:
        return words_with_stops(without_code(text) if self.outside_code else text)

    def occurs_in(self, words: Sequence[str]) -> bool:
        """Whether a phrase occurs that shares no word with an ignored one."""
        hidden = None
        for match in self._wanted.find(words):
            if hidden is None:
                ignored = self._ignored.find(words) if self._ignored else ()
                hidden = {position for _, start, end in ignored for position in range(start, end)}
            if hidden.isdisjoint(range(match.start, match.end)):
                return True
        return False

    def occurs_in_reply(self, reply: str) -> bool:
        """Remembered by hash, since each new reply has the rules ask again about all the others."""
        if (found := self._in_replies.get(hash(reply))) is None:
            if len(self._in_replies) >= _REPLIES_REMEMBERED:
                self._in_replies.clear()
            found = self._in_replies[hash(reply)] = self.occurs_in(self.words_of(reply))
        return found

    def covers(self, phrase: str) -> bool:
        """Whether any text that has `phrase` is sure to have one of these."""
        words: list[str] = []
        for word, is_stem in parse_phrase(phrase):
            # The mark keeps "refund*", which "refunded" satisfies, from passing for "refund".
            words += ["?"] * GAP_WORDS if word == GAP else [word + "*" * is_stem]
        return not (self._ignored or self.outside_code) and self._wanted.occurs_in(words)


class Situation(dict[Hashable, Any]):
    """Values by the key that a rule names. The text is searched only when a rule asks."""

    def __missing__(self, key: Hashable) -> Any:
        if not isinstance(key, Mentions):
            raise KeyError(key)
        if (words := ("_words", key.outside_code)) not in self:
            self[words] = key.words_of(self["text"])
        return key.occurs_in(self[words]) or any(map(key.occurs_in_reply, self["_replies"]))


def situation_of(
    spec: DeskSpec,
    reading: Reading,
    record: Record,
    *,
    text: str = "",
    replies: Sequence[str] = (),
    channel: str | None = None,
    language: str | None = None,
    repeat_count: int = 1,
) -> Situation:
    return Situation(
        {LANGUAGE: language, **reading.facts},
        confidence=reading.confidence,
        unreadable=reading.unreadable is not None,
        known_customer=record.plan is not None,
        plan=record.plan or spec.default_plan,
        device_family=record.families or (None,),
        customer_id=record.customer_id,
        serial=record.serial,
        channel=channel,
        repeat_count=repeat_count,
        text=text,
        _replies=replies,
    )


Test = Callable[[Situation], bool]


@dataclass
class Compiler:
    spec: DeskSpec
    clauses: list[Clause] = field(default_factory=list)
    """Every clause compiled so far."""
    _mentions: dict[Hashable, Mentions] = field(default_factory=dict)

    def compile(
        self, when: Sequence[Clause], otherwise: Callable[[Situation], str] | None = None
    ) -> Test:
        """`otherwise` gives the queue that the rules after this one would choose."""
        self.clauses += when
        clauses = [list(self._tests(clause, otherwise)) for clause in when]

        def holds(situation: Situation) -> bool:
            for tests in clauses:
                for test in tests:
                    if not test(situation):
                        break
                else:
                    return True
            return False

        return holds

    def _tests(
        self, clause: Clause, otherwise: Callable[[Situation], str] | None
    ) -> Iterator[Test]:
        """The cheap tests come first. A test on the device must hold for every candidate."""
        if (floor := clause.confidence_below) is not None:
            yield lambda s: bool(s["confidence"] < floor)
        if count := clause.repeat_at_least:
            yield lambda s: bool(s["repeat_count"] >= count)
        for key, choice in clause.choices.items():
            if key != "otherwise":
                yield _choice_test(key, choice)
        if clause.unreadable is not None:
            yield lambda s: s["unreadable"] is clause.unreadable
        if clause.known_customer is not None:
            yield lambda s: s["known_customer"] is clause.known_customer
        if clause.device_lacks:
            yield self._lacks_test(clause.device_lacks)
        if clause.device_differs_from:
            yield self._differs_test(clause.device_differs_from)
        if otherwise and (queues := clause.choices.get("otherwise")):
            yield lambda s: queues.accepts(otherwise(s))
        if clause.mentions:
            asked = clause.mentions, clause.ignoring, clause.outside_code
            mentions = self._mentions.setdefault(asked, Mentions(*asked))
            yield lambda s: bool(s[mentions])

    def _lacks_test(self, fact: str) -> Test:
        devices = self.spec.devices
        return lambda s: all(
            family is not None and format_value(s[fact]) in devices[family].lacks
            for family in s["device_family"]
        )

    def _differs_test(self, fact: str) -> Test:
        unstated = self.spec.facts[fact].unknown
        return lambda s: (
            s[fact] != unstated
            and all(family not in (None, s[fact]) for family in s["device_family"])
        )


def _choice_test(key: str, choice: OneOf) -> Test:
    if key == "device_family":
        return lambda s: all(map(choice.accepts, s[key]))
    if key in FREE_TEXT_KEYS:
        names = {format_value(value).casefold() for value in choice.values}
        return lambda s: (format_value(s[key]).casefold() in names) != choice.negated
    values, negated = frozenset(choice.values), choice.negated
    return lambda s: (s[key] in values) != negated
