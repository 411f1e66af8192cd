import io

import pytest

from firstread import InputError
from firstread.tickets import output

TICKET = {
    "id": "T",
    "body": "x",
    "serial": "S-1",
    "received": "2026-09-20",
    "label": "connectivity",
}
HEADER = "id,serial,received,issue_category\n"


@pytest.fixture
def count(desk, save):
    def run(history, name="h.csv"):
        return desk.route_many(TICKET, reader="given", history=save(history, name))[0].repeat_count

    return run


def test_history_is_read_as_people_save_it(count):
    rows = "s 1;14/09/2026;Connectivity\nS-1;01/09/2026;connectivity\n;02/09/2026;connectivity\n"
    assert count("Calls\n\nSerial Number;Date;Category\n" + rows) == 3


def test_a_ticket_that_is_also_in_the_history_counts_once(count):
    assert count(HEADER + "T,S-1,2026-09-20,connectivity\n") == 1


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_routes_own_output_serves_as_history(desk, count, format):
    earlier = TICKET | {"received": "2026-09-19"}
    refused, failed = {"id": "B", "confidence": 0.1}, {"id": "C", "plan": "gold"}
    rows = [earlier | change for change in ({"id": "A"}, refused, failed)]
    routings, out = desk.route_many(rows, reader="given"), io.StringIO()
    if format == "csv":
        output.write_csv(desk.spec, routings, out)
    else:
        output.write_jsonl(routings, out)
    assert count(out.getvalue(), f"h.{format}") == 2


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        (HEADER + "A,S-1,,connectivity\n", "h.csv:2: the row has no received time"),
        (HEADER + "A,S-1,2026-09-19,wifi\n", "h.csv:2: unknown issue_category 'wifi'"),
        ("serial,received\nS-1,2026-09-19\n", "h.csv: no issue_category column"),
    ],
)
def test_a_fault_in_the_history_is_named(count, history, cause):
    with pytest.raises(InputError, match=cause):
        count(history)
