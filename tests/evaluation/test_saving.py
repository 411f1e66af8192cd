import json

import pytest

from firstread.evaluation.runs.run import Run

GIVEN = "--reader", "given"
READ = {"issue_category": "connectivity", "confidence": 0.9, "why": "It will not connect."}


def all_correct(done):
    return json.loads(done.out)["scores"]["all_correct"]["count"]


def test_without_a_path_each_run_gets_its_own_file(command, write, row, tmp_path):
    path = write(row("connectivity"))
    assert command("eval", path, "--save", *GIVEN).code == 0
    assert command("eval", path, *GIVEN, "--report", "--save").code == 0
    assert [Run.load(each).reader for each in (tmp_path / "runs").iterdir()] == ["given"] * 2
    assert (tmp_path / "report.html").exists()


def test_a_run_and_a_page_replace_their_own_kind(command, write, row):
    for _ in range(2):
        places = "--save", "new/a.json", "--report", "a.html"
        assert command("eval", write(row("connectivity")), *GIVEN, *places).code == 0


@pytest.mark.parametrize("option", ["--save", "--report"])
@pytest.mark.parametrize("content", [b"", b"{}", b"<html>Mine</html>", b"\xff\x00\x01"])
def test_another_file_is_refused_before_the_run(command, write, row, tmp_path, option, content):
    (mine := tmp_path / "mine.html").write_bytes(content)
    done = command("eval", write(row("connectivity")), *GIVEN, option, mine)
    assert (done.code, done.out, mine.read_bytes()) == (2, "", content)


def test_a_run_is_saved_though_its_output_is_cut_off(command, write, row, tmp_path, monkeypatch):
    def leave(_):
        raise SystemExit(141)

    monkeypatch.setattr("firstread.cli.evaluation.print_json", leave)
    command("eval", write(row("connectivity")), *GIVEN, "--format", "json", "--save", "a.json")
    assert (tmp_path / "a.json").exists()


def test_an_llm_run_is_rescored_without_a_call(
    command, write, row, provider, desk_with, tmp_path, monkeypatch
):
    provider.play(READ)
    common = "eval", write(row("connectivity")), "--desk", desk_with(), "--format", "json"
    first = command(*common, "--reader", "llm", "--save", "a.json")
    run = Run.load(tmp_path / "a.json")
    assert (run.model, run.usage.input_tokens, run.usage.cost) == ("test-model", 1000, None)
    assert json.loads(run.readings[0].reading.call.reply) == READ

    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path / "no-cache"))
    assert command(*common, "--rescore", "a.json").out == first.out
    assert command(*common, "--rescore", "a.json", "--raw").code == 2
    assert len(provider.requests) == 1


def test_rows_with_the_same_text_keep_their_own_readings(command, write, row):
    rows = row("connectivity"), row("hardware_fault"), row("integration", confidence="lots")
    command("eval", write(*rows), *GIVEN, "--save", "a.json")
    for path in write(*rows), write(*rows[::-1]), write(*rows[::-1], name="moved.jsonl"):
        done = command("eval", path, "--rescore", "a.json", "--format", "json")
        assert all_correct(done) == 2
        assert json.loads(done.out)["scores"]["causes"] == {"failed": 1}


def test_corrected_gold_is_scored_against_the_saved_readings(command, write, row):
    before = row("connectivity", "integration"), row("hardware_fault")
    command("eval", write(*before), *GIVEN, "--save", "a.json")
    corrected = write(row("connectivity"), row("hardware_fault"))
    assert all_correct(command("eval", corrected, "--rescore", "a.json", "--format", "json")) == 2


def test_a_new_text_fails_and_another_desk_is_refused(command, write, row):
    command("eval", write(row("connectivity")), *GIVEN, "--save", "a.json")
    done = command("eval", write(row("connectivity", body="new")), "--rescore", "a.json")
    assert done.code == 1
    assert "no reading of this text" in done.out
    bug = write({"text": "qq zz", "label": "bug"})
    done = command("eval", bug, "--desk", "inbox", "--rescore", "a.json")
    assert done.code == 2
    assert "--desk" in done.err
