"""Scoring each row against its gold, and adding the rows up into a reader's scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields

from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.evaluation.answer_key import Gold, answers_of, scored_fields, scored_flags
from firstread.message import Flag
from firstread.readers.cascade import CascadeReader
from firstread.readers.llm.reader import LlmReader
from firstread.tickets.routing import Routing
from firstread.util.statistics import Rate, calibration_error


@dataclass(frozen=True, slots=True)
class RowResult:
    """One row's routing beside its gold, and whether each field and fact was right."""

    gold: Gold
    routing: Routing
    fields: dict[str, bool]
    facts: dict[str, bool]
    differences: tuple[str, ...]

    @property
    def all_correct(self) -> bool | None:
        """Whether every field is right. None if the row has no gold routing."""
        return all(self.fields.values()) if self.fields else None

    @property
    def missed(self) -> bool:
        """Whether the routing is wrong or, without a gold routing, the reading."""
        return not all((self.fields or self.facts).values())


def score_row(spec: DeskSpec, gold: Gold, routing: Routing) -> RowResult:
    """Compare a routing with its gold. A row that failed or was held is wrong in everything."""
    answers, reading = answers_of(spec, routing), routing.reading or {}
    fields = {name: name in answers and answers[name] == v for name, v in gold.answers.items()}
    facts = {name: name in reading and reading[name] == v for name, v in gold.facts.items()}
    differences = [
        f"{name} {format_value(got[name])}, not {format_value(wanted[name])}"
        for checks, got, wanted in ((facts, reading, gold.facts), (fields, answers, gold.answers))
        for name, right in checks.items()
        if not right and name in got
    ]
    if not differences and routing.reason:
        differences = [routing.reason]
    return RowResult(gold, routing, fields, facts, tuple(differences))


def miss_cause(spec: DeskSpec, result: RowResult) -> str:
    """Return the most serious cause of a miss, so that each miss is counted once."""
    gold, routing, main = result.gold, result.routing, spec.main_fact
    if routing.reading is None:
        return routing.status
    if gold.facts.get(main) in spec.watched and not result.facts[main]:
        return f"{gold.facts[main]} missed"
    wrong = {field for field, right in result.fields.items() if not right}
    if "queue" in wrong and routing.queue == spec.refusal:
        return "needless refusal"
    if "queue" in wrong and gold.answers["queue"] == spec.refusal:
        return "refusal missed"
    # Only what a wrong field depends on can be to blame for it.
    routed_wrongly = wrong - set(scored_flags(spec))
    worst = wrong & {"queue"} or routed_wrongly or wrong
    behind = {key for field in worst for key in spec.keys_behind[field]} if wrong else spec.facts
    misread = [fact for fact, right in result.facts.items() if not right and fact in behind]
    unlabelled = spec.facts.keys() - result.facts.keys()
    lacks_gold = not result.facts or not unlabelled.isdisjoint(behind)
    if wrong and not routed_wrongly and "device_family" in behind and (misread or lacks_gold):
        return "device rule missed"
    if misread:
        # A misread theme that still found the right queue is the least likely cause.
        is_queue_right = result.fields.get("queue", False)
        return f"{min(misread, key=lambda fact: (fact == main) == is_queue_right)} misread"
    if routed_wrongly and gold.repeat_count not in (None, routing.repeat_count):
        return "history miscounted"
    return "no gold reading to tell by" if lacks_gold else "key disagrees with the rules"


def outcomes_of(spec: DeskSpec, result: RowResult) -> dict[str, bool]:
    """Return whether each kind of error or refusal happened, for the kinds that apply to a row.

    The gold alone decides which apply, so two readers can be compared row by row.
    """
    outcomes, queue = {}, result.routing.queue
    if (gold := result.gold.answers.get("queue")) is not None:
        if spec.is_costly(str(gold)):
            outcomes["under_routed"] = queue in spec.queues and not spec.is_costly(queue)
        elif any(map(spec.is_costly, spec.queues)):
            outcomes["over_dispatched"] = spec.is_costly(queue)
        refusals = "right_refusals" if gold == spec.refusal else "wrong_refusals"
        outcomes[refusals] = queue == spec.refusal
    if spec.main_fact in result.facts:
        for value, watch in spec.watched.items():
            flagged = watch.flag in result.routing.flags
            if result.gold.facts[spec.main_fact] == value:
                missed = outcomes[f"{value}.missed"] = not result.facts[spec.main_fact]
                noticed = flagged or queue == spec.refusal
                outcomes[f"{value}.missed_quietly"] = missed and not noticed
            else:
                read_so = (result.routing.reading or {}).get(spec.main_fact) == value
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
    """One reader's figures. Each has its own denominator, and none is an average of others."""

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
    """For any reader but a cascade, this and `kept_all_correct` are rates of no rows."""
    kept_all_correct: Rate
    calibration_error: float | None
    causes: dict[str, int]
    misses: list[Miss]


def score(spec: DeskSpec, reader: str, results: Sequence[RowResult]) -> Scores:
    outcomes = [outcomes_of(spec, row) for row in results]

    def rate(name: str) -> Rate:
        return rate_of(name, outcomes)

    answered = [row for row in results if row.fields and row.routing.queue in spec.queues]
    cascaded = results if reader == CascadeReader.name else []
    misses = [
        Miss(r.routing.id, miss_cause(spec, r), r.differences, r.routing.confidence, r.routing.text)
        for r in results
        if r.missed
    ]
    return Scores(
        reader=reader,
        all_correct=Rate.among(bool(row.all_correct) for row in results if row.fields),
        fields=_rates(scored_fields(spec), [row.fields for row in results]),
        facts=_rates(list(spec.facts), [row.facts for row in results]),
        under_routed=rate("under_routed"),
        over_dispatched=rate("over_dispatched"),
        watched={
            value: WatchScore(*(rate(f"{value}.{field.name}") for field in fields(WatchScore)))
            for value in spec.watched
        },
        right_refusals=rate("right_refusals"),
        wrong_refusals=rate("wrong_refusals"),
        wrong_answers=Rate.among(not row.all_correct for row in answered),
        sent_to_llm=Rate.among(map(_was_sent, cascaded)),
        kept_all_correct=Rate.among(not row.missed for row in cascaded if not _was_sent(row)),
        calibration_error=calibration_error(
            (row.routing.confidence, row.facts[spec.main_fact])
            for row in results
            if row.routing.confidence is not None and spec.main_fact in row.facts
        ),
        causes=dict(Counter(miss.cause for miss in misses).most_common()),
        misses=misses,
    )


def _was_sent(result: RowResult) -> bool:
    return result.routing.reader == LlmReader.name or Flag.LLM_UNAVAILABLE in result.routing.flags


def _rates(names: list[str], rows: list[dict[str, bool]]) -> dict[str, Rate]:
    return {name: rate for name in names if (rate := rate_of(name, rows)).of}


def rate_of(name: str, rows: Sequence[dict[str, bool]]) -> Rate:
    """Return how often `name` is true, among the rows that have it."""
    return Rate.among(row[name] for row in rows if name in row)
