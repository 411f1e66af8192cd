import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from firstread import data
from firstread.desk.examples import read_examples
from firstread.server.editor import uploads
from firstread.server.editor.examples import list_examples
from firstread.server.editor.models import ExampleChange
from firstread.server.editor.suspects import check_labels_when_asked
from tests.server.editor.support import words_of

CARD = "4111 1111 1111 1111"
ROWS = [
    {"text": "Where is my parcel", "topic": "refund", "labelled_by": "model", "note": "a"},
    {"text": f"Refund, please, to {CARD}", "topic": "refund", "labelled_by": "", "note": "b"},
    {"text": "Junk row", "topic": "fraud", "labelled_by": "", "note": "c"},
]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
CSV = "Our examples\r\ntext;topic;labelled_by;note\r\n" + "".join(
    ";".join(r.values()) + "\r\n" for r in ROWS
)


def change(lead, button, words, **more):
    keys = [each.row.key for each in list_examples(lead.desk) if words in each.row.body]
    return words_of(lead.press("/desk/examples", button, ticked=keys, **more))


def upload(lead, name, content, **typed):
    file = SimpleUploadedFile(name, content)
    return lead.client.post("/desk/examples/add", {"file": file, **typed}, follow=True)


def test_examples_are_searched_and_shown_masked(lead, serve):
    serve(files={"examples.jsonl": JSONL})
    assert CARD not in lead.read("/desk/examples")
    assert "1 of 3 examples" in lead.read("/desk/examples?q=PLEASE+refund")
    assert "0 of 3 examples" in lead.read("/desk/examples?q=4111")
    assert "parcel refund model-labelled" in lead.read("/desk/examples?show=model&page=x")


@pytest.mark.parametrize(
    ("name", "content", "kept_as"),
    [
        ("examples.jsonl", JSONL, "examples.jsonl"),
        ("examples.csv", CSV, "examples.csv"),
        ("examples.json", json.dumps(ROWS, indent=1), "examples.json.jsonl"),
    ],
)
def test_relabelling_and_deleting_reach_the_table(lead, serve, name, content, kept_as):
    folder = serve(files={name: content})
    assert "model-labelled" not in change(lead, "Relabel", "parcel", label="delivery")
    change(lead, "Delete", "Junk")
    assert "Relabelled 1 example. Deleted 1 example." in lead.read("/desk/publish")
    desk = lead.publish()
    assert [each.facts["topic"] for each in read_examples(desk)] == ["delivery", "refund"]
    assert [path.name for path in desk.tables("examples")] == [kept_as]
    written = (folder / kept_as).read_bytes().decode()
    assert "model" not in written
    if kept_as == name:
        assert content.splitlines(keepends=True)[-2] in written
        assert written.count("note") == (1 if "csv" in name else 2)


def test_undoing_the_only_change_leaves_no_draft(lead, serve):
    serve(files={"examples.jsonl": JSONL})
    change(lead, "Delete", "Junk")
    change(lead, "Undo", "Junk")
    assert not lead.desk.draft


def test_another_leads_label_is_not_silently_replaced(lead, other, serve):
    serve(files={"examples.jsonl": JSONL})
    change(lead, "Relabel", "Junk", label="delivery")
    change(other, "Relabel", "Junk", label="refund")
    other.publish()
    assert "An example's theme" in lead.read("/desk/publish")
    lead.press("/desk/publish", "keep mine")
    assert read_examples(lead.publish())[-1].facts == {"topic": "delivery"}


def test_an_upload_is_masked_and_its_bad_rows_are_named(lead, serve, files_holding):
    serve()
    table = f"text,theme\nCharged on {CARD},Refund\nHello,weather\nNo label,\n"
    said = words_of(upload(lead, "more.csv", table.encode()))
    assert "Added 1 example" in said and "'weather'" in said and "it has no theme" in said
    assert "already has that text" in words_of(upload(lead, "more.csv", table.encode()))
    assert [each.facts for each in read_examples(lead.publish())] == [{"topic": "refund"}]
    assert not files_holding(CARD)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", b"", "The file is empty."),
        ("a.csv", b"text,theme\n", "The file has no rows."),
        ("a.pdf", b"%PDF-1.4", "a.pdf is not a table"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(200), "cannot be read as examples"),
        ("a.xlsx", b"PK\x03\x04" + bytes(200), "cannot be read as examples"),
        ("a.csv", b"x" * (uploads.MOST_BYTES + 1), "larger than 20 MB"),
        ("a.csv", b"text\n" + b"hello\n" * (uploads.MOST_ROWS + 1), "more than 20,000 rows"),
    ],
    ids=range(7),
)
def test_a_bad_upload_loses_nothing_that_was_typed(lead, serve, name, content, said):
    serve()
    page = upload(lead, name, content, text="It never came", theme="delivery")
    assert said in words_of(page)
    assert "It never came" in page.text and 'value="delivery" selected' in page.text
    assert not lead.desk.draft


def test_export_and_erasure_reach_a_drafts_examples(lead, serve, command, files_holding):
    serve()
    upload(lead, "a.csv", b"text,theme,from\nQuokkas ate it,refund,jo@example.invalid\nHi,fraud,\n")
    (row,) = json.loads(command("person", "export", "jo@example.invalid").stdout)["desk_rows"]
    assert (row["body"], ExampleChange.objects.count()) == ("Quokkas ate it", 2)
    assert command("person", "erase", "jo@example.invalid", "--yes").exit_code == 0
    assert [each.cells["body"] for each in ExampleChange.objects.all()] == ["Hi"]
    assert not files_holding("Quokkas")


def test_a_lead_goes_through_the_examples_that_look_mislabelled(lead, serve):
    lines = (data.DESKS / "inbox" / "examples.jsonl").read_text("utf-8").splitlines()
    themes = {"billing": "refund", "bug": "delivery"}
    rows = [
        r | {"topic": themes[r["topic"]]} for r in map(json.loads, lines) if r["topic"] in themes
    ]
    wrong = "Please refund the invoice, we were charged twice for our subscription."
    rows = [*rows[::3], {"body": wrong, "topic": "delivery"}]
    serve(files={"examples.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    url = "/desk/examples/mislabelled"
    assert "Checking the labels" in words_of(lead.press(url, "Check the labels"))
    check_labels_when_asked()
    assert f"{wrong} Labelled delivery, but read as refund" in lead.read(url)
    assert wrong not in words_of(lead.press(url, "Relabel"))
    assert [change.label for change in lead.desk.changes.values()] == ["refund"]
