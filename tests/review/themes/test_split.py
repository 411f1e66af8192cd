import json

import pytest

from firstread import load_desk
from firstread.api import check_desk
from tests.review.themes.tickets import (
    CALENDARS,
    EXPORTS,
    USUAL,
    add,
    changes,
    reasons,
    usual_month,
    waiting,
)

ANSWER, SEVERITY = {"answer": "KB-102"}, {"exchanges": 5}
RUNNER_UP = {"line": {"runner_up": "docs"}}


def two_groups(bench, second=CALENDARS, times=1, **differences):
    usual_month(bench, without=["bug"])
    first = {"answer": "KB-101", "line": {"runner_up": "feature"}}
    add(bench, "bug", EXPORTS * times, **first)
    add(bench, "bug", second * times, **first | differences)


def verdicts(report, theme="bug"):
    return [str(verdict.verdict) for verdict in report.verdicts if verdict.theme == theme]


@pytest.mark.parametrize("difference", [ANSWER, SEVERITY, RUNNER_UP])
def test_words_and_any_other_signal_split_a_theme_at_the_floor(inbox, difference):
    two_groups(inbox, **difference)
    (change,) = changes(inbox.review(), "split")
    assert change.others in [("csv_export",), ("calendar_sync",)]
    assert check_desk(inbox.folder) == []


def test_words_alone_split_nothing(inbox):
    two_groups(inbox, times=5)
    assert "split" not in verdicts(inbox.review())


def test_answers_alone_split_nothing(inbox):
    two_groups(inbox, EXPORTS, times=5, **ANSWER)
    assert "split" not in verdicts(inbox.review())


def test_a_severity_that_the_rules_already_give_is_no_signal(inbox):
    two_groups(inbox, [f"{text}, so we are blocked" for text in CALENDARS], times=3, **SEVERITY)
    assert "split" not in verdicts(inbox.review())


def test_a_side_under_the_floor_splits_nothing(inbox):
    two_groups(inbox, CALENDARS[:3], **ANSWER)
    report = inbox.review()
    assert "split" not in verdicts(report)
    assert ("bug", "not enough evidence", 3, 4) in [
        (each.theme, each.verdict, each.have, each.need) for each in report.verdicts
    ]


def test_the_bare_word_link_does_not_say_which_answer_was_given(inbox):
    two_groups(inbox, times=2, answer="link")
    assert "split" not in verdicts(inbox.review())


def test_a_side_that_was_graded_rightly_keeps_its_grade_when_its_parent_is_raised(inbox):
    usual_month(inbox, without=["bug"])
    add(inbox, "bug", EXPORTS * 3, **SEVERITY)
    add(inbox, "bug", CALENDARS * 2)
    inbox.edit("bug, broke*,", "export, bug, broke*,")
    (change,) = changes(inbox.review(), "split")
    assert [inbox.route(each).priority for each in ("bug", *change.others)] == ["high", "normal"]


def test_sides_that_no_reader_could_tell_apart_are_reported_and_left(inbox):
    two_groups(inbox, EXPORTS, times=2, **ANSWER, **SEVERITY)
    report = inbox.review()
    assert "split" in verdicts(report)
    assert changes(report, "split") == []


def test_the_new_theme_keeps_its_parents_rules_and_takes_its_examples(inbox):
    texts = USUAL | {"bug": EXPORTS + CALENDARS}
    rows = [{"body": f"{t} {n}", "topic": k} for k in texts for t in texts[k] for n in range(8)]
    (inbox.folder / "examples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    two_groups(inbox, times=2, **ANSWER)
    ((child,),) = (change.others for change in changes(inbox.review(), "split"))
    assert (inbox.route(child).queue, inbox.route(child).priority) == ("bug", "normal")
    assert inbox.route(child, "It wiped our boards").priority_rule == "lost_data"
    desk = load_desk(inbox.folder)
    read = [desk.route(t).reading["topic"] for t in ("csv export hangs", "calendar sync hangs")]
    assert read == ([child, "bug"] if child == "csv_export" else ["bug", child])
    assert changes(inbox.review(), "split") == []


def test_nothing_is_split_while_intake_is_broken(inbox):
    two_groups(inbox, **ANSWER)
    inbox.lines = [line | {"received": "2026-09-08T12:00:00Z"} for line in inbox.lines]
    report = inbox.review()
    assert changes(report, "split") == []
    assert "intake worked on only 1 of the 22" in reasons(report, "bug")


def test_signals_for_both_a_split_and_a_merge_are_not_enough_evidence(inbox):
    usual_month(inbox, without=["bug", "docs"])
    for theme, other in (("bug", "docs"), ("docs", "bug")):
        add(inbox, theme, EXPORTS * 3, answer="KB-101", line={"runner_up": other})
        add(inbox, theme, CALENDARS * 3, answer="KB-102", line={"runner_up": other})
    report = inbox.review()
    assert changes(report, "split") == changes(report, "merge") == []
    assert "not enough evidence" in verdicts(report)
    assert "both merging" in reasons(report, "docs")


@pytest.mark.parametrize("queue", [None, "docs"])
def test_a_side_that_people_scattered_waits_for_a_name_and_a_queue(inbox, queue):
    usual_month(inbox, without=["bug"])
    add(inbox, "bug", CALENDARS * 3, answer="KB-101")
    for sent_to in ("docs", "feature"):
        add(inbox, "bug", EXPORTS, sent_to=sent_to, **ANSWER, **SEVERITY)
    (change,) = waiting(inbox.review())
    assert (change.kind, "where it goes" in change.why) == ("split", True)
    inbox.accept(change, name="Exports", queue=queue)
    assert change.others[0] not in inbox.text
    routed = inbox.route("Exports")
    assert (routed.queue, routed.priority) == (queue or "bug", "high")
    assert inbox.route("Exports", "It wiped our boards").priority_rule == "lost_data"
    assert check_desk(inbox.folder) == []
