"""The report of `firstread train`: how a reader did on examples that it had not seen."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.readers.local.classifier import is_sure
from firstread.readers.local.heads import ON_TOPIC, Head
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.training.calibration import Validation
from firstread.readers.local.training.examples import TrainingExample
from firstread.readers.local.word_model import Floats
from firstread.reading import Value
from firstread.util.statistics import Rate, calibration_error
from firstread.util.text import split_words

_DESIGNS = {Stage.WORDS: "words", Stage.WORDS_AND_ENCODER: "words and encoder"}
FEWEST_TO_MEASURE = 20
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
class Conflict:
    """One text that the examples label in more than one way."""

    text: str
    labels: dict[str, Value]
    """By file and row."""


@dataclass(frozen=True, slots=True)
class Floor:
    """What refusing every ticket under a confidence would do."""

    confidence: float
    answered: Rate
    right: Rate
    """Of those answered."""


@dataclass(frozen=True, slots=True)
class TrainingReport:
    reader_version: str
    candidates: dict[str, Rate]
    """For each design that was tried, the examples on which it read every fact right."""
    chosen: str
    facts: dict[str, FactReport]
    calibration_error: float | None
    suspects: list[Suspect]
    floors: list[Floor]
    """For each hundredth of confidence."""
    conflicts: list[Conflict]
    unmeasured: str | None = None
    """Why the report has no scores, if it has none."""


def report_of(
    spec: DeskSpec, own: Sequence[Example], model: Model, validation: Validation
) -> TrainingReport:
    stages = [stage for stage in _DESIGNS if stage in validation.stages]
    validation, chosen = validation.of(stages[-1]), _DESIGNS[stages[-1]]
    conflicts, rows = _conflicts(spec, own), _measurable(spec, own, validation.examples)
    if len(rows) < FEWEST_TO_MEASURE:
        why = (
            f"only {len(rows)} examples can be held out while their theme keeps another,"
            f" and a score needs {FEWEST_TO_MEASURE}"
        )
        return TrainingReport(model.version, {}, chosen, {}, None, [], [], conflicts, why)

    examples = [validation.examples[row] for row in rows]
    designs = {_DESIGNS[stage]: _cross_calibrated(validation.of(stage))[rows] for stage in stages}
    # As a ticket is read: by its words alone where they suffice.
    probs = designs[chosen].copy()
    for row, (example, alone) in enumerate(zip(examples, designs["words"], strict=True)):
        if is_sure(spec, model, len(split_words(example.text)), alone):
            probs[row] = alone
    heads, main = [head for head in model.heads if head.name != ON_TOPIC], spec.main_fact
    results = [
        (probability, read == example.labels[main])
        for example, read, probability in _answers(model.heads[main], examples, probs)
    ]
    return TrainingReport(
        model.version,
        {name: _all_right(heads, examples, each) for name, each in designs.items()},
        chosen,
        {head.name: _fact_report(head, examples, probs) for head in heads},
        calibration_error(results),
        _suspects(heads, examples, probs),
        [_floor(results, hundredths / 100) for hundredths in range(100)],
        conflicts,
    )


def _measurable(
    spec: DeskSpec, own: Sequence[Example], held: Sequence[TrainingExample]
) -> list[int]:
    """Return the rows whose theme had another example to be learnt from."""
    main = spec.main_fact
    sizes = Counter(theme for theme, _ in {(e.facts[main], e.text.casefold()) for e in own})
    return [
        row
        for row, each in enumerate(held)
        if each.origin and not each.is_guess and sizes[each.labels[main]] != 1
    ]


def _conflicts(spec: DeskSpec, own: Sequence[Example]) -> list[Conflict]:
    same: dict[str, list[Example]] = defaultdict(list)
    for example in own:
        same[" ".join(example.text.casefold().split())].append(example)
    found = (
        Conflict(copies[0].text, {each.origin: each.facts[spec.main_fact] for each in copies})
        for copies in same.values()
    )
    return [each for each in found if len(set(each.labels.values())) > 1]


def _floor(results: Sequence[tuple[float, bool]], floor: float) -> Floor:
    right = Rate.among(is_right for confidence, is_right in results if confidence >= floor)
    return Floor(floor, Rate(right.of, len(results)), right)


def _suspects(heads: list[Head], examples: list[TrainingExample], probs: Floats) -> list[Suspect]:
    found = (
        Suspect(each.origin or "", head.name, each.labels[head.name], read, probability, each.text)
        for head in heads
        for each, read, probability in _answers(head, examples, probs)
        if read != each.labels[head.name] and probability >= _SURE_OF_ANOTHER
    )
    return sorted(found, key=lambda suspect: -suspect.chance)


def _cross_calibrated(validation: Validation) -> Floats:
    """Return probabilities with each half calibrated on the other, so none is in-sample."""
    probs = np.empty((len(validation.examples), validation.heads.width))
    even = np.arange(len(probs)) % 2 == 0
    for half in (even, ~even):
        probs[half] = validation.only(half).probabilities(validation.only(~half).fit_scales())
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
