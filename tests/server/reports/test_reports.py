import csv
import io
from datetime import date, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from firstread.failures.errors import Action, FailureReport, Tier
from firstread.failures.state import Ledger
from firstread.llm.usage import UsageLog
from firstread.reading import Call, Tokens
from firstread.server.reports import charts
from firstread.server.reports.forms import ReportForm
from firstread.server.reports.report import Period
from firstread.server.reports.views import REPORTS
from firstread.server.tickets import actions
from firstread.server.tickets.actions import record_response
from firstread.server.tickets.spam import mark_as_spam


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path / "home"))


@pytest.fixture
def table(signed_in):
    """A report's CSV, once its page is seen to have a chart."""

    def of(show, first="", last=""):
        client, query = signed_in("auditor"), {"show": show, "from": first, "to": last}
        assert 'role="img"' in client.get("/reports", query).text
        text = client.get("/reports.csv", query).content.decode("utf-8-sig")
        return list(csv.reader(io.StringIO(text)))

    return of


def test_every_report_of_an_empty_store_says_so(signed_in):
    client = signed_in()
    for name in REPORTS:
        assert "Nothing to report" in client.get("/reports", {"show": name}).text


def test_volume_is_by_the_desks_days_without_spam_or_the_past(submit, table):
    submit(received="2026-06-30T22:59:00Z")
    submit(received="2026-06-30T23:00:00Z")
    submit(received="2026-07-02T22:59:00Z", issue_category="unclear")
    submit(received="2026-07-02T23:00:00Z")
    submit(received="2026-07-01T12:00:00Z", lane="history")
    mark_as_spam(submit(received="2026-07-01T12:00:00Z").ticket_id, None, "ann")
    days = "2026-07-01", "2026-07-02"
    rows = [[days[0], "1", "1", "0"], [days[1], "1", "0", "1"]]
    assert table("themes", *days) == [["day", "all tickets", "connectivity", "unclear"], *rows]
    assert table("queues", *days)[0][2:] == ["TIER1_REMOTE", "NEEDS_HUMAN_TRIAGE"]
    assert table("priorities", *days) == [["day", "all tickets", "P3", "no priority"], *rows]


def test_a_clock_is_met_missed_or_still_running(submit, table):
    old = (timezone.now() - timedelta(days=3)).isoformat()
    on_time, late, _ = (submit(received=old).ticket for _ in range(3))
    record_response(on_time.pk, None, "ann", on_time.due_at)
    record_response(late.pk, None, "ann", late.due_at + timedelta(seconds=1))
    submit()
    submit(plan="managed")
    submit(received=old, lane="history")
    assert table("clocks")[1:] == [
        ["managed", "0", "0", "0", "1", ""],
        ["priority", "1", "1", "1", "1", "0.333333"],
    ]


def test_corrections_are_of_single_confirmations_only(submit, table):
    kept, corrected, bulk, forced = (submit().ticket_id for _ in range(4))
    actions.correct(corrected, None, "ann", {"taking_payments": False})
    actions.confirm(kept, None, "ann")
    actions.confirm(corrected, None, "ann")
    actions.confirm(bulk, None, "ann", actions.How.BULK)
    actions.force(forced, None, "ann", "BILLING", "They asked.")
    assert [row[:4] for row in table("corrections")[1:]] == [["connectivity", "2", "1", "0.5"]]


def test_repeat_devices_share_a_theme_and_are_safe_in_a_spreadsheet(submit, table):
    for theme in ("connectivity", "connectivity", "integration"):
        submit(serial="MX4-1", customer_id="=SUM(A1)", issue_category=theme)
    submit()
    rows = [row[:4] for row in table("repeats")[1:]]
    assert rows == [["MX4-1", "connectivity", "'=SUM(A1)", "2"]]


def test_an_unknown_cost_is_missing_and_never_zero(table, signed_in):
    book, now = UsageLog(), timezone.now()
    book.record(now, Call("own", "", 1, None, None))
    assert "<b>missing</b>" in signed_in().get("/reports?show=llm").text
    book.record(now, Call("paid", "", 1, Tokens(100, 10), 0.25))
    book.record(now, Call("paid", "", 1, None, None))
    book.record(now - timedelta(days=40), Call("paid", "", 1, Tokens(100, 10), 9))
    assert [row[1:] for row in table("llm")[1:]] == [
        ["own", "1", "", "", "", "1"],
        ["paid", "2", "100", "10", "0.25", "1"],
    ]
    assert "cost, at least" in signed_in().get("/reports?show=llm").text


def test_failures_are_counted_by_what_was_done(table):
    for days, action in [(40, Action.HALTED), (1, Action.SUPPRESSED), (0, Action.ESCALATED)]:
        at = timezone.now() - timedelta(days=days)
        Ledger().add_report(
            FailureReport(at, "llm.timeout", Tier.OPERATIONAL, 3, action, 1, at, "")
        )
    assert table("failures")[1][:7] == ["llm.timeout", "operational", "2", "1", "1", "0", "0"]


def test_a_damaged_ledger_is_named(tmp_path, signed_in):
    (tmp_path / "home").mkdir(exist_ok=True)
    (tmp_path / "home" / "state.sqlite3").write_text("not a database, and long enough to tell")
    response = signed_in().get("/reports?show=failures")
    assert (response.status_code, "state.sqlite3" in response.text) == (503, True)


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("from=soon", "is not a date"),
        ("from=2026-02-02&to=2026-02-01", "is after the last"),
        ("from=1990-01-01", "at most 3,660 days"),
        ("to=0001-01-01", "The year must be"),
        ("show=clock", "did you mean"),
    ],
)
def test_a_wrong_request_is_explained(signed_in, query, problem):
    for path in ("/reports", "/reports.csv"):
        response = signed_in().get(f"{path}?{query}")
        assert (response.status_code, problem in response.text) == (400, True)


def test_the_default_is_the_first_report_for_the_thirty_days_to_today():
    form = ReportForm({}, REPORTS, date(2028, 2, 29))
    assert form.is_valid()
    first, last = date(2028, 1, 31), date(2028, 2, 29)
    assert form.cleaned_data == {"show": "themes", "first": first, "last": last}


@pytest.mark.parametrize(
    ("last", "step"),
    [(date(2026, 4, 10), "day"), (date(2026, 6, 30), "week"), (date(2028, 2, 29), "month")],
)
def test_the_steps_of_a_period_cover_it_exactly(last, step):
    period = Period(date(2026, 3, 18), last, ZoneInfo("Europe/London"))
    steps = list(period.steps())
    assert (period.step, steps[0].first, steps[-1].end) == (step, date(2026, 3, 18), period.end)
    assert all(one.end == following.start for one, following in pairwise(steps))


def test_a_chart_of_many_themes_merges_the_smallest_and_loses_none():
    series = charts.coloured({f"theme {n}": [n, 1] for n in range(77)})
    assert (len(series), sum(each.values[0] for each in series)) == (10, sum(range(77)))
