import gzip
import logging
import threading
import time

import pytest

from firstread.connectors import http
from firstread.connectors import http as http_waits
from firstread.connectors.http import AskedToWaitError, Http, url_problem
from firstread.failures.errors import CallError, NotCalledError
from firstread.failures.state import Ledger
from tests.connectors.helpdesk_contract import budget
from tests.connectors.mock_service import MockService
from tests.failures.support import own_home

__all__ = ["own_home"]


@pytest.fixture
def service():
    with MockService() as service:
        yield service


@pytest.fixture
def client(service):
    return Http(f"{service.url}/desk", budget(), 20)


def test_paths_go_under_the_url_and_no_path_is_the_url_itself(service):
    Http(f"{service.url}/desk", budget(), 20).get("api/x", dict, page=2)
    Http(f"{service.url}/hook?key=1", budget(), 20).request("POST")
    assert [(r.path, r.query) for r in service.requests] == [
        ("/desk/api/x", {"page": "2"}),
        ("/hook", {"key": "1"}),
    ]


def test_an_outage_is_tried_three_times_and_recorded(service, client):
    service.fail("GET", "", 503, times=9)
    with pytest.raises(CallError):
        client.call(lambda: client.get("x", dict))
    assert len(service.requests) == 3
    assert [report.signal for report in Ledger().reports()] == ["desk.unavailable"]


def test_a_redirect_is_not_followed(service, client):
    service.fail("GET", "", 302, {"Location": "/elsewhere"})
    with pytest.raises(CallError, match="redirected"):
        client.get("x", dict)
    assert len(service.requests) == 1


def test_a_link_is_followed_only_on_the_configured_host(service, client):
    client.get(f"{service.url}/desk/x?page=2", dict)
    with MockService() as other:
        for link in (f"{other.url}/x", f"{other.url.removeprefix('http:')}/x"):
            with pytest.raises(CallError, match="foreign link"):
                client.get(link, dict)
        assert not other.requests


def test_the_cap_on_a_reply_counts_unpacked_bytes(service, client, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1000)
    packed = gzip.compress(b" " * 5000 + b"{}")
    service.intercept("GET", "", lambda _: (200, packed, {"Content-Encoding": "gzip"}))
    with pytest.raises(CallError, match="too large"):
        client.get("x", dict)


def test_a_silent_service_times_out(service):
    released = threading.Event()
    service.intercept("GET", "", lambda _: released.wait(30) and None)
    with pytest.raises(CallError, match="timeout"):
        Http(service.url, budget(), 0.05).get("x", dict)
    released.set()


def test_a_short_retry_after_is_waited_for(service):
    service.fail("GET", "", 429, {"Retry-After": "7"})
    Http(service.url, budget(sleeps := []), 20).get("x", dict)
    assert sleeps == [7]


def test_a_long_retry_after_holds_later_calls_and_other_clients(service, client, monkeypatch):
    service.fail("GET", "", 429, {"Retry-After": "600"})
    for each in (client, client, Http(f"{service.url}/desk", budget(), 20)):
        with pytest.raises(AskedToWaitError):
            each.get("x", dict)
    assert len(service.requests) == 1
    assert [report.signal for report in Ledger().reports()] == ["desk.rate_limit"]
    later = time.time() + 601
    monkeypatch.setattr(http_waits.time, "time", lambda: later)
    assert client.get("x", dict) == {}


@pytest.mark.parametrize("status", [404, 409])
def test_an_expected_status_is_the_callers_and_is_no_failure(service, client, status):
    service.fail("PUT", "", status)
    assert client.request("PUT", "x", expect=[status]).status == status
    assert not Ledger().reports()


def test_a_hook_can_stop_a_retry(service, client):
    service.lose_answer("POST", "")
    assert client.call(lambda: client.once("POST"), lambda error: error.kind) == "connection_lost"
    assert len(service.requests) == 1


def test_a_bad_key_pauses_the_service(service, client):
    service.fail("GET", "", 401)
    with pytest.raises(CallError, match="bad key"):
        client.get("x", dict)
    with pytest.raises(NotCalledError):
        client.get("x", dict)


def test_errors_and_logs_quote_neither_the_url_nor_the_reply(service, caplog):
    caplog.set_level(logging.INFO)
    service.intercept("GET", "", lambda _: (200, ["ticket text"]))
    with pytest.raises(CallError, match="bad reply") as raised:
        Http(f"{service.url}/s3cret", budget(), 20).get("x", list[int])
    told = f"{raised.value} {caplog.text} {Ledger().reports()}"
    assert "s3cret" not in told and "ticket text" not in told


def test_cookies_are_not_sent_back(service, client):
    service.fail("GET", "", 200, {"Set-Cookie": "session=1"})
    client.get("x", dict), client.get("x", dict)
    assert service.requests[1].headers["Cookie"] is None


@pytest.mark.parametrize(
    ("url", "is_allowed", "is_fine"),
    [
        ("https://desk.invalid", False, True),
        ("http://localhost:8000", False, True),
        ("http://[::1]:8000", False, True),
        ("http://desk.invalid", False, False),
        ("http://127.0.0.1.desk.invalid", False, False),
        ("http://desk.invalid", True, True),
        ("https://sam:word@desk.invalid", True, False),
    ],
)
def test_plain_http_is_for_loopback_unless_allowed(url, is_allowed, is_fine):
    assert (url_problem(url, is_allowed) is None) == is_fine
