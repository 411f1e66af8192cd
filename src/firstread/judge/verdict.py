"""The judge's outcomes, reasons and verdicts. Outside systems depend on these spellings."""

import enum
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from firstread.judge.finding import Finding, Stance


class Outcome(enum.StrEnum):
    CONCUR = "concur"
    DISSENT = "dissent"
    UNABLE_TO_JUDGE = "unable-to-judge"
    OUT_OF_SCOPE = "out-of-scope"
    """Only a lead says this."""


class Reason(enum.StrEnum):
    SUBMITTER_UNDETERMINED = "submitter-undetermined"
    NO_EVIDENCE = "no-evidence"
    UNREADABLE = "evidence-unreadable"
    ANOTHER_SUBJECT = "evidence-about-another-subject"
    STALE = "evidence-predates-the-staleness-horizon"
    RESTATES_THE_CLAIM = "evidence-restates-the-claim"
    ZERO_DENOMINATOR = "evidence-has-a-zero-denominator"
    DISAGREES_WITH_ITSELF = "evidence-disagrees-with-itself"
    DOES_NOT_SETTLE = "evidence-does-not-settle-the-claim"
    MATCHES_THE_STANCE = "evidence-matches-the-stance"
    CONTRADICTS_THE_STANCE = "evidence-contradicts-the-stance"
    NO_ENDPOINT = "no-inference-endpoint-configured"
    MODEL_UNAVAILABLE = "model-unavailable"
    UNPARSEABLE = "model-response-unparseable"
    MARKED_BY_A_LEAD = "marked-out-of-scope-by-a-lead"

    @property
    def outcome(self) -> Outcome:
        return _NOT_ABSTENTIONS.get(self, Outcome.UNABLE_TO_JUDGE)


_NOT_ABSTENTIONS = {
    Reason.MATCHES_THE_STANCE: Outcome.CONCUR,
    Reason.CONTRADICTS_THE_STANCE: Outcome.DISSENT,
    Reason.DISAGREES_WITH_ITSELF: Outcome.DISSENT,
    Reason.MARKED_BY_A_LEAD: Outcome.OUT_OF_SCOPE,
}


@dataclass(frozen=True, slots=True)
class Verdict:
    id: str
    outcome: Outcome
    reason: Reason
    basis: str
    """The step that decided, and its model if any, as in `gate` or `llm:openai/gpt-5`."""
    detail: str
    """For a person. Its wording may change."""


@dataclass(frozen=True, slots=True)
class Opinion:
    """What the evidence shows about a claim, formed without seeing the submitter's stance."""

    shows: bool | Reason
    """Whether the claim holds, or the reason why there is no answer."""
    basis: str
    detail: str

    def against(self, finding: Finding) -> Verdict:
        """Return the verdict, by comparing this opinion with the finding's stance."""
        if isinstance(self.shows, Reason):
            reason = self.shows
        elif self.shows == (finding.stance is Stance.HOLDS):
            reason = Reason.MATCHES_THE_STANCE
        else:
            reason = Reason.CONTRADICTS_THE_STANCE
        return Verdict(finding.id, reason.outcome, reason, self.basis, self.detail)


def totals(outcomes: Iterable[str]) -> dict[str, int]:
    """Count each outcome separately, so that no sum hides an abstention."""
    counts = Counter(outcomes)
    return {outcome.value: counts[outcome] for outcome in Outcome}
