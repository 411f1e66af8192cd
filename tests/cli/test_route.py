import csv
import io
import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures" / "mail"
KEYWORDS = ("--reader", "keywords")
CONTRACT = {
    *("id", "status", "reason", "sender", "received", "customer_id", "serial", "text", "reading"),
    *("confidence", "runner_up", "reader", "desk_version", "queue", "priority", "sla_hours"),
    *("due_at", "flags", "repeat_count", "rule", "priority_rule", "why"),
}


def test_jsonl_has_a_line_for_each_message_in_input_order(cli):
    inputs = FIXTURES / "22-no-message-id.eml", "-", "The printer is broken"
    done = cli("route", *inputs, *KEYWORDS, "--format", "jsonl", input='{"body": "a\\u2028b"}')
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    # The first run trains the spam filter, which may take long enough to be logged.
    (note,) = (line for line in done.stderr.splitlines() if not line.startswith("Training"))
    assert (done.returncode, note.partition(".")[0]) == (0, "stdin: using body")
    assert [line["id"] for line in lines] == ["22-no-message-id.eml", "stdin:1", "ticket:3"]
    assert all(line.keys() >= CONTRACT for line in lines)


def test_bad_rows_and_bad_history_are_reported_and_the_rest_routed(cli, tmp_path):
    history = tmp_path / "h.csv"
    history.write_text("serial,date,label\nS,soon,connectivity\nS,01/09/2026,connectivity\n")
    done = cli(
        *("route", "--reader", "given", "--format", "jsonl", "--history", history),
        *("--map", "body=Notes", "--date-order", "dmy", "--serial", "S"),
        input="Notes,plan,date,label\na,gold,,\nb,managed,02/09/2026,connectivity\n",
    )
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, bad["status"], good["repeat_count"]) == (1, "failed", 2)
    assert "stdin:2: unknown plan" in done.stderr and "h.csv:2: cannot read" in done.stderr


def test_csv_is_safe_to_open_in_a_spreadsheet(cli):
    done = cli("route", FIXTURES / "26-formula-cells.csv", *KEYWORDS, "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert row["text"].startswith("'=412.50-388.20") and row["issue_category"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["tikets.csv"], "no file or folder"), (["Offline again", "--plan", "gold"], "unknown plan")],
)
def test_a_wrong_call_exits_2_and_routes_nothing(cli, arguments, cause):
    done = cli("route", *arguments, *KEYWORDS)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_an_empty_input_says_so(cli):
    done = cli("route", *KEYWORDS)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "The input has no tickets.\n")
