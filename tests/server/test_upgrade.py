"""The store, desk and backup of release 0.1.0 open whole. Their README lists the tickets."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.forms import model_to_dict
from django.test import Client, override_settings

from firstread.language.detection import language_of
from firstread.message import Message, Record
from firstread.readers.local.model import Model
from firstread.server.db import startup
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.desks.readers import save_model
from firstread.server.tickets.actions import correct
from firstread.server.tickets.events import replay
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.search import search
from firstread.server.tickets.timeline import timeline
from firstread.util.progress import Progress

RELEASED = Path(__file__).parents[1] / "fixtures" / "released"
TOKEN = "firstread__u-7gYjfosXtdk2YlW42F635ZhNDolt0_j5XphOeK3A"
LONG_THREAD = 81


@pytest.fixture
def desk(tmp_path):
    return str(shutil.copytree(RELEASED / "desk", tmp_path / "desk"))


@pytest.fixture
def upgraded(store, desk):
    """Puts the released store in place of the test's own, and starts on it."""
    connection.close()
    if connection.vendor == "postgresql":
        lines = gzip.decompress((RELEASED / "postgres.sql.gz").read_bytes()).decode().split("\n")
        dump = "\n".join(line for line in lines if not line.startswith(("\\restrict", "\\unres")))
        connection.ensure_connection()
        connection.connection.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {dump}")
        connection.close()
    else:
        shutil.rmtree(store)
        shutil.copytree(RELEASED / "home", store)
    startup.start()
    live.open(desk, "given", Progress())


def assert_same_export(printed):
    lines, released = (
        [json.loads(line) for line in text.splitlines()]
        for text in (printed, (RELEASED / "export.jsonl").read_text("utf-8"))
    )
    # That release cut a long thread down to the parts that its rules matched.
    long = [line for line in lines if line["number"] == LONG_THREAD]
    assert long[0]["thread"] == "\n\n".join(line["text"] for line in long)
    released[lines.index(long[0])]["thread"] = long[0]["thread"]
    # Nor did it know languages.
    assert {line.pop("language") for line in lines} >= {"en"}
    assert lines == released


def test_the_export_is_the_same(upgraded, command):
    assert_same_export(command("export").stdout)


@pytest.mark.sqlite_only
def test_the_backup_restores_to_the_same_export(cli):
    connection.close()
    assert cli("restore", RELEASED / "backup.zip").returncode == 0
    assert_same_export(cli("export").stdout)


def test_stored_tickets_get_their_language(upgraded):
    found = {
        (each.language, language_of(each.ticket.case.text)) for each in StoredTicket.objects.all()
    }
    assert ("en", "en") in found
    assert all(stored == (detected or "") for stored, detected in found)


def test_each_ticket_is_its_events_and_gives_the_columns_that_it_had(upgraded):
    assert StoredTicket.objects.count() == 93
    for stored in StoredTicket.objects.all():
        columns = model_to_dict(stored, exclude=["snapshot", "words"])
        assert replay(stored) == stored.ticket
        stored.project(stored.ticket)
        assert model_to_dict(stored, exclude=["snapshot", "words"]) == columns


@pytest.mark.sqlite_only
def test_a_ticket_whose_opening_message_was_erased_is_upgraded(store, desk):
    connection.close()
    shutil.rmtree(store)
    shutil.copytree(RELEASED / "home", store)
    with closing(sqlite3.connect(store / "firstread.sqlite3")) as released, released:
        openings = "FROM firstread_storedmessage WHERE ticket_id IN (56, 80) AND status = 'routed'"
        released.execute(
            f"DELETE FROM firstread_fingerprint WHERE message_id IN (SELECT id {openings})"
        )
        released.execute(f"DELETE {openings}")
    startup.start()
    live.open(desk, "given", Progress())
    for number, replies in ((56, 0), (80, 3)):
        stored = StoredTicket.objects.get(pk=number)
        assert (stored.ticket.case.text, len(stored.ticket.case.replies)) == ("", replies)
        assert replay(stored) == stored.ticket


