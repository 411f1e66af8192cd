"""A quantitative claim, settled exactly."""

import operator
from collections.abc import Sequence
from fractions import Fraction

from firstread.judge.finding import Claim, Evidence
from firstread.judge.numbers import shown
from firstread.judge.restatements import is_on_metric
from firstread.judge.verdict import Opinion, Reason

_OPERATORS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}


def settle(claim: Claim, evidence: Sequence[Evidence]) -> Opinion:
    """Counts are pooled. A bare value has no weight to pool with, and nothing to check it by."""
    assert claim.op and claim.threshold is not None
    counted = [item for item in evidence if item.denominator and is_on_metric(item, claim)]
    if not counted:
        detail = f"No usable item has a numerator and a denominator for {claim.metric}."
        return Opinion(Reason.DOES_NOT_SETTLE, "arithmetic", detail)
    numerator = sum((Fraction(item.numerator or 0) for item in counted), Fraction())
    denominator = sum((Fraction(item.denominator or 0) for item in counted), Fraction())
    pooled = numerator / denominator
    holds = bool(_OPERATORS[claim.op](pooled, Fraction(claim.threshold)))
    counts = f"{shown(numerator)} of {shown(denominator)} is {shown(pooled)}"
    detail = f"{counts}, so {claim} {'holds' if holds else 'does not hold'}."
    return Opinion(holds, "arithmetic", detail)
