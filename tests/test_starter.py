import csv
import json
import re

import pytest

from firstread import load_desk
from firstread.api import check_desk
from firstread.desk.examples import read_examples
from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.readers.local.training.examples import training_examples
from firstread.starter import start_desk
from firstread.util.progress import Progress
from firstread.util.statistics import Rate


class Heard(Progress):
    def __init__(self):
        self.lines = []
        self.note = self.skipped = self.lines.append


@pytest.fixture
def labelled(tmp_path):
    """A file with three texts for each label, which share a word of their own."""

    def write(*labels):
        path = tmp_path / "labelled.csv"
        with path.open("w", encoding="utf-8", newline="") as out:
            table = csv.writer(out)
            table.writerow(["text", "label"])
            for number, label in enumerate(labels):
                table.writerows([[f"word{chr(97 + number)} {n}", label] for n in range(3)])
        return path

    return write


def test_a_labelled_file_is_all_that_a_desk_needs(cli, labelled, tmp_path):
    desk = tmp_path / "my desk"
    assert cli("init", desk, "--examples", labelled("Billing", "Bug")).returncode == 0
    assert "is sound" in cli("check", desk).stdout
    assert load_desk(desk).route("about wordb", reader="keywords").queue == "Bug"


@pytest.mark.parametrize(
    "labels",
    [
        ("true", "false", "None", "No"),
        ("0", "01", "1.0", "17:30", "2024-01-01"),
        ("C", "C++", "C#"),
        ("a: b", "#x", "- y", "*z", "{q}", "$name", "it's", '"q"', "~"),
        ("請求", "🔥", "💰", "Ошибка"),
        ("NEEDS_HUMAN_TRIAGE", "other"),
    ],
)
def test_awkward_labels_are_kept_as_written(labelled, tmp_path, labels):
    path, desk = labelled(*labels), tmp_path / "desk"
    assert set(start_desk(desk, examples=path).spec.main.values) == set(labels)
    assert check_desk(desk) == []
    scores = load_desk(desk).evaluate(path, reader="keywords").scores
    assert scores.all_correct == Rate(3 * len(labels), 3 * len(labels))


def test_spellings_of_one_label_become_one_queue(labelled, tmp_path):
    path = labelled("Late order", "Late order", "late_order", " LATE\x7fORDER. ", "Bug")
    assert list(start_desk(tmp_path / "desk", examples=path).spec.queues) == ["Bug", "Late order"]


def test_unlabelled_rows_overlong_labels_and_rare_labels_are_reported(labelled, tmp_path):
    path, heard = labelled("a", "a", "b", "", "NULL", "N/A", "long " * 300), Heard()
    assert list(start_desk(tmp_path / "desk", examples=path, progress=heard).spec.queues) == [
        "a",
        "b",
    ]
    said = "\n".join(heard.lines)
    assert "9 rows of labelled.csv have no label" in said
    assert "labelled.csv:20: a label needs" in said
    assert said.endswith("read poorly: b")


def test_card_numbers_do_not_reach_the_desk(tmp_path):
    path = tmp_path / "labelled.csv"
    path.write_text("text,label\nMy card 4111 1111 1111 1111 failed,a\nHello,b\n")
    start_desk(tmp_path / "desk", examples=path)
    assert not any("4111 1111" in file.read_text() for file in (tmp_path / "desk").iterdir())


@pytest.mark.parametrize(
    ("labels", "like", "cause"),
    [
        ((), None, "no row with both"),
        (("only",), None, "needs 2 to 500"),
        (("a", "b"), "inbox", "leave out --from"),
    ],
)
def test_an_unusable_file_leaves_nothing_behind(labelled, tmp_path, labels, like, cause):
    with pytest.raises(InputError, match=cause):
        start_desk(tmp_path / "desk", like=like, examples=labelled(*labels), progress=Heard())
    assert not (tmp_path / "desk").exists()


@pytest.mark.parametrize(("like", "original"), [(None, "payments"), ("inbox", "inbox")])
def test_a_copy_has_the_rules_of_its_original(tmp_path, like, original):
    assert start_desk(tmp_path, like=like).spec.version == read_desk(original).spec.version


def test_own_examples_are_added_to_those_of_the_copied_desk(labelled, tmp_path):
    start_desk(tmp_path / "one", like="inbox", examples=labelled("Bug"))
    copy = start_desk(tmp_path / "two", like=str(tmp_path / "one"), examples=labelled("docs"))
    assert len(read_examples(copy)) == len(read_examples(read_desk("inbox"))) + 6
    first = (copy.path / "examples-own.jsonl").read_text().splitlines()[0]
    assert json.loads(first) == {"body": "worda 0", "topic": "bug"}