def test_the_timeline_has_what_was_done_before(upgraded):
    def titles(number):
        return [entry.title for entry in reversed(timeline(StoredTicket.objects.get(pk=number)))]

    assert titles(66) == ["received", "corrected", "confirmed", "the customer replied"]
    assert titles(68) == ["received", "queue forced", "corrected"]
    assert titles(69) == ["received", "the customer replied", "routed again after a reply"]
    answered = StoredTicket.objects.get(pk=74)
    assert answered.outcome["answer"] in [each.after for each in timeline(answered)[0].changes]
    assert titles(79) == ["received", "marked as spam", "restored"]
    assert titles(85) == ["received", "joined an incident", "dispatch held", "confirmed in bulk"]


def test_decisions_from_before_the_upgrade_stand(upgraded, submit):
    corrected, forced, raised = (StoredTicket.objects.get(pk=number) for number in (64, 63, 69))
    reply = {
        "from": corrected.sender,
        "customer_id": corrected.customer_id,
        "parent_id": corrected.ref,
        "received": (corrected.received + timedelta(days=1)).isoformat(),
    }
    now = submit(**reply, issue_category="hardware_fault").ticket
    assert (now.pk, now.theme) == (64, corrected.theme)
    device = Record(forced.customer_id, forced.plan, ("MX-40",), "MX4-7")
    assert correct(63, None, "arun", record=device).queue == forced.queue
    now = correct(69, None, "arun", {"symptom_hardware": "printer"})
    assert (now.due_at, replay(now)) == (raised.due_at, now.ticket)


@override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.PBKDF2PasswordHasher"])
def test_people_tokens_search_and_pages_still_work(upgraded):
    client = Client(headers={"host": "127.0.0.1"})
    assert client.login(name="lena", password="released-lead-password")
    for number in range(55, 94):
        assert client.get(f"/tickets/{number}").status_code == 200
    for page in ("/", "/incidents/1", "/review", "/learning", "/automation", "/findings"):
        assert client.get(page).status_code == 200
    answer = client.get("/api/v1/tickets/63", headers={"authorization": f"Bearer {TOKEN}"})
    assert answer.json()["confirmation"]["how"] == "forced"
    assert 65 in search(StoredTicket.objects.get(pk=65).customer_id, 99)


def test_the_learned_reader_is_still_the_one_in_use(upgraded, desk):
    live.open(desk, "local", Progress())
    ticket = Message("new", "", StoredTicket.objects.last().received, body="It has gone offline.")
    (reading,) = live.current.reader.read([ticket])
    assert reading.reader_version == LearnedReader.objects.get(pk=1).version


def test_a_learned_reader_that_needs_an_encoder_still_reads_as_it_did(from_hub, tmp_path, submit):
    folder = shutil.copytree(RELEASED / "with-encoder", tmp_path / "released")
    was = json.loads((folder / "learned.json").read_text())
    from_hub("Xenova/all-MiniLM-L6-v2")
    save_model("reader-1.npz", Model.load(folder / "learned.npz"))
    LearnedReader.objects.create(
        kind="reader", outcome="adopted", file="reader-1.npz", fit=was["fit"]
    )
    live.open(str(folder / "desk"), "local", Progress())
    for text, (topic, confidence) in was["readings"].items():
        stored = submit(body=text, plan=None, device_family=None, serial=None).ticket
        reading = stored.ticket.case.reading
        assert (stored.theme, reading.reader_version) == (topic, was["version"])
        assert reading.confidence == pytest.approx(confidence, abs=0.03)


def test_the_released_export_is_a_ledger_with_no_bad_line(desk, cli):
    replayed = cli("replay", "--ledger", RELEASED / "export.jsonl", "--desk", desk)
    assert (replayed.returncode, replayed.stderr) == (0, "")
