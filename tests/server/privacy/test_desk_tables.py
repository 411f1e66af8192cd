import io
import json
from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.desks.publishing import ConflictError, active, latest
from firstread.server.privacy.erasure import erase
from firstread.server.privacy.retention import delete_expired
from firstread.util.progress import Progress
from tests.server.desks.support import EXAMPLES, LONGER, edited, jsonl, make_desk, publish, restore

ADDRESS, WORDS = "quokka@zanzibar.invalid", "The xylophonist broke it"
THEIRS = {"id": "1", "subject": "Help", "body": WORDS, "received": "2020-01-05T10:00:00+00:00"}
THEIRS |= {"from": "Quokka+shop@zanzibar.invalid", "customer_id": "CM-77"}
OTHER = {"id": "2", "body": "No toner", "from": "bo@example.invalid", "received": "2026-09-01"}
LABELLED = {"text": f"Help\n\n{WORDS}", "topic": "laptop"}


@pytest.fixture
def desk(store, tmp_path):
    """The person has no ticket in the store, but a row that has been labelled."""
    folder = make_desk(tmp_path / "desk")
    (folder / "unlabelled.jsonl").write_bytes(jsonl([THEIRS, OTHER]))
    (folder / "examples.jsonl").write_bytes(jsonl([*EXAMPLES, LABELLED]))
    live.open(str(folder), "keywords", Progress())
    return folder


@pytest.mark.parametrize("who", [ADDRESS, "cm 77"])
def test_erasure_reaches_every_version_and_no_restore_undoes_it(desk, who, command, files_holding):
    first, before = latest(), (desk / "unlabelled.jsonl").read_bytes()
    publish({"examples.jsonl": jsonl([LABELLED, *EXAMPLES[1:]])})
    publishing.desk_of(first)
    LearnedReader.objects.create(outcome="adopted", file="one")
    assert json.loads(command("person", "export", who).stdout)["desk_rows"][0]["body"] == WORDS
    assert files_holding("xylophon")
    result = command("person", "erase", who, "--yes")
    assert (result.exit_code, "examples 2" in result.stdout) == (0, True), result.output
    assert LearnedReader.objects.get().retired == "forgotten"
    assert not files_holding("xylophon") and not files_holding("quokka")
    live.refresh()
    assert (active().source, live.problem) == ("erasure", None)
    restore(first.number)
    (desk / "unlabelled.jsonl").write_bytes(before)
    live.refresh()
    assert not files_holding("xylophon")
    assert (desk / "unlabelled.jsonl").read_bytes() == jsonl([OTHER])
    assert (desk / "examples.jsonl").read_bytes() == jsonl(EXAMPLES)


def test_a_row_that_only_an_old_version_has_is_erased(desk, files_holding):
    publish({"unlabelled.jsonl": None, "examples.jsonl": jsonl(EXAMPLES)})
    before = latest()
    assert erase(ADDRESS, "ana").counts["examples"] == 2
    assert (latest(), files_holding("xylophon")) == (before, [])


def test_an_example_that_is_part_of_their_ticket_is_known_by_its_id(desk):
    part, namesake = ({"id": "1", "text": text, "topic": "laptop"} for text in ("broke it", "Hi"))
    publish({"examples-2.jsonl": jsonl([part, namesake])})
    erase(ADDRESS, "ana")
    assert (desk / "examples-2.jsonl").read_bytes() == jsonl([namesake])


def test_only_a_draft_of_a_table_that_was_erased_from_is_out_of_date(desk):
    base = latest().number
    erase(ADDRESS, "ana")
    with pytest.raises(ConflictError, match="erasure"):
        publishing.publish({"examples.jsonl": jsonl([LABELLED])}, base=base, by="bo")
    publishing.publish(edited(*LONGER), base=base, by="bo")


def test_a_workbook_is_listed_and_is_in_no_version_once_it_is_edited(desk):
    def workbook(*rows):
        book, out = Workbook(), io.BytesIO()
        for row in (("text", "topic"), ("The laptop hums", "laptop"), *rows):
            book.active.append(row)
        book.save(out)
        return out.getvalue()

    old = publish({"examples.xlsx": workbook((WORDS, "laptop"))})
    assert erase(ADDRESS, "ana").leftovers == [f"{desk / 'examples.xlsx'}: delete by hand row 3"]
    live.refresh()
    (desk / "examples.xlsx").write_bytes(mended := workbook())
    live.refresh()
    assert not (publishing.desk_of(old).path / "examples.xlsx").exists()
    restore(old.number)
    assert (live.current.folder.path / "examples.xlsx").read_bytes() == mended


def test_a_table_that_excel_saved_as_unicode_text_stays_one(desk):
    head = "text\ttopic\r\nThe laptop hums\tlaptop\r\n"
    publish({"examples.tsv": f"{head}{WORDS}\tlaptop\r\n".encode("utf-16")})
    assert erase(ADDRESS, "ana").leftovers == []
    assert (desk / "examples.tsv").read_bytes() == head.encode("utf-16")


def test_retention_deletes_old_unlabelled_tickets_and_keeps_the_labels(
    desk, monkeypatch, files_holding
):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    first = latest()
    for _ in range(2):
        delete_expired(datetime(2026, 9, 20, tzinfo=UTC))
        live.refresh()
    assert (active().source, active().number) == ("retention", first.number + 1)
    assert not files_holding("quokka")
    assert (desk / "unlabelled.jsonl").read_bytes() == jsonl([OTHER])
    assert WORDS in (desk / "examples.jsonl").read_text()


def test_the_spam_filter_is_trained_again_without_expired_tickets(desk, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    before = live.current.fits.recipe("spam")
    delete_expired(datetime(2026, 9, 20, tzinfo=UTC))
    live.refresh()
    assert live.current.fits.recipe("spam") != before


def test_unlabelled_tickets_expire_in_batches_and_never_late(desk, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "20")
    rows = [{"body": f"Ticket of day {d}", "received": f"2026-09-{d:02}"} for d in (2, 6, 9)]
    publish({"unlabelled.jsonl": jsonl(rows)})
    for day, kept in ((21, rows), (23, rows[2:]), (28, rows[2:])):
        delete_expired(datetime(2026, 9, day, tzinfo=UTC))
        live.refresh()
        assert (desk / "unlabelled.jsonl").read_bytes() == jsonl(kept)
