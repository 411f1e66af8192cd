"""The confidence floor: the rule that refuses unsure readings, set from a wanted precision."""

from collections.abc import Iterator

from firstread.desk.editor import KeyPath, Put, edit_file
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.readers.local.training.report import FEWEST_TO_MEASURE, TrainingReport
from firstread.util.progress import Progress

# A floor that only just reaches the precision on these examples misses it on half of all months.
_CONFIDENCE = 0.7


def floor_of(spec: DeskSpec) -> float | None:
    """Return the confidence under which the desk refuses, if a rule sets one."""
    return max((floor for _, floor in _floors(spec)), default=None)


def check_floor_can_be_set(desk: DeskFolder, precision: float) -> None:
    if not 0 < precision < 1:
        raise InputError("a precision must be above 0% and below 100%")
    if desk.is_built_in:
        raise InputError(desk.read_only_message)
    if floor_of(desk.spec) is None:
        raise InputError(
            f"no queue rule sends a ticket to {desk.spec.refusal} by `confidence_below` alone;"
            " add one"
        )


def set_floor(
    desk: DeskFolder, report: TrainingReport, precision: float, progress: Progress
) -> None:
    """Write the lowest floor above which held-out examples reach the precision."""
    if report.unmeasured:
        raise InputError(f"no precision can be promised: {report.unmeasured}")
    measured = [each for each in report.floors if each.right.of >= FEWEST_TO_MEASURE]
    reached = {each.confidence: each.right.bounds(_CONFIDENCE)[0] for each in measured}
    if not (enough := [each for each in measured if reached[each.confidence] >= precision]):
        raise InputError(
            f"these examples support a precision of {int(max(reached.values()) * 100)}% at most;"
            " ask for less, or add examples"
        )
    # Of floors that answer the same examples, the highest stops the most that is out of scope.
    floor = [each for each in enough if each.answered == enough[0].answered][-1]
    edit_file(desk.source.path, [Put(path, floor.confidence) for path, _ in _floors(desk.spec)])
    progress.note(
        f"The desk now refuses under a confidence of {floor.confidence}. On examples held out, it"
        f" then answers {floor.answered.percent}, and {floor.right.percent} of those are right."
    )


def _floors(spec: DeskSpec) -> Iterator[tuple[KeyPath, float]]:
    for number, rule in enumerate(spec.queue_rules):
        if rule.queue == spec.refusal:
            for index, clause in enumerate(rule.when):
                # A floor for one theme or plan is the lead's own.
                is_general = clause.model_fields_set == {"confidence_below"}
                if is_general and (floor := clause.confidence_below) is not None:
                    yield ("queue_rules", number, "when", index, "confidence_below"), floor
