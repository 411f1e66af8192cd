import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.judge.support import CLAIM, counts, finding, judged, note


@pytest.mark.parametrize(
    ("numerator", "stance", "outcome", "reason"),
    [
        (31, "holds", "concur", "evidence-matches-the-stance"),
        (31, "does-not-hold", "dissent", "evidence-contradicts-the-stance"),
        (3, " Holds ", "dissent", "evidence-contradicts-the-stance"),
        (3, "does-not-hold", "concur", "evidence-matches-the-stance"),
    ],
)
def test_concur_means_that_the_evidence_matches_the_stance(numerator, stance, outcome, reason):
    verdict = judged(finding(counts(numerator), stance=stance), models=pytest.fail)
    assert (verdict.outcome, verdict.reason, verdict.basis) == (outcome, reason, "arithmetic")


@pytest.mark.parametrize("op", [">", ">=", "<", "<=", "==", "!="])
def test_each_operator_is_exact_at_the_threshold(op):
    claim, big = CLAIM | {"op": op, "threshold": 0.3}, 10**20
    holds = [
        judged(finding(counts(3 * big + step, 10 * big), claim=claim)).outcome == "concur"
        for step in (-1, 0, 1)
    ]
    expected = ["<" in op, "=" in op, ">" in op] if op != "!=" else [True, False, True]
    assert holds == expected


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 200)), min_size=1, max_size=5))
def test_counts_are_pooled_and_not_averaged(pairs):
    numerator, denominator = map(sum, zip(*pairs, strict=True))
    verdict = judged(finding(*(counts(*pair) for pair in pairs)))
    assert verdict.outcome == ("concur" if 5 * numerator >= denominator else "dissent")


@pytest.mark.parametrize(
    "item", [counts(0, 900, metric="refund_rate"), counts(None, None, value=0.01), note("Awful.")]
)
def test_only_counts_of_the_claims_metric_settle_it(item):
    verdict = judged(finding(item), models=pytest.fail)
    assert verdict.reason == "evidence-does-not-settle-the-claim"
    assert verdict.outcome == "unable-to-judge"
    assert judged(finding(item, counts(metric="Decline rate"))).outcome == "concur"


def test_a_ratio_may_pass_one_and_numbers_may_be_quoted():
    written = finding(counts("15", "10", value="1.5"), claim=CLAIM | {"threshold": "120%"})
    assert judged(written).outcome == "concur"


def test_the_judge_imports_no_model():
    heavy = "{'sklearn', 'numpy', 'django', 'firstread.llm'}"
    code = f"import sys, firstread.judge.judge; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("numerator", "threshold", "said"),
    [
        (10, 0.1956521739130435, "10 of 46 is 0.217, which is at least 0.196."),
        (9, 0.1957, "9 of 46 is 0.19565, which is below 0.1957."),
    ],
)
def test_figures_are_rounded_as_far_as_keeps_them_apart(numerator, threshold, said):
    claim = CLAIM | {"threshold": threshold}
    assert judged(finding(counts(numerator, 46), claim=claim)).detail == said
