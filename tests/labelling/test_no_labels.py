"""A desk that starts from names and unlabelled tickets."""

import csv
import io
import json

import pytest

from firstread import load_desk
from firstread.desk.examples import read_examples
from firstread.desk.folder import read_desk
from firstread.desk.unlabelled import read_unlabelled
from firstread.encoders import ENGLISH_ENCODER
from firstread.errors import InputError
from firstread.starter import read_themes, start_desk, take_in
from firstread.tables.table import TableOptions
from firstread.util.progress import Progress

NAMES = {"Billing, refunds": "", "Café": ""}


def start(folder, rows, **more):
    return start_desk(folder, tickets=take_in(rows, TableOptions()), **more)


def test_the_reader_learns_words_that_no_name_has(started):
    desk = load_desk(started)
    texts = [f"I have a problem with my {word} again" for word in ("receipt", "courier", "login")]
    assert [desk.route(text).queue for text in texts] == ["Invoice", "Parcel", "Password"]


def test_guesses_are_never_reported_as_accuracy(started):
    assert load_desk(started).train().unmeasured


def test_names_alone_route_a_plain_ticket(tmp_path, from_hub):
    from_hub(ENGLISH_ENCODER)
    themes = {"Billing": "", "Delivery": "", "Team Blue": "Trouble signing in to an account"}
    start_desk(tmp_path / "desk", themes=themes)
    texts = ["My last invoice is too high", "My parcel never came", "I forgot my password"]
    assert [each.queue for each in load_desk(tmp_path / "desk").route_many(texts)] == list(themes)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_saved_suggestions_are_learnt_and_not_suggested_again(cli, started, tickets, format):
    # As a shell makes it, before the command runs.
    (saved := started / f"examples-1.{format}").touch()
    out = cli("suggest", "--desk", started, "--count", "9", "--format", format).stdout
    rows = (
        csv.DictReader(io.StringIO(out)) if format == "csv" else map(json.loads, out.splitlines())
    )
    known = {t["id"]: {"id": t["id"], "text": t["body"], "label": t["theme"]} for t in tickets}
    assert len(rows := list(rows)) == 9
    assert rows == [known[row["id"]] for row in rows]
    assert len({row["label"] for row in rows}) == 3

    saved.write_text(out)
    assert len(read_examples(read_desk(started))) == 9
    rest = load_desk(started).suggest(1_000)
    assert sorted(row["id"] for row in [*rows, *rest]) == sorted(known)


def test_suggest_says_where_unlabelled_tickets_go(cli):
    done = cli("suggest", "--desk", "inbox")
    assert done.returncode == 2
    assert "has no unlabelled tickets" in done.stderr


def test_tickets_alone_give_themes_with_names(tmp_path, tickets, from_hub):
    from_hub(ENGLISH_ENCODER)
    desk = start(tmp_path / "desk", [{"body": row["body"]} for row in tickets[:45]])
    theme_of = {row["body"]: row["theme"] for row in tickets}
    examples = read_examples(desk)
    pairs = {(each.facts["label"], theme_of[each.text]) for each in examples}
    assert len(pairs) == len(desk.spec.themes) >= 3
    assert not any(name.startswith("Theme") for name in desk.spec.themes)
    assert all(each.is_model_labelled for each in examples)


def test_only_masked_openings_of_tickets_are_kept(tmp_path):
    rows = [
        {"id": "1", "body": "My card 4111 1111 1111 1111 was charged", "plan": "gold"},
        {"id": "2", "body": "Thanks, that worked", "parent_id": "1"},
        {"id": "3", "body": "Where is my parcel?", "from": "dee@example.invalid"},
        {"id": "4", "body": "where is my parcel"},
        {"id": "5", "subject": "Automatic reply: order", "body": "I am out of the office."},
    ]
    desk = start(tmp_path / "desk", rows, themes=NAMES)
    assert [each.id for each in read_unlabelled(desk)] == ["1", "3"]
    kept = (desk.path / "unlabelled.jsonl").read_text()
    assert "4111 1111" not in kept
    assert "dee@example.invalid" in kept
    assert "/unlabelled*" in (desk.path / ".gitignore").read_text().split()


def test_a_bad_row_is_reported_and_the_rest_are_kept(tmp_path):
    progress, heard = Progress(), []
    progress.skipped = heard.append
    desk = start(tmp_path / "d", [{"body": ""}, "Where is it?"], themes=NAMES, progress=progress)
    assert len(heard) == len(read_unlabelled(desk)) == 1


@pytest.mark.parametrize(
    ("rows", "more", "cause"),
    [
        ([], {"themes": NAMES}, "no tickets to learn from"),
        (["one", "two"], {}, "10 different tickets or more"),
        (["one"], {"themes": NAMES, "like": "inbox"}, "leave out --from or --themes"),
    ],
)
def test_too_little_to_start_from_leaves_nothing_behind(tmp_path, rows, more, cause):
    with pytest.raises(InputError, match=cause):
        start(tmp_path / "desk", rows, **more)
    assert not (tmp_path / "desk").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "Billing, refunds\nCafé\n".encode()),
        ("t.txt", "\r\n Billing, refunds \r\n\r\nCafé\r\ncafé".encode("utf-8-sig")),
        ("t", "Billing, refunds\rCafé".encode("utf-16")),
        ("t.csv", 'name\n"Billing, refunds"\nCafé\n'.encode()),
        ("t.csv", "Team;Description\nBilling, refunds;\nCafé;\n;\n".encode()),
        ("t.jsonl", b'{"name": "Billing, refunds"}\n{"name": "Caf\\u00e9"}'),
    ],
)
def test_a_list_of_themes_is_read_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_themes(tmp_path / name) == NAMES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.txt", "Billing, Delivery", "2 themes or more, one a line"),
        ("t.txt", "\n".join(f"t{n}" for n in range(501)), "500 themes"),
        ("t.txt", "a\n" + "b" * 121, "1 to 120 characters"),
        ("t.csv", "name,description\na,\n,about what?\n", "row 3: .* no name"),
    ],
)
def test_a_list_that_cannot_be_used_says_why(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        read_themes(tmp_path / name)


def test_examples_join_the_named_themes_in_their_spelling(tmp_path):
    (table := tmp_path / "past.csv").write_text("text,label\nA flat white,CAFÉ\nIt broke,Bug\n")
    desk = start_desk(tmp_path / "desk", themes=NAMES, examples=table)
    assert desk.spec.themes == (*NAMES, "Bug")
    assert [each.facts["label"] for each in read_examples(desk)] == ["Café", "Bug"]
