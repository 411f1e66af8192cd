"""The settings sections of a desk file: `review`, `incidents`, `judge` and `reader`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from firstread.desk.fields import (
    BlankIsDefault,
    BlankIsEmpty,
    Hours,
    Name,
    Names,
    Phrases,
    Probability,
    Section,
    as_list,
)
from firstread.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER

Remedy = Literal["named", "refund", "cancellation"]
AnswerKind = Literal["none", "link", "text"]

_Floor = Annotated[int, Field(ge=1)]
_Count = Annotated[int, Field(ge=0)]
_Share = Annotated[float, Field(gt=0, lt=1)]

_Minutes = Annotated[int, Field(ge=5, le=24 * 60)]

_HEALTH = (
    *("health*", "medic*", "clinic*", "hospital", "doctor*", "patient*", "prescription*"),
    *("ill", "illness*", "sick*", "disease*", "injur*", "disabilit*", "pregnan*", "allerg*"),
)


class Floors(Section):
    """The least evidence on which the review makes each kind of change."""

    theme_tickets: _Floor = 5
    rule_outcomes: _Floor = 3
    mismatches: _Floor = 3
    split_side: _Floor = 4
    new_theme: _Floor = 5
    empty_months: Annotated[int, Field(ge=1, le=24)] = 2


class OutcomeTest(Section):
    """Tests of an outcome that must all hold."""

    lost: bool | None = None
    at_risk: bool | None = None
    answered: bool | None = None
    remedy: Annotated[tuple[Remedy, ...], BeforeValidator(as_list)] = ()
    answer: Annotated[tuple[AnswerKind, ...], BeforeValidator(as_list)] = ()
    exchanges_at_least: _Count | None = None
    exchanges_at_most: _Count | None = None
    slowest: _Share | None = None


class GradeRow(Section):
    """The priority that a ticket deserved, if its outcome passes any of the tests."""

    grade: Name
    when: Annotated[tuple[OutcomeTest, ...], BeforeValidator(as_list), Field(min_length=1)] = (
        OutcomeTest(),
    )


class ReviewSettings(Section):
    floors: Annotated[Floors, BlankIsDefault] = Floors()
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0.15
    confidence: _Share = 0.95
    bad_lines: _Count = 5
    """With more bad lines than this in a ledger, nothing is changed."""
    grades: Annotated[tuple[GradeRow, ...], BlankIsEmpty] = ()

    def table(self, priorities: tuple[str, ...]) -> tuple[GradeRow, ...]:
        """Return the desk's own grading table, or else the default one for its priorities."""
        return self.grades or _default_table(priorities)


def _default_table(priorities: tuple[str, ...]) -> tuple[GradeRow, ...]:
    damage = (OutcomeTest(lost=True), OutcomeTest(remedy=("refund", "cancellation")))
    trouble = (
        OutcomeTest(remedy=("named",)),
        OutcomeTest(at_risk=True),
        OutcomeTest(exchanges_at_least=4),
        OutcomeTest(slowest=0.05),
    )
    ordinary = min(2, len(priorities) - 1)
    rows = [
        GradeRow(grade=priorities[0], when=damage),
        GradeRow(grade=priorities[max(0, ordinary - 1)], when=trouble),
    ]
    if len(priorities) > ordinary + 1:
        trivial = OutcomeTest(exchanges_at_most=1, answer=("none", "link"))
        rows.append(GradeRow(grade=priorities[-1], when=(trivial,)))
    return (*rows, GradeRow(grade=priorities[ordinary], when=(OutcomeTest(answered=True),)))


class IncidentSettings(Section):
    propose: bool = True
    customers: Annotated[int, Field(ge=2)] = 5
    window_minutes: Annotated[
        tuple[_Minutes, ...], BeforeValidator(as_list), Field(min_length=1, max_length=5)
    ] = (60, 240)
    """A short one for a flood at a busy desk, and a long one for a trickle at a quiet one."""
    times_usual: Annotated[float, Field(ge=1)] = 3
    chance: Annotated[float, Field(gt=0, lt=1)] = 0.0001
    usual_days: Annotated[int, Field(ge=1, le=90)] = 28
    open_hours: Hours = 12
    dismissed_hours: Hours = 4


class JudgeSettings(Section):
    stale_after_days: Annotated[int, Field(ge=1, le=3660)] = 45
    sensitive: Annotated[Phrases, BlankIsEmpty] = _HEALTH
    tree: bool = True
    tree_precision: Probability = 0.9
    tree_pin: Annotated[str, Field(pattern="^[0-9a-f]{12,64}$")] | None = None


_Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Shrink(Section):
    layers: Annotated[int, Field(ge=1)]
    width: Annotated[int, Field(ge=32)]
    """How many of each layer's feed-forward units are kept."""
    epochs: Annotated[int, Field(ge=1, le=100)] = 6


class Tune(Section):
    base: Name = ENGLISH_ENCODER
    layers: Annotated[int, Field(ge=1)] = 4
    """How many of its upper layers are tuned."""
    epochs: Annotated[int, Field(ge=1, le=100)] = 4
    learning_rate: Annotated[float, Field(gt=0, lt=1)] = 1e-4
    shrink: Shrink | None = None
    multilingual: bool = False
    """Whether the multilingual encoder is tuned too."""


class ReaderSettings(Section):
    encoder: Name | None = None
    """A pretrained encoder: its hub name, or a folder."""
    tuned: _Digest | None = None
    """The SHA-256 of model/encoder.onnx, which is then used in place of `encoder`."""
    multilingual: Name | None = MULTILINGUAL_ENCODER
    """The encoder for other languages, on a desk that has an encoder at all."""
    tuned_multilingual: _Digest | None = None
    """The SHA-256 of model/multilingual.safetensors, which is then added to it."""
    tokens: Annotated[int, Field(ge=16, le=512)] = 384
    """How much of a ticket an encoder reads."""
    sure_above: Probability | None = None
    ask_below: Probability = 0.9
    languages: Names = ()
    """Languages without examples that `encoder` reads, in place of `multilingual`."""
    tune: Annotated[Tune, BlankIsDefault] = Tune()
