import pytest

from firstread import load_desk
from firstread.desk.folder import read_desk
from firstread.errors import DeskError


def test_a_missing_desk_names_the_built_in_ones(tmp_path):
    with pytest.raises(DeskError, match=r"has no desk\.yaml.*inbox"):
        load_desk(tmp_path)


def test_a_blank_optional_section_is_empty(edited):
    spec = load_desk(edited("inbox", "name: inbox", "name: inbox\nflag_rules:\ndevices:")).spec
    assert (spec.flag_rules, spec.devices) == ((), {})


@pytest.mark.parametrize(
    ("when", "matching", "other"),
    [
        ("customer_id: 00123", {"customer_id": "00123"}, {"customer_id": "123"}),
        ("channel: phone", {"channel": "Phone"}, {}),
        ("channel: {not: [phone, chat]}", {}, {"channel": "chat"}),
        ("mentions: 1.10", {"subject": "Version 1.10"}, {"subject": "Version 1.1"}),
    ],
)
def test_a_condition_means_what_was_written(edited, when, matching, other):
    rules = f"name: inbox\nflag_rules: [{{id: seen, when: {{{when}}}}}]"
    desk = load_desk(edited("inbox", "name: inbox", rules))
    assert desk.route("Hi", reader="given", topic="bug", **matching).flags == ("seen",)
    assert desk.route("Hi", reader="given", topic="bug", **other).flags == ()


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("name: payments", "name: payments  # ours", False),
        ("a stranger gets", "a newcomer gets", False),
        ("0.55", "0.6", True),
        ("taking_payments: false\n", "taking_payments: true\n", True),
        ("{not: consumable_supply}", "consumable_supply", True),
    ],
)
def test_the_version_follows_the_rules_and_not_comments_or_cases(edited, old, new, changes):
    version = load_desk(edited("payments", old, new)).spec.version
    assert (version != load_desk("payments").spec.version) == changes


def test_a_built_in_desk_says_how_to_copy_it():
    assert "`firstread init DIR --from inbox`" in read_desk("inbox").read_only_message
