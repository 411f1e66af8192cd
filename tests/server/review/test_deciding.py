import json
import shutil
from datetime import timedelta

import pytest

from firstread.server.accounts.models import AuditEntry
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.models import FolderState
from firstread.server.privacy.erasure import erase
from firstread.server.privacy.retention import delete_expired
from firstread.server.review.services import logged_changes, paused_by
from firstread.server.review.tasks import review_when_due
from firstread.server.tickets.actions import force
from firstread.server.tickets.models import StoredTicket
from tests.server.review.conftest import DUE, ROUTINE, TROUBLE

TIPS = [
    f"{opening} gratuity pooling between waiters, {closing}"
    for opening in ("How do we set up", "We need help with", "Please explain")
    for closing in ("for tronc reports", "as the tronc master asked", "with a tronc scheme")
]


@pytest.fixture
def lead(signed_in):
    return signed_in("lead", "kim")


@pytest.fixture
def lowering(desk, fill):
    fill("payment_decline", ROUTINE)
    review_when_due(DUE)
    (change,) = logged_changes()
    return change


def act(client, action, change=None):
    form = {"action": action, "change": change.id if change else ""}
    return client.post("/review/change", form, follow=True).text


def grade(submit):
    live.refresh()
    return submit(issue_category="payment_decline").ticket.priority


def test_a_lowering_waits_until_a_lead_accepts_and_can_be_reverted(
    lowering, lead, submit, desk, payments_rules
):
    assert (lowering.status, grade(submit)) == ("waiting", "P2")
    assert "1 change waits" in lead.get("/").text
    assert "is applied" in act(lead, "accept", lowering)
    assert grade(submit) == "P3"
    assert "not waiting" in act(lead, "accept", lowering)
    act(lead, "revert", lowering)
    assert (grade(submit), (desk / "desk.yaml").read_text()) == ("P2", payments_rules)
    entries = AuditEntry.objects.filter(actor="kim", detail__change=lowering.id).order_by("pk")
    assert [each.action for each in entries] == ["review change applied", "review change reverted"]


def test_a_declined_change_leaves_the_desk_alone(lowering, lead, desk, payments_rules):
    assert "Declined" in act(lead, "decline", lowering)
    assert (desk / "desk.yaml").read_text() == payments_rules
    assert "waits for a lead. <a" not in lead.get("/").text


def test_a_change_is_vetted_again_when_it_is_accepted(lowering, lead, desk, payments_rules):
    rule = "  - id: needs_more_than_the_desk\n"
    (desk / "desk.yaml").write_text(
        edit := payments_rules.replace(rule, rule + "    locked: true\n")
    )
    assert "is locked" in act(lead, "accept", lowering)
    assert (desk / "desk.yaml").read_text() == edit


def test_an_auditor_sees_the_changes_and_no_buttons(lowering, signed_in):
    page = signed_in("auditor").get("/review").text
    assert lowering.id in page
    assert 'name="action"' not in page


def test_a_lead_pauses_and_resumes(lead):
    assert "Paused by kim" in act(lead, "pause")
    act(lead, "resume")
    assert paused_by() is None


def test_a_damaged_log_is_named_on_its_page_and_breaks_no_other(lowering, lead, desk):
    live.refresh()
    (desk / "reviews" / "changes.jsonl").write_text("{oops\n")
    live.refresh()
    assert "changes.jsonl:1" in lead.get("/review").text
    assert lead.get("/").status_code == 200


def test_a_lowering_that_later_tickets_contradict_is_not_accepted(lowering, lead, fill, submit):
    fill("payment_decline", TROUBLE, tickets=10, start=DUE)
    assert "the judge dissents: 0 of the 10 later tickets" in act(lead, "accept", lowering)
    assert grade(submit) == "P2"


def test_only_the_reviewed_period_is_replayed_for_new_harm(desk, fill, lead):
    fill("unclear", ROUTINE, bodies=TIPS)
    review_when_due(DUE)
    (change,) = logged_changes()
    fill("unclear", ROUTINE, bodies=TIPS, start=DUE)
    assert "is applied" in act(lead, "accept", change)
    assert logged_changes()[0].replay["tickets"] == len(TIPS)


def test_a_lead_reads_samples_and_names_a_new_theme(desk, fill, lead, submit):
    fill("unclear", ROUTINE, bodies=TIPS)
    review_when_due(DUE)
    (change,) = logged_changes()
    page = lead.get("/review").text
    assert sum(text in page for text in TIPS) == 5
    assert f'name="name" value="{change.theme}"' in page
    form = {"action": "accept", "change": change.id, "queue": "queue:BILLING"}
    page = lead.post("/review/change", form | {"name": "Connectivity"}).text
    assert "choose another" in page
    assert 'value="Connectivity"' in page and 'value="queue:BILLING" selected' in page
    page = lead.post("/review/change", form | {"name": "Tips <i>"}, follow=True).text
    assert "Create Tips &lt;i&gt; from 9 tickets, and send it to BILLING" in page
    assert (publishing.latest().author, publishing.latest().source) == ("kim", "review")
    live.refresh()
    assert submit(issue_category="Tips <i>").ticket.queue == "BILLING"
    shown = next(n for n, text in enumerate(TIPS) if text in page)
    erase(f"c{shown + 1}@example.invalid", "kim")
    assert TIPS[shown] not in lead.get("/review").text


def kept_examples(desk):
    live.refresh()
    paths = [*desk.glob("examples-review-*"), *desk.glob("reviews/examples/*")]
    return {json.loads(line)["id"] for path in paths for line in path.read_text().splitlines()}


@pytest.mark.parametrize(("queue", "status"), [("BILLING", "applied"), ("FIELD_SWAP", "waiting")])
def test_a_new_themes_examples_go_with_erasure_and_retention(
    desk, fill, monkeypatch, queue, status
):
    (desk / "examples.csv").write_text("text,label\nIt is offline,connectivity\n")
    for number in fill("unclear", ROUTINE, bodies=TIPS):
        force(number, None, "sam", queue, "it is about tips")
    review_when_due(DUE)
    (change,) = logged_changes()
    assert (change.kind, change.status, change.replay["queues"]) == ("create", status, len(TIPS))
    before = kept_examples(desk)
    erase("c1@example.invalid", "kim")
    assert before - kept_examples(desk) == {"F-1"}
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    delete_expired(StoredTicket.objects.last().confirmed_at + timedelta(days=400))
    assert kept_examples(desk) == set()
    live.refresh()
    assert live.problem is None


@pytest.mark.postgres_only
def test_a_machine_without_the_desks_folder_reviews_accepts_and_reverts(desk, fill, lead, submit):
    fill("payment_decline", ROUTINE)
    shutil.rmtree(desk)
    # As another machine would be, which has never seen the folder.
    FolderState.objects.all().delete()
    live.refresh()
    review_when_due(DUE)
    (change,) = logged_changes()
    assert "is applied" in act(lead, "accept", change)
    assert grade(submit) == "P3"
    assert "is reverted" in act(lead, "revert", change)
    assert (grade(submit), desk.exists()) == ("P2", False)
    assert [each.source for each in publishing.history()[:2]] == ["revert", "review"]
