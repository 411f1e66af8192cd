import json

import pytest

TICKETS = """id,body,issue_category,plan,device_family,received
A,The invoice is wrong \x1b[2J[bold],billing_or_account,priority,MX-40,2026-09-01 09:00
B,It prints blank,hardware_fault,managed,SOFT-1,2026-09-02 09:00
C,Another invoice,billing_or_account,,,2026-10-03 09:00
"""


@pytest.fixture
def changed(tmp_path, payments_rules):
    (folder := tmp_path / "changed").mkdir()
    (folder / "desk.yaml").write_text(payments_rules.replace("queue: BILLING", "queue: FIELD_SWAP"))
    return folder


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "tickets.csv").write_text(TICKETS)
    return path


def test_a_spreadsheet_is_routed_by_the_old_desk_and_compared(cli, table, changed):
    done = cli("replay", table, "--desk", changed, "--against", "payments", "--reader", "given")
    assert done.returncode == 0
    assert "2 of 3 tickets would move." in done.stdout
    assert "from 0 to 2" in done.stdout
    assert "[bold]" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_ledger_is_replayed_around_a_bad_line_and_left_as_it_was(cli, table, changed, tmp_path):
    lines = cli("route", table, "--reader", "given", "--format", "jsonl").stdout
    data = ("\ufeff" + lines + '{"status": "held"}\n\n{"cut\n').replace("\n", "\r\n").encode()
    (ledger := tmp_path / "ledger.jsonl").write_bytes(data)
    done = cli("replay", ledger, "--desk", changed, "--format", "json", "--until", "2026-09-30")
    report = json.loads(done.stdout)
    assert (done.returncode, report["tickets"], report["moved"], report["skipped"]) == (1, 2, 1, 1)
    assert "ledger.jsonl:6: not valid JSON" in done.stderr
    assert ledger.read_bytes() == data
    assert {path.name for path in tmp_path.rglob("*.*")} == {ledger.name, table.name, "desk.yaml"}


def test_reading_again_shows_a_new_phrase(cli, tmp_path, changed):
    (ticket := tmp_path / "ticket.txt").write_text("Our zorblax is playing up")
    text = (changed / "desk.yaml").read_text()
    start = text.index("phrases:", text.index("      billing_or_account:"))
    opening = "[" if text[start:].split()[1].startswith("[") else "- "
    word = "[zorblax, " if opening == "[" else "- zorblax\n          - "
    (changed / "desk.yaml").write_text(text[:start] + text[start:].replace(opening, word, 1))
    call = "replay", ticket, "--desk", changed, "--reader", "keywords", "--format", "json"
    kept, again = (json.loads(cli(*call, *more).stdout) for more in ([], ["--read-again"]))
    assert (kept["moved"], again["queues"][0]["to"]) == (0, "FIELD_SWAP")
    assert "--read-again" in kept["notes"][0]


def test_a_table_is_not_taken_for_a_ledger(cli, table):
    done = cli("replay", "--ledger", table)
    assert done.returncode == 2
    assert "is not a ledger" in done.stderr


def test_with_no_store_it_says_what_else_it_takes(cli, tmp_path):
    done = cli("replay", env={"FIRSTREAD_DATA": str(tmp_path / "none")})
    assert done.returncode == 2
    assert "--ledger" in done.stderr
    assert not (tmp_path / "none").exists()
