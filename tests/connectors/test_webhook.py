from base64 import b64encode
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError
from standardwebhooks import Webhook, WebhookVerificationError

from firstread.connectors.base import Receiver
from firstread.connectors.webhook import Settings, connect
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError
from firstread.failures.state import Ledger
from tests.connectors.mock_service import MockService
from tests.failures.support import clock, own_home

__all__ = ["clock", "own_home"]

SECRET = "whsec_" + b64encode(b"k" * 32).decode()
EVENT = {"type": "ticket.confirmed", "data": {"queue": "Bücher"}}


@pytest.fixture
def listener():
    with MockService() as listener:
        yield listener


@pytest.fixture
def hook(listener, clock):
    settings = Settings(type="webhook", url=f"{listener.url}/in?key=hush", secret=SECRET)
    return connect(settings, Budget("connector.hook", "account", Ledger(), clock=clock))


def test_the_standard_library_verifies_an_event_only_with_its_secret(hook, listener):
    assert isinstance(hook, Receiver)
    hook.send("evt_1", EVENT)
    (sent,) = listener.requests
    assert (sent.query, sent.headers["Content-Type"]) == ({"key": "hush"}, "application/json")
    assert Webhook(SECRET).verify(sent.body, sent.headers) == EVENT
    with pytest.raises(WebhookVerificationError):
        Webhook(b"j" * 32).verify(sent.body, sent.headers)


def test_times_are_sent_in_iso_form(hook, listener):
    hook.send("evt_1", {"at": datetime(2026, 9, 8, 9, tzinfo=UTC)})
    assert listener.requests[0].body == b'{"at":"2026-09-08T09:00:00Z"}'


def test_a_retry_has_the_same_id_and_a_good_signature(hook, listener, clock):
    listener.fail("POST", "/in", 429, {"Retry-After": "7"})
    listener.lose_answer("POST", "/in")
    hook.send("evt_1", EVENT)
    assert [request.headers["webhook-id"] for request in listener.requests] == ["evt_1"] * 3
    assert Webhook(SECRET).verify(listener.requests[-1].body, listener.requests[-1].headers)
    assert clock.sleeps[0] == 7


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_a_failure_and_is_not_followed(hook, listener, status):
    listener.fail("POST", "/in", status, {"Location": f"{listener.url}/elsewhere"})
    with pytest.raises(CallError, match="redirected"):
        hook.send("evt_1", EVENT)
    assert len(listener.requests) == 1


def test_a_refusal_quotes_neither_the_url_nor_the_reply(hook, listener):
    listener.intercept("POST", "/in", lambda _: (400, b"hush"))
    with pytest.raises(CallError, match="HTTP 400") as caught:
        hook.send("evt_1", EVENT)
    assert "hush" not in f"{caught.value} {Ledger().reports()}"


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_c2hvcnQ=", "a long pass phrase " * 3, "é"])
def test_a_secret_that_is_no_key_is_refused(secret):
    with pytest.raises(ValidationError, match="openssl rand"):
        Settings(type="webhook", url="https://hooks.example.invalid", secret=secret)


def test_plain_http_to_another_machine_must_be_asked_for():
    written = {"type": "webhook", "url": "http://hooks.example.invalid", "secret": SECRET}
    with pytest.raises(ValidationError, match="allow_plain_http"):
        Settings(**written)
    assert Settings(**written, allow_plain_http=True)
