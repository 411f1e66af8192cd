"""The judge, given a proposal of each kind that is right, wrong, or overtaken by later tickets."""

import pytest

from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.review.drafts import Draft, revise
from firstread.review.periods import Month
from firstread.review.ruling import rule_on
from firstread.review.sentences import explanation
from tests.review.desks import HARD, NOW, PLAIN, TRIVIAL
from tests.review.themes.tickets import CALENDARS, EXPORTS, USUAL, VOUCHERS, add, usual_month


def under_graded(bench, month, is_so):
    bench.add("docs", [HARD if is_so else TRIVIAL] * 8, month)


def over_graded(bench, month, is_so):
    bench.add("billing", [TRIVIAL if is_so else PLAIN] * 8, month)


def both_ways(bench, month, is_so):
    bench.add("billing", [HARD if is_so else PLAIN] * 6, month, body="A chargeback.")
    bench.add("billing", [TRIVIAL if is_so else PLAIN] * 4, month)


def empty(bench, month, is_so):
    for each in ("2026-08", month) if month == "2026-09" else (month,):
        usual_month(bench, each, without=["docs"])
    if not is_so:
        bench.add("docs", [None], month)


def twins(bench, month, is_so):
    usual_month(bench, month, without=["feature", "docs"])
    for theme, other in (("feature", "docs"), ("docs", "feature")):
        answer, line = ("KB-1", other) if is_so else (f"KB-{theme}", "bug")
        add(bench, theme, USUAL[theme] * 5, month, {"runner_up": line}, answer=answer)


def two_groups(bench, month, is_so):
    usual_month(bench, month, without=["bug"])
    add(bench, "bug", EXPORTS * 2, month, answer="KB-101")
    add(bench, "bug", CALENDARS * 2, month, answer="KB-102" if is_so else "KB-101")


def new_topic(bench, month, is_so):
    usual_month(bench, month)
    add(bench, "unclear" if is_so else "billing", VOUCHERS, month, sent_to="billing")


FAULTS = {
    "raise": under_graded,
    "lower": over_graded,
    "condition": both_ways,
    "retire": empty,
    "merge": twins,
    "split": two_groups,
    "create": new_topic,
}


def judged(bench, change):
    old = Draft(read_desk(bench.folder))
    months = [Month(old.spec, period) for period in bench.periods(old.folder, change)]
    return rule_on(old.rulebook, revise(old, change.edits).draft.rulebook, change, months, NOW)


@pytest.mark.parametrize("kind", FAULTS)
def test_the_judge_concurs_only_while_the_tickets_bear_a_proposal_out(inbox, kind):
    plant = FAULTS[kind]
    plant(inbox, "2026-09", True)
    change = next(each for each in inbox.review(dry_run=True).changes if each.kind == kind)
    assert change.judge["outcome"] == "concur"
    said = " ".join([*change.described, *(text for _, text in explanation(change))])
    assert not {"{", "[", ">"} & set(said), said
    september = list(inbox.lines)

    plant(inbox, "2026-10", True)
    assert judged(inbox, change).objection is None

    inbox.lines = september
    plant(inbox, "2026-10", False)
    report = inbox.review(dry_run=True)
    stale = next(each for each in report.proposals if each.summary == change.summary)
    assert (stale.status, stale.judge["outcome"]) == ("held", "dissent")
    assert "later" in stale.why

    # The proposal keeps all its own figures, and only the tickets differ.
    inbox.lines = []
    plant(inbox, "2026-09", False)
    wrong = judged(inbox, change)
    assert (wrong.verdict["outcome"], bool(wrong.objection)) == ("dissent", True)


def test_the_judge_counts_the_tickets_that_the_edits_move(inbox):
    under_graded(inbox, "2026-09", True)
    inbox.add("billing", [HARD] * 4 + [PLAIN] * 4)
    first, second = (c for c in inbox.review(dry_run=True).changes if c.kind == "raise")
    assert {change.judge["detail"].partition(" tickets")[0] for change in (first, second)} == {
        "8 of the 8",
        "4 of the 8",
    }
    swapped = judged(inbox, first.model_copy(update={"edits": second.edits}))
    assert "There are no tickets" in swapped.objection


def test_a_few_later_tickets_overrule_nothing(inbox):
    under_graded(inbox, "2026-09", True)
    inbox.add("docs", [TRIVIAL] * 4, "2026-10")
    assert [change.kind for change in inbox.review().changes] == ["raise"]


@pytest.mark.parametrize("month", ["2026-09", "2026-10"])
def test_a_proposal_that_went_stale_while_it_waited_is_not_accepted(inbox, month):
    over_graded(inbox, "2026-09", True)
    (change,) = inbox.review(lead_decides=True).proposals
    before = inbox.text
    # Either its own tickets' outcomes were corrected, or the next month's differ.
    inbox.lines = [line for line in inbox.lines if not line["received"].startswith(month)]
    over_graded(inbox, month, False)
    with pytest.raises(InputError, match="the judge dissents: 0 of the 8"):
        inbox.accept(change)
    assert inbox.text == before
