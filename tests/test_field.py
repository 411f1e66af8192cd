"""Each file in fixtures/field stands for a kind of fault. It is routed by the real command."""

import json
import sys
from pathlib import Path

import pytest

from firstread.cli import main

FIELD = Path(__file__).parent / "fixtures" / "field"
CASES = list(map(json.loads, (FIELD / "expected.jsonl").read_bytes().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['file']}:{c['check'].get('line', 1)}")
def test_a_field_case_is_right(case, monkeypatch, capsys):
    monkeypatch.chdir(FIELD)
    arguments = ["route", case["file"], "--format", "jsonl", *case["args"]]
    monkeypatch.setattr(sys, "argv", ["firstread", *arguments])
    # typer installs its own.
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    with pytest.raises(SystemExit) as ended:
        main()
    assert not ended.value.code
    check = dict(case["check"])
    printed = capsys.readouterr().out.splitlines()[check.pop("line", 1) - 1]
    line = json.loads(printed)
    assert [words for words in check.pop("text_has", ()) if words not in line["text"]] == []
    assert [words for words in check.pop("text_lacks", ()) if words in line["text"]] == []
    assert [words for words in check.pop("line_lacks", ()) if words in printed] == []
    assert line["status"] in check.pop("status_in", [line["status"]])
    assert set(check.pop("flags_have", ())) <= set(line["flags"])
    assert {name: line[name] for name in check} == check
