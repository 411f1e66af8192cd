import json
from datetime import UTC, date, datetime, timedelta

import pytest

from firstread.review.ledger import read_ledger
from firstread.review.periods import Window
from firstread.server.desks.live import live
from firstread.server.review.ledger import period_of
from firstread.server.review.models import ReviewRun
from firstread.server.review.tasks import review_when_due
from firstread.server.sync.models import IntakeDay
from firstread.server.sync.poller import poll_due
from firstread.server.sync.registry import registry
from firstread.server.tickets.actions import correct, force
from tests.server.review.conftest import DUE, SEPTEMBER, TROUBLE
from tests.server.sync import fakes


def september():
    spec = live.current.spec
    return period_of(spec, Window.of_month("2026-09", spec.zone))


def test_a_ticket_has_its_first_grade_and_its_own_words(fill, submit):
    fill("connectivity", TROUBLE, bodies=["It is offline."])
    reply = {"from": "c1@example.invalid", "in_reply_to": "F-1", "taking_payments": False}
    assert (
        submit(received="2026-09-02", plan=None, customer_id=None, **reply).ticket.priority == "P1"
    )
    (ticket,) = september().tickets
    assert (ticket.decision.priority, ticket.text) == ("P3", "It is offline.")
    assert ticket.outcome.exchanges == 7


def test_a_misread_ticket_counts_for_the_theme_that_a_person_named(fill):
    (number,) = fill("connectivity", tickets=1)
    correct(number, None, "sam", {"issue_category": "payment_decline"})
    correct(number, None, "sam", {"taking_payments": False})
    (ticket,) = september().tickets
    assert (ticket.theme, ticket.decision.priority) == ("payment_decline", "P2")


def test_a_refusal_keeps_where_it_was_sent_unless_it_alone_keeps_a_theme_alive(fill):
    forced, filed, alone, _ = fill("unclear", tickets=4)
    fill("connectivity", tickets=1, start=SEPTEMBER.replace(day=20))
    force(forced, None, "sam", "BILLING", "they rang")
    correct(filed, None, "sam", {"issue_category": "connectivity"})
    correct(alone, None, "sam", {"issue_category": "integration"})
    assert [(each.theme, each.sent_to) for each in september().tickets[:4]] == [
        ("unclear", "BILLING"),
        ("unclear", "TIER1_REMOTE"),
        ("integration", "CERT_INTEGRATION"),
        ("unclear", None),
    ]


def test_a_ticket_closed_with_nothing_filled_in_has_no_vote(fill):
    fill("connectivity", {"resolved": True}, tickets=1)
    assert september().tickets[0].outcome is None


def test_polls_are_logged_and_one_good_one_makes_a_good_day(monkeypatch):
    mailbox, logged = fakes.Mailbox(), []
    configured = {"mail": fakes.Configured("mail", fakes.MAILBOX, mailbox)}
    monkeypatch.setattr(registry, "all", lambda: configured)
    for failure in (fakes.OUTAGE, None, fakes.OUTAGE):
        mailbox.before["fetch"] = [failure]
        poll_due(at_once=True)
        logged.append(IntakeDay.objects.get().worked)
    assert logged == [False, True, True]


def test_a_day_needs_every_polled_source_or_else_a_message(fill):
    polls = [("mail", 1, False), ("help", 1, True), ("mail", 7, True)]
    for source, day, worked in polls:
        IntakeDay.objects.create(source=source, day=date(2026, 9, day), worked=worked)
    assert september().intake_days == set()
    fill("connectivity", tickets=2)
    assert september().intake_days == {date(2026, 9, 2), date(2026, 9, 7)}


def test_days_past_the_retention_period_do_not_count(submit, monkeypatch):
    now, spec = datetime.now(UTC), live.current.spec
    for age in (2, 20):
        submit(received=(now - timedelta(days=age)).isoformat())
    window = Window("any", now - timedelta(days=30), now)
    assert len(period_of(spec, window).intake_days) == 2
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "10")
    assert len(period_of(spec, window).intake_days) == 1


@pytest.mark.parametrize("worked", [True, False])
def test_an_empty_theme_is_retired_only_if_the_mailbox_worked(desk, fill, worked):
    fill("connectivity", tickets=3)
    fill("connectivity", tickets=3, start=SEPTEMBER.replace(month=8))
    days = (date(2026, 7, 30) + timedelta(days=n) for n in range(63))
    IntakeDay.objects.bulk_create(IntakeDay(source="mail", day=d, worked=worked) for d in days)
    review_when_due(DUE)
    retired = [change["theme"] for change in ReviewRun.objects.get().record["changes"]]
    assert ("integration" in retired) == worked


def test_the_command_reads_the_store_and_leaves_the_schedule_alone(desk, fill, cli):
    fill("billing_or_account", TROUBLE)
    report = json.loads(cli("review", "--month", "2026-09", "--format", "json").stdout)
    assert (report["tickets"], [change["kind"] for change in report["changes"]]) == (20, ["raise"])
    assert not ReviewRun.objects.exists()


def test_an_export_is_the_same_ledger_as_the_store(fill, cli, tmp_path):
    misread, twice, _ = fill("connectivity", TROUBLE, tickets=3)
    filed, alone, forced = fill("unclear", {"resolved": True}, tickets=3)
    correct(misread, None, "sam", {"issue_category": "payment_decline"})
    correct(twice, None, "sam", {"issue_category": "billing_or_account"})
    correct(twice, None, "sam", {"taking_payments": False})
    correct(filed, None, "sam", {"issue_category": "connectivity"})
    correct(alone, None, "sam", {"issue_category": "integration"})
    force(forced, None, "sam", "BILLING", "they rang")
    (ledger := tmp_path / "export.jsonl").write_text(cli("export").stdout, "utf-8")
    periods, problems = read_ledger(ledger, live.current.spec, "2026-09")
    exported = {each.id: each for each in periods[0].tickets}
    assert (exported, problems.bad_lines) == ({each.id: each for each in september().tickets}, [])
    assert (exported["F-2"].theme, exported["F-2"].decision.priority) == (
        "billing_or_account",
        "P3",
    )
