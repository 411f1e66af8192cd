from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.server.accounts.models import AuditEntry
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.models import DeskVersion
from firstread.server.review import tasks
from firstread.server.review.models import RequestedRun, ReviewRun
from firstread.server.review.services import (
    logged_changes,
    request_review,
    reviewed_desk,
    set_paused,
)
from firstread.server.review.tasks import review_when_due
from tests.server.review.conftest import DUE, ROUTINE, SEPTEMBER, TROUBLE

MIDMONTH = SEPTEMBER + timedelta(days=22)
POLL = {"HX-Request": "true"}


@pytest.fixture
def lead(signed_in):
    return signed_in("lead", "kim")


def run_now(at=MIDMONTH):
    request_review("kim", at)
    review_when_due(at)


def test_it_runs_in_the_job_and_copies_a_built_in_desk_only_to_change_it(lead, fill, submit):
    run_now(timezone.now())
    assert reviewed_desk().is_built_in
    fill("billing_or_account", TROUBLE, start=timezone.now() - timedelta(days=25))
    for _ in range(2):
        page = lead.post("/review/change", {"action": "run"}, follow=True)
    assert "A review is running" in page.text
    assert (RequestedRun.objects.count(), logged_changes()) == (2, [])
    assert lead.get("/review", headers=POLL).status_code == 204
    review_when_due()
    assert lead.get("/review", headers=POLL)["HX-Refresh"] == "true"
    page = lead.get("/review").text
    assert "Run by kim" in page
    assert "The judge concurs. 20 of the 20 tickets" in page
    assert "Added the priority rule" in page
    assert (reviewed_desk().is_built_in, publishing.latest().source) == (False, "review")
    assert AuditEntry.objects.filter(actor="kim", action="review requested").count() == 2
    live.refresh()
    assert submit(issue_category="billing_or_account").ticket.priority == "P2"


def test_it_neither_spends_nor_doubles_the_months_review(desk, fill):
    fill("billing_or_account", TROUBLE)
    fill("payment_decline", ROUTINE)
    run_now()
    assert not ReviewRun.objects.exists()
    fill("integration", TROUBLE, tickets=6, start=MIDMONTH)
    review_when_due(DUE)
    assert ReviewRun.objects.get().record["tickets"] == 46
    assert sorted((change.theme, change.status) for change in logged_changes()) == [
        ("billing_or_account", "applied"),
        ("integration", "applied"),
        ("payment_decline", "waiting"),
    ]


def test_it_runs_during_a_pause(desk, fill):
    fill("billing_or_account", TROUBLE)
    set_paused("kim", paused=True)
    run_now()
    assert (RequestedRun.objects.get().turns, len(logged_changes())) == (1, 1)


def test_a_failure_is_shown_and_not_repeated(desk, lead, monkeypatch):
    def fail(*_, **__):
        raise OSError("the disk is full")

    DeskVersion.objects.update(first_served=timezone.now())
    monkeypatch.setattr(tasks, "review_served", fail)
    run_now()
    review_when_due(MIDMONTH + timedelta(hours=1))
    assert RequestedRun.objects.get().turns == 1
    assert "the disk is full" in lead.get("/review").text


def test_a_lead_who_publishes_meanwhile_is_not_overwritten(desk, fill, monkeypatch):
    from firstread.review import monthly

    fill("billing_or_account", TROUBLE)
    real = monthly.run_review

    def overtaken(*arguments, **options):
        monkeypatch.setattr(monthly, "run_review", real)
        base = publishing.latest()
        edited = base.text.replace("repeat_window_days: 30", "repeat_window_days: 31")
        publishing.publish({"desk.yaml": edited.encode()}, base=base.number, by="kim")
        return real(*arguments, **options)

    monkeypatch.setattr(monthly, "run_review", overtaken)
    run_now()
    assert logged_changes() == []
    review_when_due(MIDMONTH)
    assert [change.status for change in logged_changes()] == ["applied"]
    assert reviewed_desk().spec.repeat_window_days == 31