def test_an_existing_desk_is_never_overwritten(cli, tmp_path):
    (tmp_path / "desk.yaml").write_text("mine: true")
    done = cli("init", tmp_path)
    assert done.returncode == 2
    assert "already holds a desk" in done.stderr
    assert (tmp_path / "desk.yaml").read_text() == "mine: true"


def test_check_names_the_line_of_a_mistake_in_a_new_desk(cli, labelled, tmp_path):
    path = start_desk(tmp_path / "desk", examples=labelled("a", "b")).path / "desk.yaml"
    lines = path.read_text().replace("priority: normal", "priority: normall").splitlines()
    path.write_text("\n".join(lines))
    done = cli("check", path.parent)
    assert done.returncode == 2
    line = lines.index("    priority: normall") + 1
    assert f"desk.yaml:{line}: unknown priority 'normall'" in done.stderr


def test_the_starters_commented_lines_work_once_their_marks_are_removed(labelled, tmp_path):
    path = start_desk(tmp_path / "desk", examples=labelled("a", "b")).path / "desk.yaml"
    pattern = r"^( *)#(?=calendar|- id|  (office|when|priority):|    hours)"
    path.write_text(re.sub(pattern, r"\1", path.read_text(), flags=re.MULTILINE))
    assert check_desk(path) == []
    routing = load_desk(path).route("worda outage", reader="keywords", received="2027-01-02 10:00")
    assert f"{routing.due_at:%a %H:%M}" == "Mon 10:00"


def test_a_helpdesks_own_headings_are_understood(tmp_path):
    (file := tmp_path / "export.csv").write_text(
        "Ticket #,Short description,Description,Category\nHD-1,Jam,tray,Printer\nHD-2,Off,lid,PC"
    )
    start_desk(tmp_path / "desk", examples=file)
    first, _ = load_desk(tmp_path / "desk").route_many([file], reader="keywords")
    assert (first.id, first.text.split()) == ("HD-1", ["Jam", "tray"])


def test_a_map_that_is_the_wrong_way_round_is_put_right(cli, tmp_path):
    (file := tmp_path / "export.csv").write_text("Notes,Category\ntray,Printer\nlid,Laptop")
    done = cli("init", tmp_path / "desk", "--examples", file, "--map", "Notes=body")
    assert "--map body=Notes" in done.stderr


def test_a_forgotten_desk_option_is_pointed_out(cli, labelled, tmp_path):
    start_desk(tmp_path / "my desk", examples=labelled("a", "b"))
    assert "add --desk 'my desk'" in cli("prompt", "a ticket", cwd=tmp_path).stderr
    assert not cli("check", "my desk", cwd=tmp_path).stderr


def test_phrases_found_in_a_rare_labels_examples_do_not_give_them_away(labelled, tmp_path):
    desk = start_desk(tmp_path / "desk", examples=labelled("first", "second"))
    assert desk.spec.main.values["first"].phrases == ("worda",)
    examples = training_examples(desk.spec, read_examples(desk))
    assert [each.text for each in examples if each.part is None] == ["first", "second"]


@pytest.mark.parametrize("row", [",bug", "It crashes," + "x" * 121])
def test_a_bad_row_is_named_by_its_file_and_line(tmp_path, row):
    path = tmp_path / "rows.csv"
    path.write_text(f"body,label\n{row}\n")
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}:2: "):
        start_desk(tmp_path / "desk", examples=path)


@pytest.mark.parametrize("filler", ["i have the", "ich habe das"])
def test_words_that_every_label_has_are_no_phrases_of_a_large_one(tmp_path, filler):
    rows = [f"{filler} password,access"] * 80 + [f"{filler} invoice,billing"] * 20
    (path := tmp_path / "rows.csv").write_text("\n".join(["body,label", *rows]))
    phrases = start_desk(tmp_path / "desk", examples=path).spec.main.values["access"].phrases
    assert phrases and all("password" in phrase for phrase in phrases)


def test_everyday_words_are_no_phrases_however_few_the_rows(tmp_path):
    rows = "body,label\nI was sent the invoice,billing\nIt crashes when we save,bug\n"
    (path := tmp_path / "rows.csv").write_text(rows)
    values = start_desk(tmp_path / "desk", examples=path).spec.main.values
    phrases = {phrase for value in values.values() for phrase in value.phrases}
    assert {"invoice", "crashes"} <= phrases
    assert not phrases & {"i", "was", "i was", "the", "it", "when", "we", "when we"}
