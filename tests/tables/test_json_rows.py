import json

import pytest

ROWS = [{"id": 1, "body": "Offline, }"}, {"id": 2.0, "body": "Rolls"}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
SAVED = {
    "lines": LINES,
    "list": json.dumps(ROWS),
    "indented": json.dumps(ROWS, indent=2),
    "wrapped": json.dumps({"count": 2, "tickets": ROWS}, indent=2),
    "utf-16": LINES.encode("utf-16"),
    "joined files": LINES.replace("{", "\ufeff{"),
    "fence and comments": f"```json\n// export\n\n{LINES}```\n",
    "last comma in a list": json.dumps(ROWS, indent=2).replace("\n]", ",\n]"),
    "last comma in an object": LINES.replace("}\n", ",}\n"),
}


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize("way", SAVED)
def test_json_reads_the_same_however_it_was_saved_or_named(route, way, name):
    routings = route(SAVED[way], name)
    assert [(r.id, r.text) for r in routings] == [("1", "Offline, }"), ("2", "Rolls")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"body": "cut sh', "not valid JSON"),
        ('{"body": ["a"]}', "should be text"),
        ('{"notes": "a"}', "--map body=KEY"),
        ('{"body": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deeply"),
    ],
    ids=["broken", "list", "no body", "deep"],
)
def test_a_bad_line_fails_alone_even_when_it_is_the_first(route, line, cause):
    bad, *good = route(f"{line}\n{LINES}", "t.jsonl")
    assert "t.jsonl:1: " in bad.reason and cause in bad.reason
    assert [r.status for r in good] == ["routed", "routed"]


def test_deep_nesting_in_an_unused_column_does_no_harm(route):
    line = '{"body": "Offline", "confidence": ' + "[" * 600 + "]" * 600 + "}"
    assert route(line, "t.jsonl")[0].status == "routed"


def test_a_broken_document_names_the_line(route):
    assert "line 3" in route('[\n{"body": "a"}\n{"body": "b"}\n]', "t.json")[0].reason


def test_nested_keys_are_columns(route):
    line = '{"body": "Offline", "requester": {"email": "Dee@example.invalid"}}'
    assert route(line, "t.jsonl")[0].sender == "dee@example.invalid"
