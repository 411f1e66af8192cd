import json
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from firstread.api import check_desk
from firstread.desk.editor import Put
from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.review import folder
from firstread.review.apply import decline, revert
from firstread.review.folder import ChangeLog
from firstread.review.ledger import read_ledger
from firstread.review.monthly import run_review
from firstread.review.themes.analysis import ThemeAnalysis
from firstread.review.verdicts import Assessment, Proposal
from tests.review.desks import HARD, NOW, PLAIN, REFUND

ANN = {"by": "ann", "now": NOW}


def held(report):
    assert not report.changes
    (proposal,) = report.proposals
    assert proposal.status == "held"
    return proposal.why


def test_a_change_is_backed_up_and_logged_with_its_previous_value(inbox):
    inbox.edit("{topic: docs}\n    priority: low", "{topic: docs}\n    priority: low  # a guess")
    before = inbox.text
    inbox.add("docs", [HARD] * 5)
    report = inbox.review()
    assert inbox.text == before.replace("low  # a guess", "high  # a guess")
    assert (inbox.folder / report.backup).read_text("utf-8") == before
    (logged,) = ChangeLog(inbox.folder).changes()
    assert [(each.previous, each.value) for each in logged.previous] == [("low", "high")]
    assert logged.evidence["under"] == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_stays_one(inbox, encoding):
    inbox.add("docs", [HARD] * 5)
    expected = inbox.text.replace("docs}\n    priority: low", "docs}\n    priority: high")
    inbox.file.write_bytes(before := inbox.text.replace("\n", "\r\n").encode(encoding))
    (change,) = inbox.review().changes
    assert inbox.file.read_bytes() == expected.replace("\n", "\r\n").encode(encoding)
    revert(inbox.folder, change.id, **ANN)
    assert inbox.file.read_bytes() == before


def test_a_dry_run_writes_nothing_and_shows_the_same(payments):
    payments.add("integration", [HARD] * 5)
    payments.lines.append("not JSON")
    before = payments.files()
    tried = payments.review(dry_run=True).changes
    assert payments.files() == before
    assert [(c.id, c.edits) for c in tried] == [(c.id, c.edits) for c in payments.review().changes]


@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
def test_changes_are_reverted_in_any_order(payments, order):
    before, themes = payments.text, ["connectivity", "integration", "consumable_supply"]
    for theme in themes:
        payments.add(theme, [HARD] * 5)
    changes = {change.theme: change.id for change in payments.review().changes}
    for number in order:
        revert(payments.folder, changes.pop(themes[number]), **ANN)
        assert {t for t in themes if payments.route(t).priority == "P2"} == changes.keys()
    assert payments.text == before
    assert len(list(payments.folder.glob("reviews/backups/*/desk.yaml"))) == 6


def test_a_revert_keeps_a_persons_edits_and_is_not_overruled(payments):
    payments.add("integration", [HARD] * 5)
    (change,) = payments.review().changes
    payments.edit("repeat_window_days: 30", "repeat_window_days: 31")
    revert(payments.folder, change.id, **ANN)
    assert "days: 31" in payments.text
    assert "is reverted" in held(payments.review())
    with pytest.raises(InputError, match="is reverted, not applied"):
        revert(payments.folder, change.id, **ANN)
    payments.add("integration", [HARD] * 5, "2026-10")
    assert payments.review("2026-10").changes[0].edits[0].value["id"].endswith("_integration_2")


def test_a_change_that_a_later_one_built_on_is_not_reverted(inbox):
    inbox.add("docs", [HARD] * 5)
    inbox.review()
    inbox.add("docs", [REFUND] * 5, "2026-10")
    inbox.review("2026-10")
    with pytest.raises(InputError, match=r"first revert .* 2026-10-c1"):
        revert(inbox.folder, "2026-09-c1", **ANN)


def test_a_changed_rule_loses_its_date_until_the_change_is_reverted(inbox):
    inbox.edit("id: docs_default\n", "id: docs_default\n    confirmed: 2026-03-02\n")
    inbox.add("docs", [HARD] * 5)
    (change,) = inbox.review().changes
    assert "confirmed" not in inbox.text
    inbox.edit("name: inbox", "name: post")
    revert(inbox.folder, change.id, **ANN)
    assert "id: docs_default\n    confirmed: 2026-03-02\n" in inbox.text


def test_a_locked_rule_is_left_alone(payments):
    payments.add("connectivity", [PLAIN] * 8, taking_payments=False)
    assert held(payments.review()) == "rule trade_has_stopped is locked"


def test_a_watched_theme_is_left_alone(payments):
    payments.edit("watched:\n", "watched:\n  integration: {flag: maybe}\n")
    payments.add("integration", [HARD] * 5)
    assert held(payments.review()) == "integration is watched"


