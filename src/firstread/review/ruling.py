"""The judge's ruling on a change, from a recount of its tickets and of those that came since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from firstread.desk.schema import DeskSpec
from firstread.judge.finding import Finding
from firstread.judge.judge import judge_finding
from firstread.judge.verdict import Outcome, Reason, Verdict
from firstread.review.changes import Change
from firstread.review.periods import Month
from firstread.review.recount import Claim, Measure, Recount
from firstread.rules.rulebook import Rulebook
from firstread.util.statistics import Rate

_WORST_FIRST = (Outcome.DISSENT, Outcome.UNABLE_TO_JUDGE, Outcome.CONCUR)
NO_VERDICT = {
    "outcome": str(Outcome.UNABLE_TO_JUDGE),
    "reason": str(Reason.NO_EVIDENCE),
    "basis": "gate",
    "detail": "The edit cannot be made, so there is nothing to count.",
}


@dataclass(frozen=True)
class Ruling:
    verdict: dict[str, str]
    """As the log records it."""
    objection: str | None
    """Why nobody may make the change."""
    doubt: str | None
    """Why only a lead may."""


@dataclass(frozen=True)
class _Judged:
    verdict: Verdict
    is_overtaken: bool = False
    """It held, until the tickets that came since."""

    @property
    def holds(self) -> bool:
        return self.verdict.outcome is Outcome.CONCUR


def rule_on(
    old: Rulebook, new: Rulebook, change: Change, months: Sequence[Month], now: datetime
) -> Ruling:
    """Have the judge rule on each claim that the change rests on. The worst verdict stands."""
    recount, said = Recount(old, new, change, months), list[_Judged]()
    objections, doubts = list[_Judged](), list[str]()
    for claim, since in zip(recount.reviewed(), recount.since(), strict=True):
        deciding = _deciding(old.spec, claim, since, now)
        said += deciding
        if deciding[0].holds:
            continue
        if claim.doubt and not any(each.is_overtaken for each in deciding):
            doubts.append(claim.doubt)
        else:
            objections += deciding
    worst, objection = _worst(objections or said), None
    if objections:
        stance = "dissents" if worst.outcome is Outcome.DISSENT else "cannot tell"
        objection = f"the judge {stance}: {_detail(objections).removesuffix('.')}"
    verdict = {key: str(getattr(worst, key)) for key in ("outcome", "reason", "basis")}
    return Ruling(verdict | {"detail": _detail(said)}, objection, ", and ".join(doubts) or None)


def _deciding(spec: DeskSpec, claim: Claim, since: Claim, now: datetime) -> list[_Judged]:
    """Return the measures that hold, if they are enough, and otherwise those that do not."""
    pairs = zip(claim.measures, since.measures, strict=True)
    judged = [_with_later(spec, measure, later, now) for measure, later in pairs]
    holding = [each for each in judged if each.holds]
    return holding if len(holding) >= claim.need else [each for each in judged if not each.holds]


def _with_later(spec: DeskSpec, measure: Measure, later: Measure, now: datetime) -> _Judged:
    """Judge a measure. Later tickets overrule it if they fail it, and differ beyond chance."""
    judged, settings = _Judged(_judge(spec, measure, now)), spec.review
    if not judged.holds or not later.rate.of:
        return judged
    if measure.rate.count:
        is_many = later.rate.of >= settings.floors.theme_tickets
        if not is_many or later.rate.bounds(settings.confidence)[1] >= (measure.rate.share or 0):
            return judged
    # Where the claim is that there are none, a single one refutes it.
    verdict = _judge(spec, replace(later, floor=0, whole=f"later {later.whole}"), now)
    return judged if verdict.outcome is Outcome.CONCUR else _Judged(verdict, is_overtaken=True)


def _judge(spec: DeskSpec, measure: Measure, now: datetime) -> Verdict:
    rate, whole = measure.rate, measure.whole
    verdict = _verdict(spec, rate, measure.op, measure.threshold, now)
    if not rate.of:
        return replace(verdict, detail=f"There are no {whole}.")
    needed = _limit(measure)
    if verdict.outcome is Outcome.CONCUR and measure.floor:
        verdict = _verdict(spec, Rate(rate.count, 1), ">=", measure.floor, now)
        needed = f"at least {measure.floor:,} must"
    shortfall = "" if verdict.outcome is Outcome.CONCUR else f", but {needed}"
    detail = f"{rate.count:,} of the {rate.of:,} {whole} {measure.quality}{shortfall}."
    return replace(verdict, detail=detail)


def _limit(measure: Measure) -> str:
    if measure.op == "<=":
        return "none may be"
    share = f"{float(f'{100 * measure.threshold:.2g}'):g}%"
    return f"{'more than' if measure.op == '>' else 'at least'} {share} must"


def _verdict(spec: DeskSpec, rate: Rate, op: str, threshold: float, now: datetime) -> Verdict:
    about = {"subject": "tickets", "metric": "share"}
    finding = about | {
        "id": "review",
        "stance": "holds",
        "claim": about | {"op": op, "threshold": threshold},
        "evidence": about | {"observed_at": now, "numerator": rate.count, "denominator": rate.of},
    }
    return judge_finding(Finding.model_validate(finding), now, spec.judge, spec.zone)


def _worst(judged: Sequence[_Judged]) -> Verdict:
    return min((each.verdict for each in judged), key=lambda v: _WORST_FIRST.index(v.outcome))


def _detail(judged: Sequence[_Judged]) -> str:
    return " ".join(dict.fromkeys(each.verdict.detail for each in judged))
