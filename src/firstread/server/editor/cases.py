"""The cases that a draft breaks, and bringing them into line with it."""

from collections.abc import Iterable
from dataclasses import dataclass

from firstread.desk.condition_words import listing, percent, subject_words, value_words
from firstread.desk.diff import expectation_words
from firstread.desk.names import Document
from firstread.desk.schema import Case, DeskSpec
from firstread.desk.source import Mistake
from firstread.errors import InputError
from firstread.rules.checks import decide_case
from firstread.rules.rulebook import Rulebook, UncoveredError


@dataclass(frozen=True)
class FailingCase:
    number: int
    name: str
    ticket: str
    expects: str
    gets: str | None
    """None if no rule covers it."""


def failing_cases(spec: DeskSpec, mistakes: Iterable[Mistake]) -> list[FailingCase]:
    found = []
    for number in dict.fromkeys(int(mistake.place[1]) for mistake in mistakes):
        case = spec.cases[number]
        results = _differences(spec, case)
        expected = {
            key: getattr(case.expect, key) for key in results or case.expect.model_fields_set
        }
        gets = expectation_words(results) if results else None
        found.append(
            FailingCase(
                number, case.name, _ticket_words(spec, case), expectation_words(expected), gets
            )
        )
    return found


def update_case(document: Document, spec: DeskSpec, number: int) -> None:
    """Make a case expect what the rules now give it."""
    if not (results := _differences(spec, spec.cases[number])):
        raise InputError("No rule covers that case, so it has nothing to expect.")
    document["cases"][number]["expect"].update(results)


def remove_case(document: Document, number: int) -> None:
    del document["cases"][number]


def _differences(spec: DeskSpec, case: Case) -> dict[str, object]:
    """Return what the rules give, wherever that is not what the case expects."""
    try:
        decision = decide_case(Rulebook(spec), case)
    except UncoveredError:
        return {}
    results: dict[str, object] = {}
    for key, expected in case.expect.model_dump(exclude_unset=True).items():
        got = getattr(decision, key)
        if key == "flags":
            expected, got = sorted(expected), list(got)
        if got != expected:
            results[key] = got
    return results


def _ticket_words(spec: DeskSpec, case: Case) -> str:
    given = {**case.reading, **case.record.model_dump(exclude_none=True)}
    said = [f"{subject_words(spec, key)} is {value_words(value)}" for key, value in given.items()]
    said += [f"the reader is {percent(case.confidence)} sure"] * (case.confidence < 1)
    said += [f"it has been reported {case.repeat_count} times"] * (case.repeat_count > 1)
    said += [f"it says “{case.text}”"] * bool(case.text)
    return listing(said, most=len(said))
