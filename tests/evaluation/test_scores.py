import pytest

from firstread.util.statistics import Rate

TAMPER = "tamper_or_security"


@pytest.fixture
def report(evaluate, row):
    """Nine tickets, few enough to score on paper."""
    return evaluate(
        row("hardware_fault"),
        row("connectivity", "hardware_fault"),
        row("hardware_fault", "connectivity"),
        row("hardware_fault", TAMPER),
        row("unclear", TAMPER),
        row("unclear"),
        row("billing_or_account", "unclear"),
        row("payment_decline", "settlement_or_funding"),
        row({"issue_category": "connectivity", "symptom_hardware": "wifi"}, "connectivity"),
    )


def test_each_field_and_fact_is_scored_alone_and_the_fields_together(report):
    assert report.scores.all_correct == Rate(3, 9)
    assert report.scores.fields == {
        "queue": Rate(4, 9),
        "priority": Rate(4, 9),
        "sla_hours": Rate(4, 9),
        "verify_device": Rate(8, 9),
    }
    assert report.scores.facts["issue_category"] == Rate(3, 9)
    assert report.scores.facts["symptom_hardware"] == Rate(8, 9)


def test_under_routing_and_over_dispatch_have_their_own_denominators(report):
    assert (report.scores.under_routed, report.scores.over_dispatched) == (Rate(1, 4), Rate(1, 5))


def test_refusals_are_counted_apart_from_wrong_answers(report):
    assert report.scores.right_refusals == Rate(1, 2)
    assert report.scores.wrong_refusals == Rate(1, 7)
    assert report.scores.wrong_answers == Rate(5, 7)


def test_a_refused_tamper_is_missed_but_not_quietly(report):
    watch = report.scores.watched[TAMPER]
    assert (watch.missed, watch.missed_quietly) == (Rate(2, 2), Rate(1, 2))


def test_a_ticket_wrongly_read_as_a_tamper_is_a_false_alarm(evaluate, row):
    report = evaluate(row(TAMPER, "connectivity"), row("connectivity"))
    assert report.scores.watched[TAMPER].false_alarms == Rate(1, 2)


def test_each_miss_has_exactly_one_cause(report):
    assert len(report.scores.misses) == 6
    assert report.scores.causes == {
        "issue_category misread": 2,
        f"{TAMPER} missed": 2,
        "refusal missed": 1,
        "device rule missed": 1,
    }


def test_the_floor_is_compared_on_the_same_rows(report):
    """The floor finds no phrase in these tickets, so it refuses all nine."""
    assert report.floor.all_correct == Rate(2, 9)
    overall, refusals = report.mcnemar["all_correct"], report.mcnemar["wrong_refusals"]
    assert (overall.only_reader, overall.only_floor, overall.p_value) == (2, 1, 1)
    assert (refusals.only_reader, refusals.only_floor, refusals.p_value) == (0, 6, 2 / 64)


def test_facts_are_scored_even_when_the_ticket_was_refused(evaluate, row):
    scores = evaluate(row("connectivity", confidence=0.3)).scores
    assert scores.facts["issue_category"] == Rate(1, 1)
    assert scores.causes == {"needless refusal": 1}


@pytest.mark.parametrize(
    ("also", "cause"),
    [
        ({"symptom_hardware": "battery"}, "device rule missed"),
        ({"taking_payments": False}, "taking_payments misread"),
        ({"taking_payments": False, "symptom_hardware": "battery"}, "taking_payments misread"),
    ],
)
def test_a_misread_theme_that_found_the_right_queue_is_not_blamed(evaluate, row, also, cause):
    ticket = row({"issue_category": "payment_decline", **also}, "settlement_or_funding")
    assert evaluate(ticket).scores.causes == {cause: 1}


@pytest.mark.parametrize("routing", [{}, {"queue": "FIELD_SWAP", "priority": "P2"}])
def test_a_misread_prior_makes_a_later_miss_a_miscount(evaluate, row, routing):
    report = evaluate(
        row("software_or_config", "connectivity", serial="S", received="2026-09-01"),
        row("connectivity", serial="S", received="2026-09-02"),
        row("connectivity", routing=routing, serial="S", received="2026-09-03"),
    )
    assert report.scores.causes == {"history miscounted": 1}


def test_a_row_that_the_reader_fails_on_is_wrong_and_says_so(evaluate, row):
    scores = evaluate(row(TAMPER, confidence="high")).scores
    assert (scores.all_correct, scores.causes) == (Rate(0, 1), {"failed": 1})
    assert scores.watched[TAMPER].missed == Rate(1, 1)
