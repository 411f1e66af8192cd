"""Rewriting a desk file to match a document, joining two files, and saying what differs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstread.desk.diff import describe_changes
from firstread.desk.editor import EditError, document_of
from firstread.desk.folder import read_desk
from firstread.desk.merge import Merge
from firstread.desk.rewrite import editable, rewritten
from firstread.desk.schema import DeskSpec

TEXT = """\
# Top.
a: one  # Beside.
list:
  # First.
  - {id: x, n: 1}
  - id: y
    words: [p, q]
blank:
"""
_NAMES = st.sampled_from(["a", "b", "list", "id", "blank", "two: words", "null", "3"])
_VALUES = st.recursive(
    _NAMES | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, min_size=1),
    max_leaves=8,
)


@settings(max_examples=40)
@given(st.dictionaries(_NAMES, _VALUES, min_size=1))
def test_the_text_says_whatever_is_wanted(wanted):
    assert document_of(rewritten(TEXT, wanted)) == wanted


def test_only_what_differs_is_touched():
    document = editable(TEXT)
    document["a"], document["list"][0]["id"] = "two", "z"
    document["list"][1]["words"].append("r")
    expected = TEXT.replace("one", "two").replace("id: x", "id: z").replace("q]", "q, r]")
    assert rewritten(TEXT, document) == expected


def test_one_use_of_an_alias_is_never_changed_along_with_the_other():
    document = editable(text := "a: &both {n: one}\nb: *both\n")
    document["a"]["n"] = "two"
    with pytest.raises(EditError):
        rewritten(text, document)


def test_items_that_both_sides_add_are_kept_in_their_places():
    mine = TEXT.replace("  - id: y", "  - {id: mine}\n  - id: y").replace("q]", "q, r]")
    theirs = TEXT.replace("blank", "  - {id: theirs}\nblank").replace("[p, ", "[")
    assert not Merge(TEXT, mine, theirs).clashes
    items = document_of(Merge(TEXT, mine, theirs).text(prefer_mine=False))["list"]
    assert [item["id"] for item in items] == ["x", "mine", "y", "theirs"]
    assert items[2]["words"] == ["q", "r"]


def test_changing_what_the_other_side_removed_is_a_clash():
    mine, theirs = TEXT.replace("n: 1", "n: 2"), TEXT.replace("  - {id: x, n: 1}\n", "")
    assert [clash.path for clash in Merge(TEXT, mine, theirs).clashes] == [("list", "x")]
    assert "n: 2" in Merge(TEXT, mine, theirs).text(prefer_mine=True)
    assert "id: x" not in Merge(TEXT, mine, theirs).text(prefer_mine=False)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("# A desk", "# The desk", None),
        ("TIER1_REMOTE", "DESK", "Renamed the queue TIER1_REMOTE to DESK."),
        ("repeat_escalation", "again", "Renamed the queue rule repeat_escalation to again."),
        (
            "confidence_below: 0.55",
            "confidence_below: 0.6",
            "The queue rule confidence_floor now applies if the reader is less than 60% sure."
            " It applied if the reader is less than 55% sure.",
        ),
        (
            "queue: BILLING",
            "queue: PAYMENTS_OPS",
            "The queue rule base_table now sends a ticket to PAYMENTS_OPS, not BILLING,"
            " if the theme is billing_or_account.",
        ),
        (
            "P3: 72",
            "P3: 48",
            "On the plan standard, a ticket that is P3 is now due in 48 h, not 72 h.",
        ),
        (" swollen,", "", "The theme hardware_fault no longer has the phrase “swollen”."),
        (
            "tolerance: 0.15",
            "tolerance: 0.2",
            "The setting review.tolerance is now 0.2. It was 0.15.",
        ),
    ],
)
def test_one_change_is_one_sentence(old, new, said):
    desk = read_desk("payments")
    changed = DeskSpec.model_validate(document_of(desk.source.text.replace(old, new)))
    assert describe_changes(desk.spec, changed) == [said] * bool(said)


def test_two_unrelated_desks_can_be_compared():
    one, other = read_desk("payments").spec, read_desk("inbox").spec
    assert "Added the queue bug." in describe_changes(one, other)
    assert "Removed the queue bug." in describe_changes(other, one)
