import io
import json
from datetime import datetime, timedelta

import pytest

import firstread
from firstread import InputError

BROKEN = "The printer is broken and prints blank receipts"


@pytest.fixture(scope="module")
def desk():
    return firstread.load_desk("payments")


def outage(day):
    return {"body": "x", "serial": "S", "received": f"2026-09-{day}", "label": "connectivity"}


def test_one_ticket_gives_a_typed_routing(desk):
    received = datetime(2026, 9, 8, 9)
    routing = desk.route(BROKEN, reader="keywords", plan="priority", received=received)
    assert isinstance(routing, firstread.Routing)
    assert (routing.queue, routing.priority, routing.sla_hours) == ("FIELD_SWAP", "P2", 8)
    assert routing.due_at - routing.received == timedelta(hours=8)
    assert json.loads(json.dumps(routing.to_dict()))["due_at"] == "2026-09-08T17:00:00+01:00"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"plan": "gold"}, "unknown plan 'gold'"),
        ({"device_family": "ZX-1"}, "unknown device"),
        ({"paln": "managed"}, "did you mean 'plan'"),
    ],
)
def test_one_bad_ticket_raises(desk, fields, cause):
    with pytest.raises(InputError, match=cause):
        desk.route(BROKEN, reader="keywords", **fields)


def test_a_run_mixes_text_rows_and_files_and_keeps_its_failures(desk, tmp_path):
    (file := tmp_path / "a.txt").write_text(BROKEN)
    tickets = [BROKEN, {"id": "R", "text": BROKEN}, file, tmp_path / "gone.csv", None]
    assert [(r.id, r.status) for r in desk.route_many(tickets, reader="keywords")] == [
        ("ticket:1", "routed"),
        ("R", "routed"),
        ("a.txt", "routed"),
        ("gone.csv", "failed"),
        ("ticket:5", "failed"),
    ]


def test_a_record_fills_only_what_a_row_lacks(desk):
    tickets = [BROKEN, {"body": BROKEN, "plan": "priority"}]
    routings = desk.route_many(tickets, reader="keywords", record={"plan": "managed"})
    assert [r.plan for r in routings] == ["managed", "priority"]


def test_repeats_go_by_time_and_results_by_position(desk):
    routings = desk.route_many([outage(20), outage(10), outage(15)], reader="given")
    assert [r.repeat_count for r in routings] == [3, 1, 2]


def test_a_stream_answers_before_it_takes_the_next_ticket(desk):
    tickets = iter([outage(10), outage(15)])
    assert next(desk.route_each(tickets, reader="given", stream=True)).repeat_count == 1
    assert list(tickets) == [outage(15)]


def test_a_file_open_as_text_is_refused_with_the_fix(desk):
    with pytest.raises(InputError, match="binary mode"):
        desk.route_many(io.StringIO(BROKEN), reader="keywords")


def test_a_misspelt_option_is_refused(desk):
    with pytest.raises(TypeError, match="history"):
        desk.route_many([], reader="keywords", histroy="h.csv")


def test_an_unknown_desk_raises_a_firstread_error():
    with pytest.raises(firstread.FirstreadError):
        firstread.load_desk("no-such-desk")
