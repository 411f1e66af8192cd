import csv
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest

from firstread import Progress, TableOptions
from firstread.intake.inputs import Intake
from firstread.starter import start_desk

EXPORTS = Path(__file__).parents[1] / "fixtures" / "exports"
NOW = datetime(2027, 1, 1, tzinfo=UTC)
OPENED = datetime(2026, 9, 15, 13, 5, tzinfo=UTC)
MIA = "mia@fernbakery.example.invalid"
BODY = "The screen of our handheld is cracked."


class Notes(Progress, list):
    def note(self, sentence):
        self.append(sentence)


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def read(desk, notes):
    def run(data, by_line=False, **options):
        intake = Intake(desk.spec, NOW, TableOptions(**options), progress=notes)
        data = data.encode() if isinstance(data, str) else data
        source = io.BytesIO(data) if isinstance(data, bytes) else data
        return list(intake.from_any(source, by_line=by_line))

    return run


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("path", sorted(EXPORTS.iterdir()), ids=lambda path: path.name)
def test_an_export_is_read_from_a_file_a_pipe_and_a_workbook(read, path):
    sources = [path, path.read_bytes()]
    if path.suffix == ".csv":
        separator = ";" if "glpi" in path.name else ","
        rows = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=separator)
        sources.append(workbook(Tickets=rows))
    for source in sources:
        (message,) = read(source)
        assert message.id.endswith("551") and message.id != "10551"
        assert (message.subject, message.received) == ("Screen cracked", OPENED)
        assert BODY in message.body or path.name == "zendesk.csv"
        assert "&#" not in message.body and "new one" not in message.body
        assert message.sender == (None if path.name == "glpi.json" else MIA)


@pytest.mark.parametrize("by_line", [False, True])
@pytest.mark.parametrize(
    ("headings", "cells", "sender"),
    [
        ("From,From Email", f"Mia Holt,{MIA}", MIA),
        ("Requester,Login", f"Mia Holt,{MIA}", MIA),
        ("Assignee email,Nadawca", f"sam@example.invalid,{MIA}", MIA),
        ("from,email", f"{MIA},other@example.invalid", MIA),
        ("Email,Email", f",{MIA}", MIA),
        ("from,Cc", f"Mia Holt,{MIA}", "Mia Holt"),
        ("One,Other", f"{MIA},other@example.invalid", None),
    ],
)
def test_the_sender_is_the_customers_address(read, headings, cells, sender, by_line):
    (message,) = read(f"id,body,{headings}\n1,Offline,{cells}\n", by_line)
    assert message.sender == sender


@pytest.mark.parametrize(
    ("headings", "cells", "received"),
    [
        ("Updated,Logged on", "2026-09-16 09:00,2026-09-15 14:05", OPENED),
        ("Opened,Date/Time Opened", "yes,2026-09-15 14:05", OPENED),
        ("Due,Data wpisu", "2026-09-16 09:00,2026-09-15 14:05", OPENED),
        ("Updated,Due date", "2026-09-16 09:00,2026-09-15 14:05", NOW),
        ("Bought,Created by", "2024-02-01,Sam", NOW),
    ],
)
def test_the_time_is_when_the_ticket_was_opened(read, headings, cells, received):
    assert read(f"id,body,{headings}\n1,Offline,{cells}\n")[0].received == received


def test_jiras_day_is_never_taken_for_its_year(read):
    (message,) = read("Summary,Created\nOffline,03/Feb/26 12:05 AM\n")
    assert message.received == datetime(2026, 2, 3, 0, 5, tzinfo=UTC)


def test_the_body_is_the_customers_prose(read):
    table = f"id,subject,Resolution,Site,What happened\n1,Hi,{BODY},The Old Mill In Leeds,{BODY}!\n"
    assert read(table)[0].body == f"{BODY}!"
    assert read(f"id,Message,Description\n1,3,{BODY}\n")[0].body == BODY
    assert read("Summary,Comment,Comment\nOffline,15/Sep/26 2:10 PM;sam;On it,\n")[0].body == ""


