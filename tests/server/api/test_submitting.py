from datetime import UTC, datetime, timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from firstread import limits
from firstread.server.api import tickets
from firstread.server.api.schemas import RoutedLine, StoredLine
from firstread.server.desks.live import live
from firstread.server.jobs import route_waiting
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.util.progress import Progress

ROW = {"id": "T-1", "body": "It is offline.", "issue_category": "connectivity"}
KEY = {"Idempotency-Key": "one"}
CARD = "4111 1111 1111 1111"
MAIL = (
    b"From: dee@example.invalid\r\nMessage-ID: <1@example.invalid>\r\nSubject: Offline\r\n\r\n"
    b"The terminal has no signal and will not connect to wifi.\r\n"
)


def test_a_row_is_stored_and_routed_at_once(api):
    answer = api.send("/tickets", ROW)
    line = answer.json()
    assert (answer.status_code, line["status"], line["id"]) == (201, "routed", "T-1")
    assert line["queue"] == StoredTicket.objects.get(pk=line["number"]).queue
    assert api.get(answer["Location"]).json() == line
    StoredLine.model_validate(line)


def test_the_same_id_and_content_is_stored_once(api):
    first, again = api.send("/tickets", ROW), api.send("/tickets", ROW)
    assert (again.status_code, again.json()) == (200, first.json())
    assert api.send("/tickets", ROW | {"body": "Still offline."}).status_code == 201


def test_a_row_timed_in_the_second_it_was_sent_is_known_later(api, monkeypatch):
    now = datetime.now(UTC).replace(microsecond=500)
    row = ROW | {"received": now.isoformat(timespec="seconds")}
    for later, status in ((0, 201), (5, 200)):
        monkeypatch.setattr(timezone, "now", lambda s=later: now + timedelta(seconds=s))
        assert api.send("/tickets", row).status_code == status


def test_rows_with_no_id_get_their_own_and_none_is_dropped(api):
    row = {"body": "It is offline.", "issue_category": "connectivity"}
    assert len({api.send("/tickets", row).json()["id"] for _ in range(2)}) == 2


def test_a_key_stores_once_and_refuses_another_message(api, caller):
    row = {"body": "It is offline.", "issue_category": "connectivity"}
    assert [api.send("/tickets", row, **KEY).status_code for _ in range(2)] == [201, 200]
    for change in ({"body": "Other words."}, {"plan": "priority"}, {"id": "T-9"}):
        assert api.send("/tickets", row | change, **KEY).status_code == 409
    assert StoredMessage.objects.count() == 1
    assert caller("submit").send("/tickets", ROW, **KEY).status_code == 201


def test_raw_mail_is_stored_once(api):
    live.open("payments", "keywords", Progress())
    live.current.__dict__["gate"] = lambda message, is_known: None
    first, again = (api.send("/tickets", MAIL, content_type="message/rfc822") for _ in range(2))
    assert (first.status_code, again.status_code) == (201, 200)
    assert (first.json()["status"], first.json()["sender"]) == ("routed", "dee@example.invalid")


def test_a_message_is_acknowledged_and_kept_when_routing_fails(api, monkeypatch):
    def locked(key):
        raise OperationalError("database is locked")

    monkeypatch.setattr(tickets, "route_if_quick", locked)
    answer = api.send("/tickets", ROW)
    assert (answer.status_code, answer.json()["status"]) == (202, "waiting")
    route_waiting()
    assert api.get(answer["Location"]).json()["status"] == "routed"


def test_a_very_long_message_is_left_to_the_routing_job(api):
    assert api.send("/tickets", ROW | {"body": "It is offline. " * 15_000}).status_code == 202


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (ROW | {"plan": f"gold {CARD}"}, "unknown plan"),
        (ROW | {"received": CARD}, ""),
        (ROW | {"issue_category": "weather"}, "weather"),
        ({"subjekt": "Hello"}, "there is no body"),
        ('{"body": "' + CARD, "not JSON"),
        ("[1]", "one object"),
        (b"\xff\xfe\xfa", "UTF-8"),
        ("[" * 5000, "nested"),
        ("  ", "no body"),
    ],
    ids=range(9),
)
def test_a_bad_row_names_its_cause_and_no_card(api, body, cause):
    for path in ("/tickets", "/route"):
        answer = api.send(path, body)
        assert answer.status_code == 422
        assert cause in answer.json()["detail"]
        assert "4111 1111" not in answer.text and "--map" not in answer.text
    assert not StoredMessage.objects.exists()


def test_other_content_types_and_oversize_bodies_are_refused(api):
    assert api.send("/tickets", "Hello", content_type="text/plain").status_code == 415
    size = str(limits.MESSAGE_BYTES + 1)
    answer = api.post("/api/v1/tickets", ROW, "application/json", CONTENT_LENGTH=size)
    assert (answer.status_code, "the limit is" in answer.text) == (413, True)


def test_a_body_past_a_forms_limit_is_taken(api):
    assert api.send("/tickets", ROW | {"unused": "x" * 17 * 2**20}).status_code == 201


def test_route_counts_stored_priors_and_stores_nothing(api, submit):
    fault = {"issue_category": "hardware_fault", "serial": "MX4-100", "device_family": "MX-40"}
    submit(received=(datetime.now(UTC) - timedelta(days=1)).isoformat(), **fault)
    row = ROW | fault | {"id": "T-2", "customer_id": "CM-1"}
    line = api.send("/route", row).json()
    assert [prior["id"] for prior in line["priors"]] == ["T-1"]
    assert StoredMessage.objects.count() == 1
    assert api.send("/tickets", row).json()["repeat_count"] == line["repeat_count"]
    assert line.keys() == RoutedLine.model_validate(line).model_dump().keys()


@pytest.mark.parametrize("gap", ["&nbsp;", "<br>", "</td><td>", "[/b] [b]", "\n* "])
def test_markup_hides_no_card_in_a_body(api, gap):
    body = "Refund " + gap.join(["4012", "8888", "8888", "1881"])
    line = api.send("/tickets", ROW | {"body": body}).json()
    assert "payment_data_masked" in line["flags"] and "8888" not in line["text"]
