import pytest

from firstread.desk.examples import read_examples
from firstread.errors import InputError
from firstread.util.statistics import Rate


def test_gold_routings_are_worked_out_from_gold_readings(evaluate, row):
    report = evaluate(row("hardware_fault"))
    assert (report.answer_key.computed, report.answer_key.checked) == (1, 0)
    assert list(report.scores.fields) == ["queue", "priority", "sla_hours", "verify_device"]


def test_a_key_that_contradicts_the_rules_is_reported_and_scored_as_written(evaluate, row):
    report = evaluate(row("hardware_fault", routing={"queue": "BILLING"}))
    (fault,) = report.answer_key.contradictions
    assert fault.cause == "gold queue is BILLING, but its reading gives FIELD_SWAP"
    assert report.scores.causes == {"key disagrees with the rules": 1}


def test_a_gold_queue_alone_scores_the_queue_alone(evaluate):
    report = evaluate({"body": "qq", "label": "connectivity", "gold": {"queue": "BILLING"}})
    assert (report.scores.fields, report.scores.facts) == ({"queue": Rate(0, 1)}, {})
    assert report.scores.causes == {"no gold reading to tell by": 1}
    assert report.answer_key.checked == 0


def test_a_label_alone_gives_only_the_fields_that_follow_from_it(evaluate):
    scores = evaluate(
        {"text": "Our invoice", "label": "Billing or account"}, reader="keywords"
    ).scores
    assert (scores.fields, scores.facts) == ({"queue": Rate(1, 1)}, {"issue_category": Rate(1, 1)})


def test_a_misread_fact_is_a_miss_where_the_key_has_no_routing(evaluate):
    ticket = {"body": "qq", "gold": {"reading": {"taking_payments": False}}}
    scores = evaluate(ticket, reader="keywords").scores
    assert (scores.all_correct, scores.causes) == (Rate(0, 0), {"taking_payments misread": 1})


def test_a_training_example_is_found_whatever_its_case(evaluate, payments, row):
    seen = read_examples(payments.folder)[0].text.upper()
    report = evaluate(row("connectivity", body=seen), row("connectivity"))
    assert len(report.answer_key.also_trained_on) == 1
    assert report.all_correct_unseen == Rate(1, 1)


@pytest.mark.parametrize("flags", [["verify_device"], "repeat_contact; Verify Device"])
def test_gold_flags_may_be_a_list_or_typed_out(evaluate, row, flags):
    ticket = row(
        {"issue_category": "connectivity", "symptom_hardware": "wifi"}, None, {"flags": flags}
    )
    assert evaluate(ticket).scores.all_correct == Rate(1, 1)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "no gold"),
        ({"label": "N/A"}, "no gold"),
        ({"label": "conectivity"}, "did you mean 'connectivity'"),
        ({"gold": {"flags": ["verify_devise"]}}, "did you mean 'verify_device'"),
        ({"gold": {"sla_hours": "soon"}}, "should be a number"),
    ],
)
def test_a_row_with_unusable_gold_is_named_and_left_out(evaluate, row, columns, cause):
    report = evaluate(row("connectivity"), {"body": "qq", **columns})
    (fault,) = report.answer_key.unusable
    assert report.rows == 1
    assert fault.origin.endswith("key.jsonl:2")
    assert cause in fault.cause


def test_a_file_with_no_gold_is_an_error(evaluate):
    with pytest.raises(InputError, match="no gold"):
        evaluate({"body": "qq"})
