import pytest

from firstread.errors import InputError
from firstread.failures.alerts import budget_for
from firstread.failures.errors import CallError, http_error
from firstread.settings import Settings
from tests.llm.fake_provider import FakeProvider, Raw


@pytest.fixture
def hook(monkeypatch):
    with FakeProvider() as server:
        monkeypatch.setenv("FIRSTREAD_ALERT_URLS", server.url.replace("http", "json") + "/s3cret")
        yield server


def fail(status):
    def attempt():
        raise http_error(status, {})

    with pytest.raises(CallError):
        budget_for("mail", "a", Settings()).call(attempt)


def test_only_an_escalation_is_sent(hook, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_FAILURE_BUDGET", "1")
    fail(400)
    assert hook.requests == []
    fail(400)
    (request,) = hook.requests
    assert "mail.wrong_request (HTTP 400)" in request.body["message"]


def test_an_alert_that_fails_is_logged_without_its_url(hook, caplog):
    hook.play(Raw(500, {}))
    fail(401)
    assert "could not be sent" in caplog.text
    assert "s3cret" not in caplog.text


def test_a_wrong_alert_url_is_refused_without_quoting_it(monkeypatch, caplog):
    monkeypatch.setenv("FIRSTREAD_ALERT_URLS", "nothing://s3cret")
    with pytest.raises(InputError, match="FIRSTREAD_ALERT_URLS") as raised:
        budget_for("mail", "a", Settings())
    assert "s3cret" not in f"{raised.value}{caplog.text}"