def test_a_block_that_a_person_edited_is_left_alone_for_one_review(inbox):
    inbox.review("2026-08")
    inbox.edit("id: docs_default", "id: docs_default  # on purpose")
    inbox.add("docs", [HARD] * 5)
    for _ in range(2):
        assert "a person edited priority rule docs_default" in held(inbox.review())
    inbox.add("docs", [HARD] * 5, "2026-10")
    assert inbox.review("2026-10").changes


def test_a_case_that_is_not_revisable_blocks_a_change(inbox):
    inbox.edit("    revisable: true\n", "")
    inbox.add("feature", [HARD] * 5)
    assert "case 'a wish is low'" in held(inbox.review())


def proposing(monkeypatch, theme, edits, **fields):
    proposal = Proposal(kind="retire", theme=theme, summary="", plan=lambda _: edits, **fields)
    monkeypatch.setattr(ThemeAnalysis, "unclassified", lambda _: Assessment([], [proposal]))


def test_a_change_needs_the_judges_concur(inbox, monkeypatch):
    inbox.add("docs", [None] * 2)
    inbox.add("bug", [None])
    proposing(monkeypatch, "docs", [Put(("description",), "new")])
    assert "dissents: 2 of the 3 tickets were about docs" in held(inbox.review())


def test_a_replay_stops_a_change_that_moves_other_themes(inbox, monkeypatch):
    inbox.add("docs", [None])
    proposing(monkeypatch, "bug", [Put(("priority_rules", "docs_default", "priority"), "high")])
    assert "other themes' tickets" in held(inbox.review())


def test_a_changes_examples_come_and_go_with_it(inbox, monkeypatch):
    inbox.add("docs", [None])
    rows = [{"id": "T-1", "text": "words", "topic": "docs"}]
    proposing(monkeypatch, "bug", [Put(("description",), "new")], examples=rows)
    (change,) = inbox.review().changes
    assert [json.loads(p.read_text()) for p in inbox.folder.glob("examples*")] == rows
    revert(inbox.folder, change.id, **ANN)
    assert not list(inbox.folder.glob("examples*"))


def test_a_lowering_waits_for_a_lead_and_a_raise_does_not(payments):
    payments.add("hardware_fault", [PLAIN] * 6)
    payments.add("payment_decline", [PLAIN] * 6)
    payments.add("integration", [HARD] * 5)
    report = payments.review(lead_decides=True)
    assert [change.theme for change in report.changes] == ["integration"]
    assert payments.route("hardware_fault").priority == "P2"
    first, second = report.proposals
    assert payments.accept(first).by == "ann"
    decline(payments.folder, second.id, **ANN)
    assert [payments.route(c.theme).priority for c in (first, second)] == ["P3", "P2"]
    assert check_desk(payments.folder) == []


def test_a_waiting_change_is_not_applied_over_a_later_edit(inbox):
    inbox.add("billing", [PLAIN | {"exchanges": 1, "answer": None}] * 6)
    (waiting,) = inbox.review(lead_decides=True).proposals
    inbox.edit("billing}\n    priority: normal", "billing}\n    priority: high")
    with pytest.raises(InputError, match="has been changed since"):
        inbox.accept(waiting)


def test_a_review_that_runs_out_of_time_applies_what_it_has_and_resumes(inbox):
    inbox.add("bug", [HARD] * 5)
    inbox.add("docs", [HARD] * 5)
    first = inbox.review(out_of_time=lambda: True)
    assert ([change.theme for change in first.changes], first.resume_at) == (["bug"], "feature")
    rest = inbox.review(resume_at=first.resume_at)
    assert ([change.id for change in rest.changes], rest.resume_at) == (["2026-09-c2"], None)


def test_two_reviews_that_start_together_change_the_desk_once(inbox):
    inbox.add("docs", [HARD] * 5)
    periods, _ = read_ledger(inbox.write(), read_desk(inbox.folder).spec)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: run_review(inbox.folder, periods, now=NOW), range(2)))
    assert sorted(len(report.changes) for report in reports) == [0, 1]


def test_a_change_that_a_crash_interrupted_is_logged_by_the_next_run(inbox, monkeypatch):
    inbox.add("docs", [HARD] * 5)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(folder.ChangeLog, "add", lambda *_: 1 / 0)
        inbox.review()
    assert not inbox.review().changes
    revert(inbox.folder, "2026-09-c1", **ANN)
    assert inbox.route("docs").priority == "low"


def test_the_run_record_quotes_nobody(inbox):
    inbox.add("billing", [HARD] * 4, body="A chargeback.")
    inbox.add("billing", [PLAIN | {"exchanges": 1, "answer": None}] * 4)
    report = inbox.review()
    assert "chargeback" in report.changes[0].summary
    assert "chargeback" not in json.dumps(report.record())


def test_nothing_is_written_until_every_theme_is_assessed(inbox, monkeypatch):
    before = inbox.text
    inbox.add("docs", [HARD] * 5)
    monkeypatch.setattr(ThemeAnalysis, "unclassified", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        inbox.review()
    assert inbox.text == before
