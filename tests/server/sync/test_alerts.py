from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.errors import InputError
from firstread.failures.alerts import budget_for, escalations_to
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, http_error
from firstread.server.sync.alerts import alert_when_due, raise_escalation
from firstread.server.sync.channels import release
from firstread.server.sync.dry_run import dry_run
from firstread.server.sync.status import notices
from firstread.server.tickets.actions import confirm, record_response
from firstread.settings import Settings
from tests.llm.fake_provider import FakeProvider, Raw

WATCHED = {"issue_category": "tamper_or_security", "body": "Somebody prised the case open."}


@pytest.fixture
def pager(monkeypatch, tmp_path):
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path))
    monkeypatch.setattr(Budget, "_backoff", lambda *_: 0)
    with FakeProvider() as server:
        monkeypatch.setenv("FIRSTREAD_ALERT_URLS", server.url.replace("http", "json"))
        yield server


@pytest.fixture
def after(pager, monkeypatch):
    """The messages that are sent so many minutes from now."""

    def run(minutes):
        then, before = timezone.now() + timedelta(minutes=minutes), len(pager.requests)
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: then)
            alert_when_due()
        return [request.body for request in pager.requests[before:]]

    return run


def titles(messages):
    return [message["title"].removeprefix("firstread: ") for message in messages]


def test_alerts_cannot_be_released_with_nowhere_to_go():
    with pytest.raises(InputError, match="FIRSTREAD_ALERT_URLS"):
        release("alerts", "sam")


def test_nothing_is_sent_while_held_nor_as_a_backlog(submit, after):
    submit(**WATCHED)
    assert "1 watched ticket" in next(dry_run("alerts", 1))
    assert after(0) == []
    release("alerts", "sam")
    assert after(20) == []


def test_each_alert_is_sent_once_with_a_link_and_no_text(submit, after):
    release("alerts", "sam")
    submit(issue_category="connectivity", plan="standard")
    row = submit(**WATCHED)
    (message,) = after(0)
    assert message["message"] == f"1 watched ticket:\nhttp://127.0.0.1:8000/tickets/{row.ticket_id}"
    assert [titles(after(minutes)) for minutes in (6, 16, 30, 110, 130)] == [
        [],
        ["1 urgent ticket left unconfirmed"],
        [],
        ["1 clock running out"],
        [],
    ]


def test_a_ticket_that_is_confirmed_and_answered_raises_no_more(submit, after):
    release("alerts", "sam")
    number = submit(**WATCHED).ticket_id
    after(0)
    confirm(number, None, "sam")
    record_response(number, None, "sam")
    assert after(110) == []


def test_a_burst_is_gathered_into_one_short_message(submit, after):
    release("alerts", "sam")
    submit(**WATCHED)
    assert len(after(0)) == 1
    for _ in range(12):
        submit(**WATCHED)
        assert after(1) == []
    (message,) = after(6)
    assert "12 watched tickets" in message["title"] and "and 7 more" in message["message"]


def test_history_and_an_import_of_old_tickets_raise_nothing(submit, after):
    release("alerts", "sam")
    submit("history", received=timezone.now().isoformat(), **WATCHED)
    submit("import", received=(timezone.now() - timedelta(hours=5)).isoformat(), **WATCHED)
    assert after(20) == []


def test_an_outages_escalations_are_one_alert(after, pager, monkeypatch):
    def attempt():
        raise http_error(400, {})

    monkeypatch.setenv("FIRSTREAD_FAILURE_BUDGET", "0")
    release("alerts", "sam")
    with escalations_to(raise_escalation):
        for _ in range(5):
            with pytest.raises(CallError):
                budget_for("mail", "a", Settings()).call(attempt)
    assert pager.requests == []
    (message,) = after(0)
    # Two, if the hour turned meanwhile.
    assert 1 <= message["message"].count("mail.wrong_request") <= 2


def test_an_alert_that_cannot_be_sent_is_shown_and_sent_later(submit, after, pager):
    release("alerts", "sam")
    submit(**WATCHED)
    pager.play(Raw(500, {}))
    after(0)
    assert notices() == ["alerts cannot be sent"]
    pager.play()
    assert (titles(after(2)), notices()) == (["1 watched ticket"], [])
