"""The gold answers of a labelled file: parsing them, completing them, and checking them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, partial

from firstread.desk.examples import Example, parse_facts
from firstread.desk.fields import Vocabulary
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, describe_unknown, format_value
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.reading import Facts, Reading
from firstread.tables.rows import is_blank
from firstread.tickets.routing import Routing
from firstread.util.text import normalize_name

# A routing as it is scored: queue, priority, sla_hours, and whether each scored flag is raised.
Answers = dict[str, object]


@dataclass(frozen=True, slots=True)
class Gold:
    """The right answers for one row, as far as the file gives them."""

    facts: Facts
    answers: Answers
    repeat_count: int | None = None


def scored_flags(spec: DeskSpec) -> list[str]:
    return [rule.id for rule in spec.flag_rules if rule.scored]


def scored_fields(spec: DeskSpec) -> list[str]:
    return ["queue", "priority", "sla_hours", *scored_flags(spec)]


def answers_of(spec: DeskSpec, routing: Routing) -> Answers:
    """Return a routing's scored fields, or none if the message was not routed."""
    if routing.status not in ("routed", "reply"):
        return {}
    flags = {flag: flag in routing.flags for flag in scored_flags(spec)}
    return {
        "queue": routing.queue,
        "priority": routing.priority,
        "sla_hours": routing.sla_hours,
        **flags,
    }


def gold_of(spec: DeskSpec, message: Message) -> Gold:
    """Parse a row's `gold` or, if it has none, its plain label and queue columns."""
    labels = message.labels
    if any(name.startswith("gold_") for name in labels):
        written = {name[5:]: cell for name, cell in labels.items() if name.startswith("gold_")}
    else:
        written = dict(labels)
    facts, answers = _facts(spec, written), _answers(spec, written)
    if not facts and not answers:
        raise InputError(f"the row has no gold: give it its right {spec.main_fact}, or gold.queue")
    count = _number(written, "repeat_count")
    return Gold(facts, answers, None if count is None else int(count))


def derivable_fields(spec: DeskSpec, facts: Iterable[str]) -> list[str]:
    """Return the scored fields that the rules can work out from these facts alone."""
    missing = spec.facts.keys() - set(facts)
    if spec.main_fact in missing:
        return []
    return [field for field in scored_fields(spec) if not missing & spec.keys_behind[field]]


def _facts(spec: DeskSpec, written: Mapping[str, object]) -> Facts:
    facts, main = parse_facts(spec, written), spec.main_fact
    # An export's "N/A" or "NULL" says that nobody labelled the row, not that a refusal is right.
    if main in facts and facts[main] == spec.main.unknown:
        named = facts[main] is not None and normalize_name(
            format_value(written[main])
        ) == normalize_name(format_value(facts[main]))
        if not named:
            del facts[main]
    return facts


def _answers(spec: DeskSpec, written: Mapping[str, object]) -> Answers:
    answers: Answers = {}
    if not is_blank(written.get("queue")):
        answers["queue"] = spec.vocabularies["queue"].parse(written["queue"])
    # A refusal's gold priority is blank. Anywhere else a blank means that the key does not say.
    refused = answers.get("queue") == spec.refusal
    if "priority" in written and (refused or not is_blank(written["priority"])):
        answers["priority"] = spec.vocabularies["priority"].parse(written["priority"])
    if "sla_hours" in written and (refused or not is_blank(written["sla_hours"])):
        answers["sla_hours"] = _number(written, "sla_hours")
    if "flags" in written:
        answers |= _flags(spec, format_value(written["flags"]))
    for flag in scored_flags(spec):
        if not is_blank(cell := written.get(flag)):
            answers[flag] = bool(Vocabulary(f"gold {flag}", (True, False)).parse(cell))
    return answers


def _flags(spec: DeskSpec, written: str) -> dict[str, bool]:
    """Return whether each scored flag is listed.

    Unknown flags are ignored, but a near miss raises: it would silently invert the answer.
    """
    scored = {normalize_name(flag): flag for flag in scored_flags(spec)}
    names = {normalize_name(name): name for name in re.findall(r"[\w-]+", written)}
    phrases = {normalize_name(phrase) for phrase in re.split(r"[,;|\n]", written)}
    others = {normalize_name(rule.id) for rule in spec.flag_rules}
    for folded in names.keys() - others:
        if get_close_matches(folded, scored, n=1, cutoff=0.85):
            raise InputError(describe_unknown("gold flag", names[folded], scored.values()))
    return {flag: folded in names or folded in phrases for folded, flag in scored.items()}


