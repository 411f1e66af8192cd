from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection
from typer.testing import CliRunner

from firstread.cli import app
from firstread.errors import InputError
from firstread.readers.given import GivenReader
from firstread.server.db.locks import write_transaction
from firstread.server.desks import readers
from firstread.server.desks.live import live
from firstread.server.desks.shared import SharedDesk
from firstread.server.tickets.search import search

pytestmark = pytest.mark.postgres_only


def test_a_write_transaction_waits_for_another_processs():
    def update():
        try:
            connection.cursor().execute("SET lock_timeout = '10ms'")
            with write_transaction():
                pass
        finally:
            connection.close()

    with write_transaction(), ThreadPoolExecutor() as other, pytest.raises(OperationalError):
        other.submit(update).result()


def test_what_was_read_is_not_decided_once_another_reader_is_active(submit, monkeypatch):
    read = GivenReader.read

    def overtaken(self, messages):
        SharedDesk().open(None, "keywords")
        return read(self, messages)

    monkeypatch.setattr(GivenReader, "read", overtaken)
    assert submit(lane="live").ticket.ticket.case.reading.reader == "keywords"


def test_a_reader_that_cannot_start_is_not_activated():
    with pytest.raises(InputError):
        SharedDesk().open(None, "nonesuch")
    assert live.follow().reader_name == "given"


def test_a_command_cannot_change_the_reader_of_the_workers(submit, tmp_path):
    submit()
    (rows := tmp_path / "rows.txt").write_text("It is offline.")
    result = CliRunner().invoke(app, ["import", str(rows), "--reader", "keywords"])
    assert "every process on this database" in str(result.exception)


def test_a_model_is_trained_by_only_the_first_to_need_it():
    assert readers.shared_model("own/one", lambda: None) is None
    assert readers.shared_model("own/one", pytest.fail) is None


def test_search_ignores_accents_and_keeps_small_words(submit):
    submit(body="The café is not printing.", **{"from": "dee@example.invalid"})
    submit(body="The cafe is printing.")
    assert search("CAFÉ", 9) == [2, 1]
    assert search("not printing", 9) == search("dee", 9) == [1]
