"""One reader's marks, added up. Each figure has its own denominator, and none is averaged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields

from firstread.desk.schema import DeskSpec
from firstread.errors import spell
from firstread.evaluation.answer_key import Gold, answers_of, scored_fields, scored_flags
from firstread.message import Flag
from firstread.readers.cascade import CascadeReader
from firstread.readers.llm.reader import LlmReader
from firstread.tickets.routing import Routing
from firstread.util.statistics import Rate, calibration_error


@dataclass(frozen=True, slots=True)
class Mark:
    gold: Gold
    routing: Routing
    fields: dict[str, bool]
    facts: dict[str, bool]
    differences: tuple[str, ...]

    @property
    def all_correct(self) -> bool | None:
        """None where the key has no routing for this row."""
        return all(self.fields.values()) if self.fields else None

    @property
    def missed(self) -> bool:
        """Judged by the routing or, where the key has none, by the reading."""
        return not all((self.fields or self.facts).values())


def mark(spec: DeskSpec, gold: Gold, routing: Routing) -> Mark:
    """A row that failed or was held has no answers, and so is wrong in everything."""
    answers, reading = answers_of(spec, routing), routing.reading or {}
    fields = {name: name in answers and answers[name] == v for name, v in gold.answers.items()}
    facts = {name: name in reading and reading[name] == v for name, v in gold.facts.items()}
    differences = [
        f"{name} {spell(got[name])}, not {spell(wanted[name])}"
        for marks, got, wanted in ((facts, reading, gold.facts), (fields, answers, gold.answers))
        for name, right in marks.items()
        if not right and name in got
    ]
    return Mark(gold, routing, fields, facts, tuple(differences or filter(None, [routing.reason])))


def cause_of(spec: DeskSpec, mark: Mark) -> str:
    """The gravest thing that went wrong first, so that each miss is counted once."""
    gold, routing, main = mark.gold, mark.routing, spec.main_fact
    if routing.reading is None:
        return routing.status
    if gold.facts.get(main) in spec.watched and not mark.facts[main]:
        return f"{gold.facts[main]} missed"
    wrong = {field for field, right in mark.fields.items() if not right}
    if "queue" in wrong and routing.queue == spec.refusal:
        return "needless refusal"
    if "queue" in wrong and gold.answers["queue"] == spec.refusal:
        return "refusal missed"
    # Only what a wrong field depends on can be to blame for it.
    routed_wrongly = wrong - set(scored_flags(spec))
    gravest = wrong & {"queue"} or routed_wrongly or wrong
    behind = {key for field in gravest for key in spec.keys_behind[field]} if wrong else spec.facts
    misread = [fact for fact, right in mark.facts.items() if not right and fact in behind]
    untold = not mark.facts or any(fact in behind for fact in spec.facts.keys() - mark.facts.keys())
    if wrong and not routed_wrongly and "device_family" in behind and (misread or untold):
        return "device rule missed"
    if misread:
        # A misread theme that still found the right queue is the least likely cause.
        harmless = mark.fields.get("queue", False)
        return f"{min(misread, key=lambda fact: (fact == main) == harmless)} misread"
    if routed_wrongly and gold.repeat_count not in (None, routing.repeat_count):
        return "history miscounted"
    return "no gold reading to tell by" if untold else "key disagrees with the rules"


def outcomes_of(spec: DeskSpec, mark: Mark) -> dict[str, bool]:
    """Whether each kind of error or refusal happened, for those whose denominator has this row.

    The gold alone decides which those are, so two readers can be compared row by row.
    """
    outcomes, queue = {}, mark.routing.queue
    if (gold := mark.gold.answers.get("queue")) is not None:
        if spec.is_costly(str(gold)):
            outcomes["under_routed"] = queue in spec.queues and not spec.is_costly(queue)
        elif any(map(spec.is_costly, spec.queues)):
            outcomes["over_dispatched"] = spec.is_costly(queue)
        refusals = "right_refusals" if gold == spec.refusal else "wrong_refusals"
        outcomes[refusals] = queue == spec.refusal
    if spec.main_fact in mark.facts:
        for value, watch in spec.watched.items():
            flagged = watch.flag in mark.routing.flags
            if mark.gold.facts[spec.main_fact] == value:
                missed = outcomes[f"{value}.missed"] = not mark.facts[spec.main_fact]
                noticed = flagged or queue == spec.refusal
                outcomes[f"{value}.missed_quietly"] = missed and not noticed
            else:
                read_so = (mark.routing.reading or {}).get(spec.main_fact) == value
                outcomes[f"{value}.false_alarms"] = flagged or read_so
    return outcomes


@dataclass(frozen=True, slots=True)
class WatchScore:
    missed: Rate
    """Of the tickets that have the watched value, those that were read as something else."""
    missed_quietly: Rate
    """Of the same tickets, those that were missed and neither flagged nor refused."""
    false_alarms: Rate
    """Of the other tickets, those that were flagged for it or read as it."""


@dataclass(frozen=True, slots=True)
class Miss:
    id: str
    cause: str
    differences: tuple[str, ...]
    confidence: float | None
    text: str | None


@dataclass(frozen=True, slots=True)
class Scores:
    reader: str
    all_correct: Rate
    fields: dict[str, Rate]
    facts: dict[str, Rate]
    under_routed: Rate
    over_dispatched: Rate
    watched: dict[str, WatchScore]
    right_refusals: Rate
    wrong_refusals: Rate
    wrong_answers: Rate
    sent_to_llm: Rate
    """Of a cascade's rows. Like the next, it is of no rows for any other reader."""
    kept_all_correct: Rate
    calibration_error: float | None
    causes: dict[str, int]
    misses: list[Miss]


