"""The ladder: gates, then arithmetic, and only for a qualitative claim a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo

from firstread.desk.sections import JudgeSettings
from firstread.judge.arithmetic import settle
from firstread.judge.finding import Finding
from firstread.judge.gates import usable_evidence
from firstread.judge.verdict import Opinion, Reason, Verdict

_DEFAULTS = JudgeSettings()
NO_ENDPOINT = Opinion(Reason.NO_ENDPOINT, "no-model", "No LLM is set up to read the evidence.")


@dataclass(frozen=True, slots=True)
class Matter:
    """A qualitative claim and its usable evidence. It has no stance, so no model can see one."""

    subject: str
    claim: str
    evidence: tuple[str, ...]


Models = Callable[[Sequence[Matter]], list[Opinion]]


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
    """A time with no zone is in `zone`. Without `models`, a qualitative claim abstains."""
    now = now if now.tzinfo else now.replace(tzinfo=zone)
    horizon = timedelta(days=settings.stale_after_days)
    steps = [_without_a_model(finding, now, horizon, zone) for finding in findings]
    matters = [step for step in steps if isinstance(step, Matter)]
    opinions = iter(models(matters) if models and matters else [NO_ENDPOINT] * len(matters))
    return [
        (next(opinions) if isinstance(step, Matter) else step).against(finding)
        for finding, step in zip(findings, steps, strict=True)
    ]


def _without_a_model(
    finding: Finding, now: datetime, horizon: timedelta, zone: tzinfo
) -> Opinion | Matter:
    usable = usable_evidence(finding, now, horizon, zone)
    if isinstance(usable, Opinion):
        return usable
    if not finding.claim.is_quantitative:
        return Matter(finding.subject, finding.claim.text, tuple(map(str, usable)))
    opinion = settle(finding.claim, usable)
    if aside := len(finding.evidence) - len(usable):
        note = f"The gates set aside {aside} of {len(finding.evidence)} items."
        return replace(opinion, detail=f"{opinion.detail} {note}")
    return opinion
