import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from firstread.desk.editor import EditError, Insert, Move, Put, Remove, apply_edits
from firstread.desk.source import load


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("name: a  # kept\n", {}),
        ("name: a  # kept", {}),
        ("# kept\nreader:\nname: a\n", {}),
        ("reader: {}  # kept\nname: a\n", {}),
        ("reader: {encoder: e}  # kept\nname: a\n", {"encoder": "e"}),
        ("reader:\n  # kept\n  encoder: e\nname: a\n", {"encoder": "e"}),
        ("reader:\n  tuned: old  # kept\n  encoder: é\nname: a\n", {"encoder": "é"}),
    ],
)
def test_a_key_is_set_and_all_else_is_kept(text, others):
    edited = apply_edits(text, [Put(("reader", "tuned"), "0123")])[0]
    assert YAML(typ="safe").load(edited) == {"name": "a", "reader": {"tuned": "0123", **others}}
    assert "# kept" in edited


BLOCK = """\
# top
rules:
  # about one
  - id: one  # first
    when: {a: 1}
    seen: 2026-01-02
    grade: low  # why low

  # about two
  - id: two
    because: >-
      folded
      text
    grade: high

# about themes
themes:
  x:
  é: {phrases: [a b, c]}
last: 1
"""
FLOW = """\
{rules: [{id: one, when: {a: 1}, seen: 2026-01-02, grade: low},  # first
         {id: two, grade: high}],
 themes: {x: , é: {phrases: [a b, c]}}}
"""
UNINDENTED = """\
rules:
- seen: 2026-01-02
  id: one  # first
  when:
    a: 1
  grade: low
-
  id: two
  grade: high
themes:
    x:  # none yet
    é:
        phrases:
        - a b
        - c"""
STYLES = [BLOCK, BLOCK.replace("\n", "\r\n"), FLOW, UNINDENTED]
EDITS = [
    Put(("rules", "one", "grade"), "high"),
    Put(("rules", "two", "locked"), True),
    Put(("rules", "one", "when", 0, "b"), {"not": "x"}),
    Put(("themes", "x", "retired"), "2026-09-30"),
    Put(("themes", "new"), {"description": "a: b, #c " * 9, "phrases": ["some words"] * 20}),
    Put(("review", "floors", "mismatches"), 4),
    Insert(("rules",), {"id": "zero", "when": [{"a": 0.5}]}, before="one"),
    Insert(("rules",), {"id": "half"}, before="two"),
    Insert(("rules",), {"id": "three"}),
    Insert(("themes", "é", "phrases"), "no"),
    Remove(("rules", "one", "seen")),
    Remove(("themes", "é", "phrases", "a b")),
    Move(("rules", "one")),
]


def comments(text):
    return sorted(re.findall(r"# [\w ]+", text))


@pytest.mark.parametrize("text", STYLES, ids=["block", "crlf", "flow", "unindented"])
@settings(max_examples=40)
@given(edits=st.lists(st.sampled_from(EDITS), min_size=1, max_size=5, unique_by=id))
def test_any_edits_keep_the_comments_and_can_be_undone(text, edits):
    changed, undo = apply_edits(text, edits)
    assert load(changed) != load(text)
    assert comments(changed) == comments(text)
    assert ("\r\n" in changed) == ("\r\n" in text)
    assert load(apply_edits(changed, undo)[0]) == load(text)


@pytest.mark.parametrize("edit", EDITS[:-1], ids=str)
def test_an_undo_gives_back_the_very_text(edit):
    assert apply_edits(*apply_edits(BLOCK, [edit]))[0] == BLOCK


def test_a_new_rule_goes_above_the_comments_of_the_rule_it_displaces():
    changed, _ = apply_edits(
        BLOCK, [Insert(("rules",), {"id": "half", "grade": "low"}, before="two")]
    )
    assert "\n\n  - id: half\n    grade: low\n\n  # about two\n  - id: two\n" in changed


@given(st.text())
def test_any_text_stays_text(words):
    changed, _ = apply_edits(BLOCK, [Put(("themes", "x"), {"description": words})])
    assert load(changed)["themes"]["x"] == {"description": words}


def test_a_value_that_an_alias_shares_is_not_edited():
    with pytest.raises(EditError, match="alias"):
        apply_edits("one: &same {grade: low}\ntwo: *same\n", [Put(("one", "grade"), "high")])


def test_an_edit_of_what_is_gone_says_so():
    with pytest.raises(EditError, match=r"rules\.gone is not in the desk"):
        apply_edits(BLOCK, [Insert(("rules",), {"id": "new"}, before="gone")])
