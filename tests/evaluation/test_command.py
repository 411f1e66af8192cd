import json
from pathlib import Path

DATA = Path(__file__).parents[2] / "benchmarks" / "data" / "payments"


def test_given_readings_reproduce_all_200_gold_routings(cli):
    history = "--history", DATA / "history.jsonl"
    done = cli("eval", DATA / "eval.jsonl", *history, "--reader", "given", "--format", "json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["answer_key"] == {
        "unusable": [],
        "contradictions": [],
        "also_trained_on": [],
        "checked": 200,
        "computed": 0,
    }
    assert report["scores"]["all_correct"]["count"] == report["rows"] == 200
    assert report["floor"]["reader"] == "keywords"


def test_the_table_shows_the_floor_and_asks_for_a_missing_history(cli):
    shown = cli("eval", DATA / "eval.jsonl", "--reader", "given", env={"COLUMNS": "160"}).stdout
    for words in ("--history", "McNemar p", "history miscounted"):
        assert words in shown


def test_a_bad_row_is_named_and_the_rest_are_scored(command, tmp_path):
    path = tmp_path / "plain.csv"
    path.write_text("text,label\nOur invoice [/b] is wrong,connectivity\nHello,nonsense\n")
    done = command("eval", path, "--reader", "keywords")
    assert done.code == 1
    assert "plain.csv:3" in done.err
    assert "on 1 row," in done.out
    assert "[/b]" in done.out
    assert "McNemar" not in done.out