def test_a_map_beats_the_contents(read):
    table = f"id,body,Name,Email\n1,Offline,Mia Holt,{MIA}\n"
    assert read(table, renames={"from": "Name"})[0].sender == "Mia Holt"
    assert "'Txt'" in read("id,subject\n1,Offline\n", renames={"body": "Txt"})[0].cause


def test_a_sheet_with_only_titles_is_read_if_no_other_has_tickets(read):
    cover, titles = [["Summary"], ["Two tickets"]], [["id", "Title"], [7, "Offline"]]
    assert [m.id for m in read(workbook(Cover=cover, Open=titles))] == ["7"]
    assert [m.id for m in read(workbook(Open=titles, All=[["id", "body"], [8, "Slow"]]))] == ["8"]


@pytest.mark.parametrize("count", ["2", "1.0", "Yes", "3 files", "0"])
def test_a_count_of_attachments_is_no_name(read, count):
    assert read(f"id,body,Attachments\n1,Offline,{count}\n")[0].attachments == ()


def test_attachments_keep_their_names(read):
    names = [
        a.name for f in ("jira.csv", "freshdesk.json") for a in read(EXPORTS / f)[0].attachments
    ]
    assert names == ["front.jpg", "back.jpg", "front.jpg"]


def test_an_object_with_its_own_text_is_not_unwrapped(read):
    (message,) = read(json.dumps({"body": "Offline", "fields": {"plan": "gold", "body": "No"}}))
    assert (message.body, message.record.plan) == ("Offline", None)


def test_one_note_names_the_columns_and_what_is_missing(read, notes):
    read("Ticket ID,body\n1,Offline\n2,Slow\n")
    assert notes == [
        "stdin: using id=Ticket ID, body."
        " No date column, so clocks start now (--map received=HEADING)."
        " No sender column (--map from=HEADING)."
    ]


def test_a_text_gets_no_note(read, notes):
    read(["Offline", {"body": "Slow"}])
    read("Offline\nSlow\n", by_line=True)
    assert notes == []


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "I was charged £20 twice"),
        ("cp1252", "Das Gerät lässt sich nicht öffnen"),
        ("cp1250", "Drukarka nie działa"),
        ("cp1250", "Terminál nefunguje, prosím o pomoc s připojením"),
        ("cp1251", "Терминал не работает"),
        ("cp932", "端末が動きません"),
        ("utf-16", "端末が動きません"),
        ("utf-16-le", "Drukarka nie działa"),
        ("utf-8", "£5 café"),
    ],
)
def test_one_foreign_row_among_many_is_decoded_and_noted(read, notes, encoding, text):
    table = "id,body\n" + "1,The printer will not print\n" * 20 + f'2,"{text}"\n'
    assert read(table.encode(encoding))[-1].body == text
    assert any("is read as" in note for note in notes) == (encoding != "utf-8")


@pytest.mark.parametrize(
    "heading", ["Assignment group", "Attribué à - Groupe de techniciens", "Case Reason"]
)
def test_a_group_is_a_label(save, tmp_path, heading):
    rows = "".join(f"Fault {n},Incident,{('Network', 'Hardware')[n % 2]}\n" for n in range(12))
    table = save(f"Short description,Type,{heading}\n{rows}")
    assert set(start_desk(tmp_path / "it", examples=table).spec.main.values) >= {
        "Network",
        "Hardware",
    }


def test_a_stranger_has_an_address_in_another_column(read):
    table = f"Subject,Contact: Email,Web Email\nOffline,{MIA},\nSlow,,new@example.invalid\n"
    assert [message.sender for message in read(table)] == [MIA, "new@example.invalid"]


def test_an_error_quotes_no_part_of_a_card(read, save):
    (failure,) = read(save("Charged twice on 4012 8888 8888 1881,x\nSlow,y\n"))
    assert "no body column" in failure.cause and "8888" not in failure.cause


@pytest.mark.parametrize(
    ("number", "subject"),
    [("Case Number", "Case Title"), ("RequestID", "Problem Summary"), ("Ticketnummer", "Betreff")],
)
def test_other_helpdesks_names_for_the_id_and_subject(read, number, subject):
    (message,) = read(f"{number},{subject},Status\n4410,Screen cracked,Open\n")
    assert (message.id, message.subject) == ("4410", "Screen cracked")
