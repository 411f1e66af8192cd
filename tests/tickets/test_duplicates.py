from datetime import datetime, timedelta

import pytest

import firstread

DESK = firstread.load_desk("payments")


def row(minute=0, **fields):
    received = datetime(2026, 9, 8, 9) + timedelta(minutes=minute)
    usual = {"from": "dee@cafe.test", "body": "Offline again", "serial": "S1"}
    return usual | {"label": "connectivity", "received": received} | fields


def statuses(*tickets):
    return [each.status for each in DESK.route_many(tickets, reader="given")]


def test_a_redelivery_names_its_original_and_is_no_prior():
    rows = [row(10, body="Offline\nagain"), row(id="A"), row(7 * 24 * 60)]
    again, _, next_week = DESK.route_many(rows, reader="given")
    assert (again.status, again.parent_id, again.queue) == ("duplicate", "A", None)
    assert (next_week.status, next_week.repeat_count) == ("routed", 2)


@pytest.mark.parametrize(
    "change",
    [
        {"minute": 11},
        {"from": "al@farm.test"},
        {"serial": "S2"},
        {"body": "Still offline"},
        {"attachments": "photo.jpg"},
    ],
)
def test_any_difference_makes_a_new_ticket_whatever_the_message_id(change):
    assert statuses(row(message_id="m"), row(message_id="m", **change)) == ["routed", "routed"]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ({}, {}, "routed"),
        ({"id": "A"}, {"id": "B"}, "routed"),
        ({"id": "A"}, {"id": "A", "body": "Other words"}, "routed"),
        ({"id": "A"}, {"id": "A", "minute": 999}, "duplicate"),
    ],
)
def test_rows_with_no_sender_are_duplicates_only_by_id_and_content(first, second, status):
    nobody = {"from": None}
    assert statuses(row(**first | nobody), row(**second | nobody)) == ["routed", status]


def test_a_file_given_twice_is_routed_once(tmp_path):
    (file := tmp_path / "t.csv").write_text("body,label\nHi,unclear\nHi,unclear\n")
    assert statuses(file, file) == ["routed", "routed", "duplicate", "duplicate"]
