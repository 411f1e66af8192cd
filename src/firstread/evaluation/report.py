"""A reader's scores beside the keyword floor's, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from firstread.desk.schema import DeskSpec
from firstread.evaluation.raw import RawScores, score_raw
from firstread.evaluation.recorder import Recorder
from firstread.evaluation.scores import Mark, Scores, outcomes_of, score
from firstread.evaluation.test_set import TestSet
from firstread.evaluation.usage import Usage, usage_of
from firstread.message import Failure
from firstread.readers.base import Reader
from firstread.readers.keywords import KeywordReader
from firstread.readers.llm.reader import LlmReader
from firstread.util.serialization import plain
from firstread.util.statistics import Rate, mcnemar


def figures_of(scores: Scores) -> list[list[tuple[str, str, Rate]]]:
    """Each figure's name among the McNemar tests, its label and its rate."""
    routing = [("all_correct", "all-correct", scores.all_correct)]
    routing += [(name, name, rate) for name, rate in scores.fields.items()]
    errors = [
        ("under_routed", "under-routed, of costly", scores.under_routed),
        ("over_dispatched", "over-dispatched, of the rest", scores.over_dispatched),
    ]
    for value, watch in scores.watched.items():
        errors += [
            (f"{value}.missed", f"{value} missed", watch.missed),
            (f"{value}.missed_quietly", f"{value} missed quietly", watch.missed_quietly),
            (f"{value}.false_alarms", f"{value} false alarms", watch.false_alarms),
        ]
    refusals = [
        ("right_refusals", "refused rightly", scores.right_refusals),
        ("wrong_refusals", "refused needlessly", scores.wrong_refusals),
        ("wrong_answers", "wrong, of those answered", scores.wrong_answers),
    ]
    cascade = [
        ("sent_to_llm", "sent to the LLM", scores.sent_to_llm),
        ("kept_all_correct", "all-correct, of those kept", scores.kept_all_correct),
    ]
    # A desk may have a fact called "priority", which must not pass for the routing's.
    facts = [
        (name, f"{name} as read" if name in scores.fields else name, rate)
        for name, rate in scores.facts.items()
    ]
    return [routing, facts, errors, refusals, cascade]


@dataclass(frozen=True, slots=True)
class KeyCheck:
    unusable: list[Failure]
    contradictions: list[Failure]
    also_trained_on: list[Failure]
    checked: int
    computed: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """The rows that count towards a figure for one reader and not for the other."""

    only_reader: int
    only_floor: int
    p_value: float


@dataclass(frozen=True, slots=True)
class Report:
    desk: str
    desk_version: str
    rows: int
    answer_key: KeyCheck
    scores: Scores
    all_correct_unseen: Rate
    """All-correct without the rows that are also training examples."""
    floor: Scores
    mcnemar: dict[str, Comparison]
    """For each figure that has the same rows for both readers."""
    data_hash: str
    usage: Usage | None
    raw: RawScores | None
    main_fact: str
    row_hashes: list[str] = field(repr=False)
    marks: list[Mark] = field(repr=False)
    recorder: Recorder = field(repr=False)

    def to_dict(self) -> dict[str, object]:
        return {each.name: plain(getattr(self, each.name)) for each in fields(self) if each.repr}


def evaluate(exam: TestSet, reader: Reader, raw_router: LlmReader | None = None) -> Report:
    spec, key, recorder, floor = exam.spec, exam.key, Recorder(reader), KeywordReader(exam.spec)
    marks = exam.marks(recorder)
    floor_marks = marks if reader.name == floor.name else exam.marks(floor)
    overlap = [
        Failure(key.messages[position].id, key.messages[position].origin, f"same text as {origin}")
        for position, origin in key.also_trained_on.items()
    ]
    return Report(
        desk=spec.name,
        desk_version=spec.version,
        rows=len(marks),
        answer_key=KeyCheck(key.unusable, key.contradictions, overlap, key.checked, key.computed),
        scores=score(spec, reader.name, marks),
        all_correct_unseen=Rate.among(
            bool(m.all_correct)
            for position, m in enumerate(marks)
            if m.fields and position not in key.also_trained_on
        ),
        floor=score(spec, floor.name, floor_marks),
        mcnemar=_compare(spec, marks, floor_marks),
        data_hash=exam.data_hash,
        usage=usage_of(recorder.calls),
        raw=score_raw(exam, raw_router) if raw_router else None,
        main_fact=spec.main_fact,
        row_hashes=exam.row_hashes,
        marks=marks,
        recorder=recorder,
    )


def _compare(
    spec: DeskSpec, marks: Sequence[Mark], floor_marks: Sequence[Mark]
) -> dict[str, Comparison]:
    def results(m: Mark) -> dict[str, bool]:
        overall = {"all_correct": bool(m.all_correct)} if m.fields else {}
        return overall | m.fields | m.facts | outcomes_of(spec, m)

    wins: dict[str, list[int]] = {}
    for ours, theirs in zip(map(results, marks), map(results, floor_marks), strict=True):
        for name, right in ours.items():
            tally = wins.setdefault(name, [0, 0])
            tally[0] += right and not theirs[name]
            tally[1] += theirs[name] and not right
    return {name: Comparison(a, b, mcnemar(a, b)) for name, (a, b) in wins.items()}
