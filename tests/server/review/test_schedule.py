import json
import threading
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection

from firstread.review import monthly
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.live import live
from firstread.server.desks.models import DeskVersion
from firstread.server.review.models import ReviewRun
from firstread.server.review.schedule import last_due, next_due
from firstread.server.review.services import paused_by, set_paused
from firstread.server.review.tasks import review_when_due
from firstread.server.tickets.models import StoredTicket
from firstread.util.progress import Progress
from tests.server.review.conftest import DUE, SEPTEMBER, TROUBLE


@pytest.mark.parametrize("zone", ["Europe/London", "Pacific/Auckland", "America/Havana"])
def test_each_month_is_due_as_its_last_weekday_begins(zone):
    zone = ZoneInfo(zone)
    due = last_due(datetime(2026, 1, 15, tzinfo=UTC), zone)
    for _ in range(60):
        before, due = due, next_due(due, zone)
        assert (due.month - before.month) % 12 == 1
        assert (due.weekday() < 5, due.hour) == (True, 0)
        assert (due + timedelta(days=3 if due.weekday() == 4 else 1)).month != due.month
        assert last_due(due.astimezone(UTC) - timedelta(seconds=1), zone) == before


def test_an_under_graded_theme_is_raised_once_and_the_service_follows(desk, fill, submit):
    past = fill("billing_or_account", TROUBLE)
    review_when_due(DUE - timedelta(days=1))
    assert not ReviewRun.objects.exists()
    for later in range(3):
        review_when_due(DUE + timedelta(hours=later))
    live.refresh()
    run = ReviewRun.objects.get()
    assert (run.month, run.turns, run.completed_at) == ("2026-09", 1, DUE)
    assert submit(issue_category="billing_or_account").ticket.priority == "P2"
    assert {each.priority for each in StoredTicket.objects.filter(pk__in=past)} == {"P3"}
    assert AuditEntry.objects.filter(action="review change applied").count() == 1
    assert "quillfeather" not in json.dumps(run.record).lower()


def test_two_that_start_together_review_once(desk, monkeypatch):
    inside, done, calls = threading.Event(), threading.Event(), []
    real = monthly.run_review

    def slow(*arguments, **options):
        calls.append(inside.set())
        assert done.wait(60)
        return real(*arguments, **options)

    def first():
        review_when_due(DUE)
        connection.close()

    monkeypatch.setattr(monthly, "run_review", slow)
    (thread := threading.Thread(target=first)).start()
    assert inside.wait(60)
    # Late enough that only the lock, and not the wait before a retry, holds it back.
    review_when_due(DUE + timedelta(hours=1))
    done.set()
    thread.join()
    assert (len(calls), ReviewRun.objects.get().completed_at) == (1, DUE)


def test_after_downtime_one_window_begins_where_the_last_ended(desk, fill):
    review_when_due(DUE)
    fill("connectivity", tickets=6, start=DUE + timedelta(hours=1))
    review_when_due(datetime(2027, 1, 12, tzinfo=UTC))
    first, second = ReviewRun.objects.order_by("month")
    assert (second.month, second.start, second.record["tickets"]) == ("2026-12", first.end, 6)
    assert second.end.astimezone(live.current.spec.zone).date() == date(2026, 12, 31)


def test_it_cannot_clear_its_pause_and_catches_up_afterwards(desk):
    set_paused("kim", paused=True)
    review_when_due(DUE)
    assert (ReviewRun.objects.count(), paused_by()) == (0, "kim")
    set_paused("kim", paused=False)
    review_when_due(DUE + timedelta(days=5))
    assert ReviewRun.objects.get().month == "2026-09"


def test_out_of_time_it_applies_what_it_has_and_resumes_in_one_record(desk, fill, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_REVIEW_MINUTES", "0")
    fill("connectivity", TROUBLE)
    themes, was = list(live.current.spec.themes), (desk / "desk.yaml").read_text()
    for _ in range(themes.index("connectivity") + 1):
        review_when_due(DUE)
    run = ReviewRun.objects.get()
    assert (run.completed_at, run.resume_at) == (None, themes[themes.index("connectivity") + 1])
    assert (desk / "desk.yaml").read_text() != was
    monkeypatch.delenv("FIRSTREAD_REVIEW_MINUTES")
    review_when_due(DUE)
    run = ReviewRun.objects.get()
    assert run.completed_at
    assert len(run.record["changes"]) == 1
    assert {verdict["theme"] for verdict in run.record["verdicts"]} >= set(themes)
    assert sum(run.record["totals"].values()) == len(run.record["verdicts"])


def test_a_desk_that_fails_its_check_does_not_spend_the_month(desk, signed_in, payments_rules):
    (desk / "desk.yaml").write_text(payments_rules.replace("P2: 8", "P2: 9"))
    live.refresh()
    review_when_due(DUE)
    assert "could not run" in signed_in("lead").get("/review").text
    (desk / "desk.yaml").write_text(payments_rules)
    live.refresh()
    review_when_due(DUE + timedelta(minutes=1))
    assert not ReviewRun.objects.get().completed_at
    review_when_due(DUE + timedelta(minutes=16))
    assert ReviewRun.objects.get().completed_at


def test_a_built_in_desk_is_only_proposed_to(fill, signed_in):
    live.open("payments", "given", Progress())
    DeskVersion.objects.update(first_served=SEPTEMBER)
    fill("billing_or_account", TROUBLE)
    review_when_due(DUE)
    assert ReviewRun.objects.get().record["changes"] == []
    assert not (live.current.folder.path / "reviews").exists()
    assert "Left alone" in signed_in("auditor").get("/review").text
