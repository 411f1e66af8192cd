"""What `train` reports, and how `--precision` acts on it."""

import json
import random
import re

import pytest

from firstread import InputError, load_desk
from firstread.readers.local.training.precision import floor_of
from tests.readers.local.training.conftest import EXAMPLES, add_examples, edit

FLOOR_ROW = re.compile(r"^(0\.\d\d) +([\d.]+)% +([\d.]+)% *(.*?) *$", re.MULTILINE)


@pytest.fixture
def uneven(folder):
    """Two thirds of its examples are plain, and the others could be about anything."""
    dice, topics = random.Random(0), list(EXAMPLES)
    for room in range(50):
        add_examples(folder, *((f"{topic} trouble in room {room}", topic) for topic in topics))
    for room in range(75):
        add_examples(folder, (f"something is wrong at desk {100 + room}", dice.choice(topics)))
    return folder


def test_the_report_names_confusions_and_examples_that_look_mislabelled(folder, cli):
    for topic in EXAMPLES:
        add_examples(folder, *((f"{topic} trouble in room {n}", topic) for n in range(40)))
    add_examples(folder, ("printer trouble in room 99", "password"))
    report = json.loads(cli("train", "--desk", folder, "--format", "json").stdout)
    assert report["suspects"][0]["origin"] == "examples.jsonl:136"
    confusion = {"labelled": "password", "read": "printer", "count": 1}
    assert confusion in report["facts"]["topic"]["confusions"]
    table = cli("train", "--desk", folder).stdout
    assert "looks mislabelled" in table
    assert "examples.jsonl:136" in table


def test_one_row_a_theme_gives_no_score(folder, cli):
    (folder / "examples.jsonl").unlink()
    add_examples(folder, *((texts[0], topic) for topic, texts in EXAMPLES.items()))
    done = cli("train", "--desk", folder)
    assert done.returncode == 0
    assert "cannot be measured" in done.stdout
    assert "%" not in done.stdout
    with pytest.raises(InputError, match="no precision can be promised"):
        load_desk(folder).train(precision=0.9)


def test_copies_of_one_row_a_theme_give_no_score_either(folder):
    (folder / "examples.jsonl").unlink()
    add_examples(folder, *[(texts[0], topic) for topic, texts in EXAMPLES.items()] * 10)
    assert load_desk(folder).train().unmeasured


def test_the_same_text_with_different_labels_is_named(folder, cli):
    add_examples(
        folder, ("i FORGOT my  password", "laptop"), ("Printer is out of toner again", "printer")
    )
    shown = cli("train", "--desk", folder).stdout
    assert re.search(
        r"I forgot my password +password \(examples.jsonl:11\), laptop \(examples.jsonl:16\)", shown
    )
    assert "toner" not in shown


def test_the_trade_between_answering_and_being_right_is_shown(uneven, cli):
    rows = FLOOR_ROW.findall(cli("train", "--desk", uneven).stdout)
    floors = {floor: (float(answered), float(right)) for floor, answered, right, _ in rows}
    assert [row[0] for row in rows if row[3] == "the desk's floor"] == ["0.55"]
    assert floors["0.00"][0] == 100 and 70 < floors["0.00"][1] < 85
    assert 55 < floors["0.70"][0] < 80 and floors["0.70"][1] > 90


@pytest.mark.parametrize("precision", ["95", "0.95"])
def test_a_precision_sets_the_lowest_floor_that_reaches_it(uneven, cli, precision):
    edit(uneven, "0.55}], queue: triage}", "0.01}], queue: triage}  # ours")
    before, vague = (uneven / "desk.yaml").read_text(), "something is wrong at desk 999"
    assert load_desk(uneven).route(vague).queue == "desk"
    done = cli("train", "--desk", uneven, "--precision", precision, "--format", "json")
    floor = floor_of((desk := load_desk(uneven)).spec)
    assert f"now refuses under a confidence of {floor}." in done.stderr
    assert (uneven / "desk.yaml").read_text() == before.replace("0.01", str(floor))
    right = {each["confidence"]: each["right"] for each in json.loads(done.stdout)["floors"]}
    assert right[floor]["count"] >= 0.95 * right[floor]["of"]
    assert right[floor]["of"] >= 150
    assert desk.route(vague).queue == "triage"
    assert desk.route("printer trouble in room 999").queue == "desk"


def test_a_precision_leaves_the_floor_of_one_theme_alone(uneven):
    own = "  - {id: careful, when: {topic: laptop, confidence_below: 0.99}, queue: triage}\n"
    edit(uneven, "  - {id: rest", own + "  - {id: rest")
    load_desk(uneven).train(precision=0.5)
    assert own in (uneven / "desk.yaml").read_text()
    assert 0 < floor_of(load_desk(uneven).spec) < 0.55


def test_a_precision_that_the_examples_cannot_show_changes_nothing(uneven):
    before = (uneven / "desk.yaml").read_text()
    with pytest.raises(InputError, match=r"support a precision of 9\d% at most"):
        load_desk(uneven).train(precision=0.9999)
    assert (uneven / "desk.yaml").read_text() == before


@pytest.mark.parametrize("precision", ["0", "100", "1", "-5", "nan"])
def test_a_precision_must_be_a_share(folder, cli, precision):
    done = cli("train", "--desk", folder, f"--precision={precision}")
    assert done.returncode == 2
    assert "above 0% and below 100%" in done.stderr


def test_a_precision_needs_a_rule_with_a_floor(folder, notes):
    edit(folder, ", {confidence_below: 0.55}", "")
    with pytest.raises(InputError, match="no queue rule sends a ticket to triage by"):
        load_desk(folder, progress=notes).train(precision=0.9)
    assert "Training" not in notes.heard


def test_a_built_in_desks_floor_is_not_set_in_place():
    with pytest.raises(InputError, match="read-only"):
        load_desk("inbox").train(precision=0.9)
