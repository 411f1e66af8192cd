"""Each fixture shows a fault that real helpdesks have had. All are routed as a user would."""

import csv
import io
import json
import re
from datetime import datetime
from pathlib import Path

import pytest

from firstread import load_desk

FIXTURES = Path(__file__).parents[2] / "fixtures" / "mail"
CASES = list(map(json.loads, (FIXTURES / "expected.jsonl").read_bytes().splitlines()))
CARDS = ("4012888888881881", "4111111111111111", "378282246310005", "5555555555554444")


def fixture(prefix):
    return next(FIXTURES.glob(f"{prefix}*"))


@pytest.fixture(scope="module")
def route():
    desk = load_desk()
    return lambda *prefixes: desk.route_many(map(fixture, prefixes), reader="keywords")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_field_case_is_routed_as_expected(route, case):
    (routing,) = route(case["file"])
    assert routing.status == ("routed" if case["is_ticket"] else "held")
    assert case["is_ticket"] or routing.reason
    assert [words for words in case["must_contain"] if words not in routing.text] == []
    assert [words for words in case["must_not_contain"] if words in routing.text] == []
    if case["sender"]:
        assert routing.sender == case["sender"]


@pytest.mark.parametrize("file", [case["file"] for case in CASES if case["is_ticket"]])
def test_a_file_routed_twice_is_a_duplicate(route, file):
    assert [routing.status for routing in route(file, file)] == ["routed", "duplicate"]


def test_two_forms_with_one_message_id_are_two_tickets(route):
    assert [routing.status for routing in route("17", "18")] == ["routed", "routed"]


def test_an_unparseable_date_gives_way_to_the_received_header(route):
    assert route("05")[0].received == datetime.fromisoformat("2026-09-08T09:10:20+01:00")


def test_a_reply_raises_its_ticket_and_is_no_repeat(route):
    first, reply = route("03", "23")
    assert (reply.status, reply.parent_id, reply.priority) == ("reply", first.id, "P1")
    assert first.priority != "P1"
    assert (reply.repeat_count, reply.priors) == (first.repeat_count, ())
    assert "reconnects if we stand next to the router" in reply.full_text


def test_no_exported_cell_runs_as_a_formula(cli):
    done = cli("route", fixture("26"), "--reader", "keywords", "--format", "csv")
    cells = [cell for row in csv.reader(io.StringIO(done.stdout)) for cell in row]
    assert any("=412.50-388.20" in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))] == []


@pytest.mark.parametrize("form", ["jsonl", "csv", "table"])
def test_card_numbers_are_in_no_output_and_no_stored_file(cli, home, form):
    done = cli("route", fixture("24"), "--reader", "keywords", "--format", form)
    assert done.returncode == 0
    assert form == "table" or "payment_data_masked" in done.stdout
    stored = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    gap = rb"(?:[ -]|\xc2\xa0|\\u00a0|\s+)?"
    grouped = (gap.join(digit.encode() for digit in card) for card in CARDS)
    secret = re.compile(b"|".join([*grouped, b"CVV 737"]))
    assert not any(map(secret.search, [done.stdout.encode(), done.stderr.encode(), *stored]))
