import io
import json
import zipfile
from datetime import timedelta

import openpyxl
import pytest
from django.utils import timezone

from firstread.server.privacy.erasure import erase
from firstread.server.privacy.retention import delete_expired
from firstread.server.setup import files, tables
from firstread.server.setup.models import SetupRow, SetupTheme, SetupTicket, SetupUpload
from tests.server.setup.invented import CARD, THEMES, TICKETS, export, mail, mbox

TEXTS = list(TICKETS)
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4


def zipped(contents, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return out.getvalue()


def kept():
    return set(SetupTicket.objects.values_list("text", flat=True))


def test_several_files_and_a_zip_are_read_and_what_is_left_out_is_said(lead):
    inside = {"Maildir/cur/1.host:2,S": mail(TEXTS[3], 3), "photo.png": PNG, "__MACOSX/._x": b"x"}
    lead.upload(
        old_mbox=mbox([*TEXTS[:2], TEXTS[0]]),
        one_eml=mail(TEXTS[2], 9),
        note_txt=TEXTS[4].encode(),
        more_zip=zipped(inside),
    )
    assert kept() == set(TEXTS[:5])
    page = lead.see("/setup/tickets")
    assert "old.mbox and 3 more" in page and "1 copies" in page
    assert "photo.png: it is not a kind of file that holds tickets" in page


def test_a_table_waits_for_its_columns_which_can_be_corrected_with_a_preview(lead):
    lead.upload(export_csv=export(labelled=True, headings=("Nr", "Wer", "Wann", "Worum", "Wohin")))
    table = SetupUpload.objects.get()
    assert not kept() and table.headings == ["Nr", "Wer", "Wann", "Worum", "Wohin"]
    assert TEXTS[0] in lead.see(f"/setup/tickets/{table.pk}?body=Worum")
    assert TEXTS[0] not in lead.see(f"/setup/tickets/{table.pk}?body=Wohin")
    assert "Choose the column that holds" in lead.confirm(body="", subject="")
    assert "is not read yet" in lead.post("/setup/live").text
    lead.confirm(body="Worum", label="Wohin", **{"from": "Wer"})
    assert dict(SetupTicket.objects.values_list("text", "theme__name")) == TICKETS
    assert not SetupRow.objects.exists()


def test_a_label_column_gives_themes_labels_and_an_estimate_at_once(lead):
    more = [("Is the shop open on Sundays?", "N/A"), ("Money back for my gloves.", "refunds ")]
    lead.bring(labelled=True, more=more)
    assert {*SetupTheme.objects.values_list("name", flat=True)} == {*THEMES}
    assert SetupTicket.objects.exclude(theme=None).count() == len(TICKETS) + 1
    assert " of 37 tickets that were drawn at random" in lead.see("/setup/labels")


def test_a_column_that_cannot_be_labels_is_handed_back(lead):
    lead.upload(export_csv=export(labelled=True, more=[("Hello there, anyone?", "x" * 200)]))
    lead.confirm()
    assert "that column does not hold teams or topics" in lead.see("/setup/tickets")
    assert not SetupTheme.objects.exists()
    lead.confirm(label="")
    assert len(kept()) == len(TICKETS) + 1


def test_workbooks_json_and_alike_tables_in_a_zip(lead):
    book = openpyxl.Workbook()
    for row in (["Report of March"], [], ["Subject", "Description"], ["Hi", TEXTS[0]]):
        book.active.append(row)
    book.save(workbook := io.BytesIO())
    nested = json.dumps({"tickets": [{"description": TEXTS[1], "via": {"channel": "web"}}]})
    months = {f"{n}.csv": f"Message;Created\n{TEXTS[n]};yesterday\n" for n in (2, 3)}
    lead.upload(a_xlsx=workbook.getvalue(), b_json=nested.encode(), c_zip=zipped(months))
    assert [each.name for each in SetupUpload.objects.order_by("pk")][2:] == ["2.csv and more"]
    for _ in range(3):
        lead.confirm()
    assert kept() == {f"Hi\n\n{TEXTS[0]}", *TEXTS[1:4]}


def test_too_many_rows_are_sampled_from_the_whole_table(lead, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 12)
    lead.bring()
    assert len(kept()) == 12 and kept() - set(TEXTS[:12])
    assert "Of its 36 rows, 12 were taken at random" in lead.see("/setup/tickets")


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a_csv", b"", "a.csv is empty"),
        ("a_mbox", b" \r\n", "a.mbox is empty"),
        ("a_csv", b"Subject,Message\n", "it has no rows under its headings"),
        ("a_png", PNG, "a.png is not a kind of file that holds tickets"),
        ("a_csv", PNG, "No tickets were kept"),
        ("a_xlsx", zipped({"x": b"y"}), "cannot read the workbook"),
        ("a_zip", PNG, "is not a zip file"),
        ("a_zip", zipped({}), "a.zip is empty"),
        ("a_zip", zipped({"a.pdf": PNG}), "there are no tickets to learn from"),
        ("a_zip", zipped({"a.mbox": bytes(2**21)}), "it unpacks to more than 1 MB"),
        ("a_zip", zipped({"a.txt": b"Hello"}, zipfile.ZIP_BZIP2), "packed in an unusual way"),
        ("a_mbox", b"x" * 50_001, "That is too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_useless_upload_gets_a_clear_message_and_costs_nothing(
    lead, monkeypatch, name, data, said
):
    monkeypatch.setattr(files, "MOST_BYTES", 50_000)
    monkeypatch.setattr(files, "MOST_UNPACKED_MEGABYTES", 1)
    lead.themes(new="Refunds\nRepairs")
    assert said in lead.upload(**{name: data}) + lead.see("/setup/tickets")
    assert SetupTheme.objects.count() == 2 and not kept()


def test_a_zip_that_understates_its_size_is_not_unpacked(lead):
    honest = zipped({"a.txt": b"a" * 5_000_000})
    lying = honest.replace((5_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    lead.upload(a_zip=lying)
    assert "a.zip is damaged" in lead.see("/setup/tickets")


def test_an_upload_that_a_restart_cut_off_says_so_and_blocks_nothing(lead):
    long_ago = timezone.now() - timedelta(minutes=5)
    SetupUpload.objects.create(setup_id=1, name="a.mbox", state="reading", heard_at=long_ago)
    assert "Please upload it again" in lead.see("/setup/tickets")
    lead.name_themes()
    lead.go_live()


def test_no_card_number_is_ever_stored(lead, files_holding):
    paid = f"I paid for the trailer with {CARD}, please look."
    lead.upload(export_csv=export(more=[(paid, "")]), a_eml=mail(f"Another: {paid}"))
    assert files_holding("for the trailer") and not files_holding(CARD)
    lead.confirm()
    lead.name_themes()
    lead.go_live()
    assert files_holding("for the trailer") and not files_holding(CARD)


@pytest.mark.parametrize("stage", ["unconfirmed", "kept", "live"])
def test_erasure_reaches_a_labelled_ticket_by_its_sender(lead, files_holding, stage):
    theirs = f"Refund my {stage} unicycle at once, please."
    lead.upload(export_csv=export(labelled=True, more=[(theirs, "Refunds")]))
    if stage != "unconfirmed":
        lead.confirm()
    if stage == "live":
        lead.go_live()
    assert files_holding(theirs)
    erase("rider36@example.invalid", "test")
    assert not files_holding(theirs) and files_holding("rider35@")


def test_retention_reaches_kept_tickets_and_refuses_older_ones(lead, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    lead.bring()
    assert len(kept()) == 30 and "6 older than this server keeps" in lead.see("/setup/tickets")
    delete_expired(timezone.now() + timedelta(days=20))
    assert kept() == set(TEXTS[:10])


def test_removing_an_upload_removes_its_tickets(lead, files_holding):
    lead.upload(a_eml=mail("My tandem has not come."))
    lead.post(f"/setup/tickets/{SetupUpload.objects.get().pk}/remove")
    assert not kept() and not files_holding("My tandem")