def _number(written: Mapping[str, object], name: str) -> float | None:
    if is_blank(cell := written.get(name)):
        return None
    if not re.fullmatch(r"\d{1,9}([.,]\d+)?", text := format_value(cell).strip()):
        raise InputError(f"the gold {name} should be a number, not {text[:40]!r}")
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


# Routes messages with a reader, as one run with the history loaded.
Router = Callable[[Sequence[Message], Reader], Iterable[Routing]]


@dataclass(frozen=True)
class AnswerKey:
    """The rows that can be scored, their gold, and what is wrong with the file."""

    messages: list[Message]
    golds: list[Gold]
    unusable: list[Failure]
    contradictions: list[Failure]
    """Gold routings that do not follow from their gold readings. They are scored as written."""
    also_trained_on: dict[int, str]
    """By position, the rows that are also among the desk's examples, and where."""
    checked: int
    """How many rows had both a gold reading and a gold routing to compare it with."""
    computed: int
    """How many rows had part of their gold routing worked out from their gold reading."""


@dataclass(frozen=True)
class GoldReader:
    """A perfect reader, which returns each row's gold facts."""

    spec: DeskSpec
    name = "gold"

    def read(self, messages: Sequence[Message]) -> list[Reading]:
        golds = (gold_of(self.spec, message) for message in messages)
        return [Reading({**self.spec.unknown_facts, **gold.facts}, 1, self.name) for gold in golds]


def build_answer_key(
    spec: DeskSpec, items: Iterable[Message | Failure], examples: Iterable[Example], route: Router
) -> AnswerKey:
    """Parse each row's gold, and fill in or check its routing by applying the rules."""
    messages, golds, unusable = [], [], []
    for item in items:
        if isinstance(item, Failure):
            unusable.append(item)
            continue
        try:
            golds.append(gold_of(spec, item))
            messages.append(item)
        except InputError as error:
            unusable.append(Failure(item.id, item.origin, str(error)))

    derivable = cache(partial(derivable_fields, spec))
    contradictions, checked, computed = [], 0, 0
    for position, routing in enumerate(route(messages, GoldReader(spec))):
        gold, message = golds[position], messages[position]
        answers = answers_of(spec, routing)
        derived = {f: answers[f] for f in derivable(tuple(gold.facts)) if f in answers}
        checked += bool(derived.keys() & gold.answers.keys())
        if wrong := _contradiction(gold, derived, routing):
            contradictions.append(Failure(message.id, message.origin, wrong))
        # Only without a contradiction: a priority derived for another queue would be wrong.
        elif derived:
            count = gold.repeat_count or routing.repeat_count
            golds[position] = replace(gold, answers=derived | gold.answers, repeat_count=count)
            computed += bool(derived.keys() - gold.answers.keys())

    trained = {normalize_name(example.text): example.origin for example in examples}
    # Texts with no words, such as an emoji alone, all fold to nothing.
    trained.pop("", None)
    overlap = {
        position: origin
        for position, message in enumerate(messages)
        if (
            origin := trained.get(normalize_name(message.text))
            or trained.get(normalize_name(message.body))
        )
    }
    return AnswerKey(messages, golds, unusable, contradictions, overlap, checked, computed)


def _contradiction(gold: Gold, derived: dict[str, object], routing: Routing) -> str:
    """Describe where the gold routing differs from the derived one, if it does."""
    stated = dict(gold.answers)
    if derived and gold.repeat_count is not None:
        stated["repeat_count"] = gold.repeat_count
        derived = {**derived, "repeat_count": routing.repeat_count}
    return "; ".join(
        f"gold {field} is {format_value(stated[field])},"
        f" but its reading gives {format_value(value)}"
        for field, value in derived.items()
        if stated.get(field, value) != value
    )
