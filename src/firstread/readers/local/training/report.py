"""How well a reader did on examples that it had not seen."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from firstread.desk.schema import DeskSpec
from firstread.readers.local.heads import ON_TOPIC, Head
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.training.examples import TrainingExample
from firstread.readers.local.training.fit import Validation, fit_scales
from firstread.readers.local.word_model import Floats
from firstread.reading import Value
from firstread.util.statistics import Rate, calibration_error

_SURE_OF_ANOTHER = 0.9


@dataclass(frozen=True, slots=True)
class Confusion:
    labelled: Value
    read: Value
    count: int


@dataclass(frozen=True, slots=True)
class Suspect:
    """An example that looks mislabelled."""

    origin: str
    fact: str
    labelled: Value
    read: Value
    chance: float
    text: str


@dataclass(frozen=True, slots=True)
class FactReport:
    accuracy: Rate
    values: list[tuple[Value, Rate]]
    confusions: list[Confusion]


@dataclass(frozen=True, slots=True)
class TrainingReport:
    reader_version: str
    candidates: dict[str, Rate]
    """For each design that was tried, the examples on which it read every fact right."""
    chosen: str
    facts: dict[str, FactReport]
    calibration_error: float | None
    suspects: list[Suspect]


def report_of(spec: DeskSpec, model: Model, validation: Validation) -> TrainingReport:
    own = [row for row, lesson in enumerate(validation.lessons) if lesson.origin]
    lessons = [validation.lessons[row] for row in own]
    heads = [head for head in model.heads if head.name != ON_TOPIC]
    names = ["words", "words and encoder"][: len(validation.scores)]
    tried = {name: _cross_calibrated(validation, Stage(n))[own] for n, name in enumerate(names)}
    chosen = names[-1] if model.vectors else names[0]
    chances, main = tried[chosen], model.heads[spec.main_fact]
    return TrainingReport(
        model.version,
        {name: _all_right(heads, lessons, each) for name, each in tried.items()},
        chosen,
        {head.name: _fact_report(head, lessons, chances) for head in heads},
        calibration_error(
            (chance, read == lesson.labels[main.name])
            for lesson, read, chance in _answers(main, lessons, chances)
        ),
        sorted(
            (
                Suspect(
                    each.origin or "", head.name, each.labels[head.name], read, chance, each.text
                )
                for head in heads
                for each, read, chance in _answers(head, lessons, chances)
                if read != each.labels[head.name] and chance >= _SURE_OF_ANOTHER
            ),
            key=lambda suspect: -suspect.chance,
        ),
    )


def _cross_calibrated(validation: Validation, stage: Stage) -> Floats:
    """Each half is scaled by the other, so that the calibration is out of fold too."""
    chances, targets = np.empty(validation.scores.shape[1:]), validation.targets
    even = np.arange(len(targets)) % 2 == 0
    for half in (even, ~even):
        scales = fit_scales(validation.heads, validation.scores[:, ~half], targets[~half])
        chances[half] = validation.chances(scales, stage)[half]
    return chances


def _answers(
    head: Head, lessons: list[TrainingExample], chances: Floats
) -> list[tuple[TrainingExample, Value, float]]:
    return [
        (lesson, head.values[row.argmax()], float(row.max()))
        for lesson, row in zip(lessons, chances[:, head.columns], strict=True)
        if head.name in lesson.labels
    ]


def _all_right(heads: list[Head], lessons: list[TrainingExample], chances: Floats) -> Rate:
    wrong = {
        lesson.origin
        for head in heads
        for lesson, read, _ in _answers(head, lessons, chances)
        if read != lesson.labels[head.name]
    }
    return Rate.among(lesson.origin not in wrong for lesson in lessons)


def _fact_report(head: Head, lessons: list[TrainingExample], chances: Floats) -> FactReport:
    pairs = Counter((e.labels[head.name], read) for e, read, _ in _answers(head, lessons, chances))
    totals = Counter(labelled for labelled, _ in pairs.elements())
    return FactReport(
        Rate(sum(pairs[value, value] for value in head.values), pairs.total()),
        [(value, Rate(pairs[value, value], totals[value])) for value in head.values],
        [Confusion(*pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]],
    )
