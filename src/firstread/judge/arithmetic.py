"""Exact arithmetic for quantitative claims."""

import operator
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from firstread.judge.finding import Claim, Evidence
from firstread.judge.verdict import Opinion, Reason
from firstread.util.text import split_words

_OPERATORS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}
# What to say when each comparison holds, and when it does not.
_IN_WORDS = {
    ">": ("above", "not above"),
    ">=": ("at least", "below"),
    "<": ("below", "not below"),
    "<=": ("at most", "above"),
    "==": ("equal to", "not"),
    "!=": ("not", "equal to"),
}
# A value that passed through a 32-bit float has many digits, of which about seven are right.
_FLOAT_ERROR = Fraction(1, 10**6)


def check_claim(claim: Claim, evidence: Sequence[Evidence]) -> Opinion:
    """Return whether the claim holds for the evidence's pooled counts.

    A bare value is ignored, since it has no weight to be pooled with.
    """
    assert claim.op and claim.threshold is not None
    counted = [item for item in evidence if item.denominator and is_on_metric(item, claim)]
    if not counted:
        detail = f"No usable item has a numerator and a denominator for {claim.metric}."
        return Opinion(Reason.DOES_NOT_SETTLE, "arithmetic", detail)
    numerator = sum((Fraction(item.numerator or 0) for item in counted), Fraction())
    denominator = sum((Fraction(item.denominator or 0) for item in counted), Fraction())
    pooled = numerator / denominator
    holds = bool(_OPERATORS[claim.op](pooled, Fraction(claim.threshold)))
    return Opinion(holds, "arithmetic", _sentence(claim, numerator, denominator, holds))


def _sentence(claim: Claim, numerator: Fraction, denominator: Fraction, holds: bool) -> str:
    """Say it with as few digits as still tell the share from the threshold."""
    exact = numerator / denominator, Fraction(claim.threshold or 0)
    digits = next((n for n in range(3, 17) if len({_rounded(x, n) for x in exact}) == 2), 3)
    share, threshold = (_rounded(each, digits) for each in exact)
    comparison = f"{_IN_WORDS[str(claim.op)][not holds]} {threshold}"
    counts = f"{format_number(numerator)} of {format_number(denominator)}"
    return f"{counts} is {share}, which is {comparison}."


def _rounded(number: Fraction, digits: int) -> str:
    return str(number) if number.denominator == 1 else f"{float(number):.{digits}g}"


def is_on_metric(item: Evidence, claim: Claim) -> bool:
    return split_words(item.metric or "") == split_words(claim.metric or "")


def rounds_to(exact: Fraction, stated: Decimal) -> bool:
    """Return whether `stated` equals `exact`, to as many decimals as it shows."""
    decimals = max(0, -int(stated.as_tuple().exponent))
    if stated in (0, 1):
        # These say "none" and "all". Nobody means 0 as a rounding of 31%.
        decimals = max(decimals, 2)
    allowance = max(Fraction(1, 2 * 10**decimals), exact * _FLOAT_ERROR)
    return abs(exact - Fraction(stated)) <= allowance


def format_number(number: Fraction) -> str:
    return _rounded(number, 6)
