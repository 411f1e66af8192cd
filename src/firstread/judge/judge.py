"""Judging findings: first the gates, then arithmetic or, for a qualitative claim, a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo

from firstread.desk.sections import JudgeSettings
from firstread.judge.arithmetic import check_claim
from firstread.judge.finding import Finding
from firstread.judge.gates import usable_evidence
from firstread.judge.verdict import Opinion, Reason, Verdict

_DEFAULTS = JudgeSettings()
NO_ENDPOINT = Opinion(Reason.NO_ENDPOINT, "no-model", "No LLM is set up to read the evidence.")


@dataclass(frozen=True, slots=True)
class QualitativeClaim:
    """A claim in words, with its usable evidence. It omits the stance, so no model sees that."""

    subject: str
    text: str
    evidence: tuple[str, ...]


Models = Callable[[Sequence[QualitativeClaim]], list[Opinion]]


def judge_finding(
    finding: Finding,
    now: datetime,
    settings: JudgeSettings = _DEFAULTS,
    zone: tzinfo = UTC,
    models: Models | None = None,
) -> Verdict:
    return judge_findings([finding], now, settings, zone, models)[0]


def judge_findings(
    findings: Sequence[Finding],
    now: datetime,
    settings: JudgeSettings = _DEFAULTS,
    zone: tzinfo = UTC,
    models: Models | None = None,
) -> list[Verdict]:
    """Return a verdict for each finding.

    A time with no zone is read in `zone`. Without `models`, a qualitative claim is not judged.
    """
    now = now if now.tzinfo else now.replace(tzinfo=zone)
    horizon = timedelta(days=settings.stale_after_days)
    steps = [_judge_without_model(finding, now, horizon, zone) for finding in findings]
    claims = [step for step in steps if isinstance(step, QualitativeClaim)]
    opinions = iter(models(claims) if models and claims else [NO_ENDPOINT] * len(claims))
    return [
        (next(opinions) if isinstance(step, QualitativeClaim) else step).against(finding)
        for finding, step in zip(findings, steps, strict=True)
    ]


def _judge_without_model(
    finding: Finding, now: datetime, horizon: timedelta, zone: tzinfo
) -> Opinion | QualitativeClaim:
    usable = usable_evidence(finding, now, horizon, zone)
    if isinstance(usable, Opinion):
        return usable
    if not finding.claim.is_quantitative:
        return QualitativeClaim(finding.subject, finding.claim.text, tuple(map(str, usable)))
    opinion = check_claim(finding.claim, usable)
    if aside := len(finding.evidence) - len(usable):
        note = f"The gates set aside {aside} of {len(finding.evidence)} items."
        return replace(opinion, detail=f"{opinion.detail} {note}")
    return opinion
