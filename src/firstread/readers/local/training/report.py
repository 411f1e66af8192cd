"""The report of `firstread train`: how a reader did on examples that it had not seen."""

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
    own = [row for row, example in enumerate(validation.examples) if example.origin]
    examples = [validation.examples[row] for row in own]
    heads = [head for head in model.heads if head.name != ON_TOPIC]
    names = ["words", "words and encoder"][: len(validation.scores)]
    candidates = {
        name: _cross_calibrated(validation, Stage(n))[own] for n, name in enumerate(names)
    }
    chosen = names[-1] if model.vectors else names[0]
    probs, main = candidates[chosen], model.heads[spec.main_fact]
    return TrainingReport(
        model.version,
        {name: _all_right(heads, examples, each) for name, each in candidates.items()},
        chosen,
        {head.name: _fact_report(head, examples, probs) for head in heads},
        calibration_error(
            (probability, read == example.labels[main.name])
            for example, read, probability in _answers(main, examples, probs)
        ),
        sorted(
            (
                Suspect(
                    each.origin or "",
                    head.name,
                    each.labels[head.name],
                    read,
                    probability,
                    each.text,
                )
                for head in heads
                for each, read, probability in _answers(head, examples, probs)
                if read != each.labels[head.name] and probability >= _SURE_OF_ANOTHER
            ),
            key=lambda suspect: -suspect.chance,
        ),
    )


def _cross_calibrated(validation: Validation, stage: Stage) -> Floats:
    """Return probabilities with each half calibrated on the other, so none is in-sample."""
    probs, targets = np.empty(validation.scores.shape[1:]), validation.targets
    even = np.arange(len(targets)) % 2 == 0
    for half in (even, ~even):
        scales = fit_scales(validation.heads, validation.scores[:, ~half], targets[~half])
        probs[half] = validation.probabilities(scales, stage)[half]
    return probs


def _answers(
    head: Head, examples: list[TrainingExample], probs: Floats
) -> list[tuple[TrainingExample, Value, float]]:
    """Return each example that is labelled for `head`, with the value read and its probability."""
    return [
        (example, head.values[row.argmax()], float(row.max()))
        for example, row in zip(examples, probs[:, head.columns], strict=True)
        if head.name in example.labels
    ]


def _all_right(heads: list[Head], examples: list[TrainingExample], probs: Floats) -> Rate:
    wrong = {
        example.origin
        for head in heads
        for example, read, _ in _answers(head, examples, probs)
        if read != example.labels[head.name]
    }
    return Rate.among(example.origin not in wrong for example in examples)


def _fact_report(head: Head, examples: list[TrainingExample], probs: Floats) -> FactReport:
    pairs = Counter((e.labels[head.name], read) for e, read, _ in _answers(head, examples, probs))
    totals = Counter(labelled for labelled, _ in pairs.elements())
    return FactReport(
        Rate(sum(pairs[value, value] for value in head.values), pairs.total()),
        [(value, Rate(pairs[value, value], totals[value])) for value in head.values],
        [Confusion(*pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]],
    )
