import json

import pytest


@pytest.fixture
def files(row, write):
    """Tickets with gold routings, and the history that the last one's gold depends on."""

    def gold(queue, priority, hours, **more):
        return {"queue": queue, "priority": priority, "sla_hours": hours, "flags": [], **more}

    outage = {"serial": "CX2-1", "issue_category": "connectivity"}
    history = [outage | {"received": f"2026-09-0{day}"} for day in (1, 2)]
    rows = [
        row("connectivity", routing=gold("TIER1_REMOTE", "P3", 72, repeat_count=1)),
        row("tamper_or_security", routing=gold("FRAUD_RISK", "P1", 2), plan="priority"),
        row("unclear", routing=gold("NEEDS_HUMAN_TRIAGE", None, None)),
        row(
            "connectivity",
            routing=gold("FIELD_SWAP", "P2", 24, repeat_count=3),
            serial="CX2-1",
            received="2026-09-03",
        ),
    ]
    return write(*rows), write(*history, name="history.jsonl")


def test_given_readings_reproduce_every_gold_routing(cli, files):
    tickets, history = files
    done = cli("eval", tickets, "--history", history, "--reader", "given", "--format", "json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["answer_key"] == {
        "unusable": [],
        "contradictions": [],
        "also_trained_on": [],
        "checked": 4,
        "computed": 0,
    }
    assert report["scores"]["all_correct"]["count"] == report["rows"] == 4
    assert report["floor"]["reader"] == "keywords"


def test_the_table_shows_the_floor_and_asks_for_a_missing_history(command, files):
    shown = command("eval", files[0], "--reader", "given").out
    for words in ("--history", "McNemar p", "history miscounted"):
        assert words in shown


def test_the_table_lists_fifty_misses_and_says_where_the_rest_are(command, row, write):
    rows = [row("connectivity", "integration", id=f"miss-{n}") for n in range(51)]
    shown = command("eval", write(*rows), "--reader", "given").out
    assert shown.count("miss-") == 50
    assert "--format json lists all 51." in shown


def test_a_bad_row_is_named_and_the_rest_are_scored(command, tmp_path):
    path = tmp_path / "plain.csv"
    path.write_text("text,label\nOur invoice [/b] is wrong,connectivity\nHello,nonsense\n")
    done = command("eval", path, "--reader", "keywords")
    assert done.code == 1
    assert "plain.csv:3" in done.err
    assert "on 1 row," in done.out
    assert "[/b]" in done.out
    assert "McNemar" not in done.out
