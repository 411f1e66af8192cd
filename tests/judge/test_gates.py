from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstread.desk.sections import JudgeSettings
from firstread.errors import InputError
from firstread.judge.finding import Finding, parse_finding
from tests.judge.support import CLAIM, SEEN, counts, finding, judged, note, worded

OLD = "2026-01-01T00:00:00Z"
UNABLE = "unable-to-judge"


def test_the_gates_come_in_order_and_only_the_last_dissents():
    """It starts with every fault at once, and loses one at each step."""
    restating = note("decline_rate >= 0.2")
    steps = [
        ("submitter-undetermined", finding(stance="undetermined")),
        ("no-evidence", finding()),
        ("evidence-unreadable", finding(counts("lots", 0, subject="B", observed_at=OLD))),
        (
            "evidence-about-another-subject",
            finding(restating | {"subject": "B", "observed_at": OLD}),
        ),
        ("evidence-predates-the-staleness-horizon", finding(restating | {"observed_at": OLD})),
        ("evidence-restates-the-claim", finding(restating)),
        ("evidence-has-a-zero-denominator", finding(counts(5, 0, value=0.9))),
        ("evidence-disagrees-with-itself", finding(counts(value=0.9))),
    ]
    verdicts = [judged(written, models=pytest.fail) for _, written in steps]
    assert [each.reason for each in verdicts] == [reason for reason, _ in steps]
    assert [each.outcome for each in verdicts] == [UNABLE] * 7 + ["dissent"]
    assert {each.basis for each in verdicts} == {"gate"}


@pytest.mark.parametrize("evidence", [None, [], {}, ""])
def test_blank_evidence_is_none(evidence):
    assert judged(finding(evidence=evidence)).reason == "no-evidence"


@pytest.mark.parametrize(
    "item",
    [
        *(counts(bad) for bad in (float("nan"), float("inf"), -1, True, "x", [1], None, "1e999")),
        *(counts(observed_at=bad) for bad in ("soon", None, "01/02/2026", "2062-09-08", {})),
        counts(1, -5),
        counts(value="high"),
        counts(metric=None),
        counts(subject=None),
        SEEN,
        note(" ... "),
        "see the attached",
        None,
    ],
)
def test_an_item_that_cannot_be_read_abstains_alone_and_is_set_aside_in_company(item):
    assert judged(finding(item)).reason == "evidence-unreadable"
    assert judged(finding(item, counts())).outcome == "concur"


def test_what_a_gate_sets_aside_is_neither_pooled_nor_held_against_the_finding():
    wrong = [counts(0, 900, value=0.5, subject="B"), counts(0, 900, value=0.5, observed_at=OLD)]
    verdict = judged(finding(*wrong, counts(0, 0, value=float("nan")), counts()))
    assert verdict.outcome == "concur"
    assert "set aside 3 of 4" in verdict.detail
    assert judged(finding(*wrong)).reason == "evidence-predates-the-staleness-horizon"


@pytest.mark.parametrize("stance", ["holds", "does-not-hold"])
def test_one_usable_item_that_disagrees_with_itself_dissents(stance):
    verdict = judged(finding(counts(), counts(value=0.13), stance=stance))
    assert (verdict.outcome, verdict.reason) == ("dissent", "evidence-disagrees-with-itself")


@pytest.mark.parametrize(
    ("observed_at", "is_stale"),
    [
        ("2026-07-27T09:00:00Z", False),
        ("2026-07-27T08:59:59Z", True),
        ("2026-07-27T09:30:00+01:00", True),
        ("2026-07-27 09:30", True),
        ("2026-07-27 10:00", False),
        ("2026-09-30T00:00:00Z", False),
    ],
)
def test_evidence_is_fresh_for_exactly_45_days_in_the_desks_zone(observed_at, is_stale):
    verdict = judged(finding(counts(observed_at=observed_at)), zone=ZoneInfo("Europe/London"))
    assert verdict.outcome == (UNABLE if is_stale else "concur")


def test_a_change_of_the_clocks_does_not_move_the_horizon():
    now = datetime(2026, 11, 15, 12, tzinfo=ZoneInfo("Europe/London"))
    assert judged(finding(counts(observed_at="2026-10-01T11:30Z")), now).outcome == UNABLE


def test_the_desk_sets_the_horizon():
    assert judged(finding(counts()), settings=JudgeSettings(stale_after_days=1)).outcome == UNABLE


@pytest.mark.parametrize(
    ("claim", "text", "restates"),
    [
        ("The printer is jammed.", "the  PRINTER is jammed", True),
        ("The printer jams every night", "Yes, every night MX4-1 printer jams!", True),
        ("It is not working", "Confirmed.", True),
        ("It is not working", "It is not working. It is not working.", True),
        ("The printer is not jammed", "The printer is jammed", False),
        ("The printer is jammed", "The printer is not jammed", False),
        ("Wifi is slower than cable", "Cable is slower than wifi", False),
        ("Wifi works but not cable", "Cable works but not wifi", False),
        ("The printer is jammed", "The printer is jammed: a photo shows a torn roll", False),
    ],
)
def test_evidence_restates_a_claim_when_it_adds_nothing(claim, text, restates):
    expected = "evidence-restates-the-claim" if restates else "no-inference-endpoint-configured"
    assert judged(worded(text, claim)).reason == expected


@pytest.mark.parametrize(
    "item", [SEEN | CLAIM, counts(None, None, value=0.2), note("The decline rate is above 20%")]
)
def test_a_quantitative_claim_can_be_restated_too(item):
    assert judged(finding(item)).reason == "evidence-restates-the-claim"


@pytest.mark.parametrize(
    ("numerator", "denominator", "value", "agrees"),
    [
        *((1, 3, value, True) for value in (0.3, 0.33, 0.333, 1 / 3, 0.33333334, "33%")),
        *((1, 3, value, False) for value in (0.34, 0.334, "0.30", 0, 33)),
        *((1, 8, value, True) for value in (0.12, 0.13)),
        (96, 100, 1.0, False),
        (999, 1000, 1, True),
        (24, 10, 2, True),
    ],
)
def test_a_value_may_be_rounded_to_its_own_decimals(numerator, denominator, value, agrees):
    reason = judged(finding(counts(numerator, denominator, value=value))).reason
    assert (reason != "evidence-disagrees-with-itself") == agrees


_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@given(st.sampled_from([*finding(), *CLAIM, *counts(), "value", "text"]), _ANYTHING)
def test_any_value_anywhere_is_refused_or_judged_the_same_once_stored(key, value):
    odd = {key: value}
    try:
        written = finding(counts() | odd, claim=CLAIM | odd) | odd
        stored = parse_finding(written).model_dump_json(exclude_defaults=True)
    except InputError:
        return
    assert judged(Finding.model_validate_json(stored)) == judged(written)
