import pytest

from firstread import load_desk

DESK = load_desk("inbox")
HOURS = {"critical": 1, "high": 4, "normal": 8, "low": 24}
DEFAULTS = {"bug": "normal", "billing": "normal", "feature": "low", "docs": "low"}


def route(topic, text="Hello.", **fields):
    return DESK.route(text, reader="given", topic=topic, **fields)


@pytest.mark.parametrize(("topic", "priority"), DEFAULTS.items())
def test_each_topic_has_its_own_queue_and_default_severity(topic, priority):
    routing = route(topic, confidence=0.55)
    assert (routing.queue, routing.priority, routing.flags) == (topic, priority, ())
    assert routing.sla_hours == HOURS[priority]


@pytest.mark.parametrize(("topic", "confidence"), [("unclear", 1), ("bug", 0.54)])
def test_a_refusal_has_no_severity_and_data_loss_makes_it_due_in_an_office_hour(topic, confidence):
    routing = route(topic, "Data loss!", confidence=confidence, received="2026-09-04 16:30")
    assert (routing.queue, routing.priority) == ("NEEDS_HUMAN_TRIAGE", None)
    assert routing.due_at.isoformat() == "2026-09-07T09:30:00+01:00"


@pytest.mark.parametrize(
    ("topic", "text", "rule"),
    [
        ("bug", "A week of edits just vanished.", "lost_data"),
        ("docs", "We lost our live\ndata. How do I restore it?", "lost_data"),
        ("bug", "The sync overwrote my chapter. Fix it or we will cancel.", "lost_data"),
        ("bug", "I can see another customer's invoices.", "security_problem"),
        ("bug", "A memory leak, and it also leaks our tokens.", "security_problem"),
        ("billing", "I think my account was HACKED", "security_problem"),
        ("bug", "Nobody in the company can get in.", "team_locked_out"),
        ("bug", "All team members are locked out.", "team_locked_out"),
        ("bug", "Our whole team can’t log in.", "team_locked_out"),
        ("billing", "You've charged my Visa card twice.", "double_charge"),
        ("billing", "Why have you taken this month's fee twice?", "double_charge"),
        ("feature", "Add it or we'll cancel.", "threat_to_cancel"),
        ("bug", "I'm this close to cancelling.", "threat_to_cancel"),
        ("docs", "Our rollout is blocked until I know how.", "work_blocked"),
        ("bug", "We can't get any work done.", "work_blocked"),
    ],
)
def test_the_highest_severity_that_the_words_call_for_wins(topic, text, rule):
    critical = rule in ("lost_data", "security_problem", "team_locked_out")
    routing = route(topic, text)
    assert (routing.priority_rule, routing.sla_hours) == (rule, 1 if critical else 4)


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("docs", "I can't work out how to crop a clip."),
        ("docs", "How do I cancel a print job?"),
        ("bug", "There is a memory leak in 2.14."),
        ("bug", "It crashed, but no data was lost."),
        ("bug", "The chart is blank with my ad blocker on. Not a blocker."),
        ("bug", "I am locked out."),
        ("billing", "I paid on Monday. Twice now the receipt had our old name."),
        ("feature", "Please add a warning to prevent data loss."),
    ],
)
def test_words_that_only_sound_urgent_leave_the_default(topic, text):
    assert route(topic, text).priority == DEFAULTS[topic]


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("bug", "The build fails.\n```\nwarning: conversion, possible loss of data\n```\nWhy?"),
        ("bug", "It stops here:\n~~~\n// guards against sql injection\n~~~"),
        ("bug", "The job logs `data loss` and then carries on correctly."),
        ("bug", "It is slow.\n2026-03-01 10:00:07 worker: 3 records lost, retrying"),
        ("bug", "It will not start.\nio.DataLossError: data corruption at offset 0"),
        ("bug", "The form says that the CSRF token is missing."),
        ("feature", "Please add a scanner that finds vulnerabilities such as XSS."),
        ("feature", "Passkeys would help if our passwords were leaked."),
        ("docs", "Where is your policy on a data breach?"),
    ],
)
def test_pasted_words_and_mere_talk_of_security_are_not_critical(topic, text):
    assert route(topic, text).priority == DEFAULTS[topic]


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("bug", "```\nsync: done\n```\nAfter that, all my notes are gone."),
        ("bug", "09:15 we upgraded\n09:20 we lost all our data"),
        ("bug", "ERROR: ALL OUR DATA IS GONE"),
        ("bug", "[ERROR] The import wiped our boards"),
        ("bug", "I can`t work, my files are gone and I don`t know why."),
        ("bug", "Running `sync --all` deleted our projects."),
        ("bug", "The search box is vulnerable to SQL injection."),
        ("bug", "The whole firm is shut out."),
        ("docs", "I found a stored XSS in comments. Where do I send the details?"),
        ("docs", "We dropped a table and lost live data. How do I restore it?"),
        ("feature", "Our account was hacked yesterday, so please add two-factor sign-in."),
    ],
)
def test_the_writers_own_report_is_critical(topic, text):
    assert route(topic, text).priority == "critical"


def test_code_counts_for_a_rule_that_does_not_exclude_it():
    assert route("bug", "```\nprod is down\n```").priority_rule == "work_blocked"
