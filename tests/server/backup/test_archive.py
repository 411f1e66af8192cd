import sqlite3
import stat
import zipfile
from contextlib import closing

import pytest
from django.db import connection

from firstread.server.db.startup import database_path
from firstread.server.tickets.models import StoredTicket

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def backup(command, submit, store, tmp_path):
    """Of one ticket and one learned reader, taken during someone's write."""
    submit()
    (store / "learned").mkdir()
    (store / "learned" / "reader.npz").write_bytes(b"old")
    with closing(sqlite3.connect(database_path())) as writer:
        writer.execute("UPDATE firstread_storedticket SET title = 'never committed'")
        assert command("backup", tmp_path / "backup.zip").exit_code == 0
    submit()
    (store / "learned" / "reader.npz").write_bytes(b"new")
    return tmp_path / "backup.zip"


def test_a_restore_brings_back_the_moment_and_keeps_what_it_replaces(backup, command, store):
    assert command("restore", backup).exit_code == 0
    assert "offline" in StoredTicket.objects.get().title
    assert (store / "learned" / "reader.npz").read_bytes() == b"old"
    (kept,) = store.glob("replaced-*")
    assert (kept / "learned" / "reader.npz").read_bytes() == b"new"
    with closing(sqlite3.connect(kept / "firstread.sqlite3")) as old:
        assert old.execute("SELECT count(*) FROM firstread_storedticket").fetchone() == (2,)


def test_a_backup_is_private_and_never_written_over_a_file(backup, command):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    before = backup.read_bytes()
    assert "never written over" in str(command("backup", backup).exception)
    assert backup.read_bytes() == before


def test_a_restore_mends_a_ruined_store(backup, command):
    connection.close()
    database_path().write_bytes(b"ruined" * 1000)
    assert "firstread restore" in str(command("export").exception)
    assert command("restore", backup).exit_code == 0
    assert StoredTicket.objects.count() == 1


def test_a_restore_is_refused_while_anything_has_the_store_open(backup, cli):
    result = cli("restore", backup)
    assert (result.returncode, "in use" in result.stderr) == (2, True)
    assert StoredTicket.objects.count() == 2


@pytest.mark.parametrize("fault", ["cut short", "one byte", "a stray file", "newer"])
def test_a_bad_backup_changes_nothing(fault, backup, command, store):
    data = bytearray(backup.read_bytes())
    if fault == "a stray file":
        with zipfile.ZipFile(backup, "a") as archive:
            archive.writestr("secret-key", "")
    elif fault == "newer":
        newer = "UPDATE django_migrations SET name = '9999' WHERE name LIKE '0002_triggers%'"
        connection.cursor().execute(newer)
        backup.unlink()
        command("backup", backup)
    else:
        data[len(data) // 2] ^= 0xFF
        backup.write_bytes(data[:-50] if fault == "cut short" else data)
    cause = "newer firstread" if fault == "newer" else "Nothing was changed"
    assert cause in str(command("restore", backup).exception)
    assert StoredTicket.objects.count() == 2
    assert not list(store.glob("replaced-*"))