def score(spec: DeskSpec, reader: str, marks: Sequence[Mark]) -> Scores:
    outcomes = [outcomes_of(spec, m) for m in marks]

    def rate(name: str) -> Rate:
        return Rate.among(row[name] for row in outcomes if name in row)

    answered = [m for m in marks if m.fields and m.routing.queue in spec.queues]
    cascaded = marks if reader == CascadeReader.name else []
    misses = [
        Miss(m.routing.id, cause_of(spec, m), m.differences, m.routing.confidence, m.routing.text)
        for m in marks
        if m.missed
    ]
    return Scores(
        reader=reader,
        all_correct=Rate.among(bool(m.all_correct) for m in marks if m.fields),
        fields=_rates(scored_fields(spec), [m.fields for m in marks]),
        facts=_rates(list(spec.facts), [m.facts for m in marks]),
        under_routed=rate("under_routed"),
        over_dispatched=rate("over_dispatched"),
        watched={
            value: WatchScore(*(rate(f"{value}.{field.name}") for field in fields(WatchScore)))
            for value in spec.watched
        },
        right_refusals=rate("right_refusals"),
        wrong_refusals=rate("wrong_refusals"),
        wrong_answers=Rate.among(not m.all_correct for m in answered),
        sent_to_llm=Rate.among(map(_was_sent, cascaded)),
        kept_all_correct=Rate.among(not m.missed for m in cascaded if not _was_sent(m)),
        calibration_error=calibration_error(
            (m.routing.confidence, m.facts[spec.main_fact])
            for m in marks
            if m.routing.confidence is not None and spec.main_fact in m.facts
        ),
        causes=dict(Counter(miss.cause for miss in misses).most_common()),
        misses=misses,
    )


def _was_sent(mark: Mark) -> bool:
    return mark.routing.reader == LlmReader.name or Flag.LLM_UNAVAILABLE in mark.routing.flags


def _rates(names: list[str], rows: list[dict[str, bool]]) -> dict[str, Rate]:
    rates = {name: Rate.among(row[name] for row in rows if name in row) for name in names}
    return {name: rate for name, rate in rates.items() if rate.of}
