"""The report of `eval`: a reader's scores beside the keyword reader's, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from firstread.desk.schema import DeskSpec
from firstread.evaluation.raw import RawScores, score_raw
from firstread.evaluation.recorder import Recorder
from firstread.evaluation.scores import RowResult, Scores, outcomes_of, score
from firstread.evaluation.test_set import TestSet
from firstread.evaluation.usage import Usage, usage_of
from firstread.message import Failure
from firstread.readers.base import Reader
from firstread.readers.keywords import KeywordReader
from firstread.readers.llm.reader import LlmReader
from firstread.util.serialization import to_json_value
from firstread.util.statistics import Rate, mcnemar


def figures_of(scores: Scores) -> list[list[tuple[str, str, Rate]]]:
    """Return the figures in groups, each as its key in `Report.mcnemar`, its label and its rate."""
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
    """The findings of `AnswerKey`, as they are reported."""

    unusable: list[Failure]
    contradictions: list[Failure]
    also_trained_on: list[Failure]
    checked: int
    computed: int


@dataclass(frozen=True, slots=True)
class McNemarTest:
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
    mcnemar: dict[str, McNemarTest]
    """For each figure that has the same rows for both readers."""
    data_hash: str
    usage: Usage | None
    raw: RawScores | None
    main_fact: str
    row_hashes: list[str] = field(repr=False)
    results: list[RowResult] = field(repr=False)
    recorder: Recorder = field(repr=False)

    def to_dict(self) -> dict[str, object]:
        """Return what `eval --format json` prints."""
        return {
            each.name: to_json_value(getattr(self, each.name)) for each in fields(self) if each.repr
        }


def evaluate(test_set: TestSet, reader: Reader, raw_router: LlmReader | None = None) -> Report:
    """Score `reader` and the keyword floor. With `raw_router`, score that LLM's routing too."""
    spec, key = test_set.spec, test_set.key
    recorder, floor = Recorder(reader), KeywordReader(spec)
    results = test_set.score_rows(recorder)
    floor_results = results if reader.name == floor.name else test_set.score_rows(floor)
    overlap = [
        Failure(key.messages[position].id, key.messages[position].origin, f"same text as {origin}")
        for position, origin in key.also_trained_on.items()
    ]
    return Report(
        desk=spec.name,
        desk_version=spec.version,
        rows=len(results),
        answer_key=KeyCheck(key.unusable, key.contradictions, overlap, key.checked, key.computed),
        scores=score(spec, reader.name, results),
        all_correct_unseen=Rate.among(
            bool(row.all_correct)
            for position, row in enumerate(results)
            if row.fields and position not in key.also_trained_on
        ),
        floor=score(spec, floor.name, floor_results),
        mcnemar=_compare(spec, results, floor_results),
        data_hash=test_set.data_hash,
        usage=usage_of(recorder.calls),
        raw=score_raw(test_set, raw_router) if raw_router else None,
        main_fact=spec.main_fact,
        row_hashes=test_set.row_hashes,
        results=results,
        recorder=recorder,
    )


def _compare(
    spec: DeskSpec, results: Sequence[RowResult], floor_results: Sequence[RowResult]
) -> dict[str, McNemarTest]:
    def checks(row: RowResult) -> dict[str, bool]:
        overall = {"all_correct": bool(row.all_correct)} if row.fields else {}
        return overall | row.fields | row.facts | outcomes_of(spec, row)

    wins: dict[str, list[int]] = {}
    for ours, theirs in zip(map(checks, results), map(checks, floor_results), strict=True):
        for name, right in ours.items():
            tally = wins.setdefault(name, [0, 0])
            tally[0] += right and not theirs[name]
            tally[1] += theirs[name] and not right
    return {name: McNemarTest(a, b, mcnemar(a, b)) for name, (a, b) in wins.items()}
