import stat

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from firstread.errors import FirstreadError
from firstread.readers.given import GivenReader
from firstread.server.accounts.models import AuditEntry
from firstread.server.db import startup
from firstread.server.tickets.actions import OutcomeUpdate, correct, force, record_outcome
from firstread.server.tickets.models import StoredMessage, TicketEvent
from firstread.server.tickets.routing import process_batch
from firstread.server.tickets.spam import restore

ROW = {"issue_category": "connectivity"}
CARD = "4539148803436467"


def reader_that_raises(monkeypatch, error):
    read = GivenReader.read

    def choking(self, messages):
        if any("poison" in message.text for message in messages):
            raise error
        return read(self, messages)

    monkeypatch.setattr(GivenReader, "read", choking)


def test_a_poison_message_fails_alone_and_can_be_tried_again(imported, exported, monkeypatch):
    with monkeypatch.context() as patch:
        reader_that_raises(patch, AttributeError())
        imported(*(ROW | {"body": body} for body in ("First.", "A poison.", "Last.")))
    assert [line["status"] for line in exported()] == ["routed", "failed", "routed"]
    again = restore(StoredMessage.objects.get(status="failed").pk, "ana")
    assert (again.status, again.verdict) == ("routed", "")


def test_a_fault_of_the_machine_leaves_messages_waiting(imported, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError):
        reader_that_raises(patch, OSError())
        imported(ROW | {"body": "A poison."})
    assert process_batch("import") == 1
    assert StoredMessage.objects.get().status == "routed"


def test_history_refuses_change_and_the_audit_log_has_no_ticket_text(submit):
    number = submit(body="Zanzibar is offline.", id="zanzibar", customer_id="zanzibar").ticket.pk
    correct(number, None, "ana", {"issue_category": "integration"})
    force(number, None, "ana", "BILLING", "Zanzibar asked")
    record_outcome(number, None, "ana", OutcomeUpdate(answer="Dear Zanzibar"))
    assert "zanzibar" not in str(list(AuditEntry.objects.values())).lower()
    for change in (
        lambda: AuditEntry.objects.update(actor="nobody"),
        AuditEntry.objects.all().delete,
        lambda: TicketEvent.objects.update(actor=""),
    ):
        with pytest.raises(DatabaseError, match="append-only"):
            change()


def test_a_card_number_is_nowhere_in_the_data_folder(submit, files_holding):
    said = f"card {CARD}"
    columns = ("subject", "body", "from", "channel", "attachments", "queue", "notes")
    number = submit(**dict.fromkeys(columns, said)).ticket.pk
    submit(plan=said)
    submit(issue_category=said)
    submit(confidence=int(CARD))
    force(number, None, "ana", "BILLING", said)
    record_outcome(number, None, "ana", OutcomeUpdate(answer=said))
    assert files_holding("MX4-100001")
    assert not files_holding(CARD)


@pytest.mark.sqlite_only
def test_the_data_folder_is_private_even_if_it_was_made_for_us(tmp_path):
    (folder := tmp_path / "given").mkdir(mode=0o755)
    settings.DATA_FOLDER, connection.settings_dict["NAME"] = folder, folder / "firstread.sqlite3"
    connection.close()
    startup.start()
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [folder, *folder.iterdir()])


@pytest.mark.sqlite_only
def test_a_full_disk_is_explained_and_loses_nothing(command, table, submit):
    submit()
    path = table("tickets.jsonl", [ROW | {"body": f"{n} " + "word " * 2000} for n in range(20)])
    connection.cursor().execute("PRAGMA max_page_count = 1")
    error = command("import", path, "--reader", "given").exception
    assert isinstance(error, FirstreadError)
    assert "Free some space" in str(error)
    assert command("import", path, "--reader", "given").exit_code == 0
    assert StoredMessage.objects.filter(status="routed").count() == 21


@pytest.mark.sqlite_only
def test_a_locked_database_is_explained(command, table, locked):
    with locked():
        result = command("import", table("t.jsonl", [ROW | {"body": "Hi"}]), "--reader", "given")
    assert "Another program is writing" in str(result.exception)


def test_a_newer_database_is_refused():
    connection.cursor().execute(
        "INSERT INTO django_migrations (app, name, applied)"
        " VALUES ('firstread', '9999', '2026-01-01')"
    )
    with pytest.raises(FirstreadError, match="newer firstread"):
        startup.start()


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0, skip_checks=True)


@pytest.mark.sqlite_only
def test_the_migrations_leave_the_triggers():
    found = connection.cursor().execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
    assert {name for (name,) in found} >= {
        *("audit_is_fixed", "audit_is_kept", "event_is_fixed"),
        *("search_added", "search_dropped", "search_changed"),
    }
