import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from firstread.failures import state
from firstread.failures.errors import CallError
from firstread.failures.state import State

SCHEMA = "CREATE TABLE IF NOT EXISTS numbers (n INT)"


def add_number():
    with State(SCHEMA).transaction() as db:
        db.execute("INSERT INTO numbers SELECT count(*) FROM numbers")


def test_a_process_never_has_two_connections_to_the_file(monkeypatch):
    """Closing one could drop the other's lock, and let another process write at the same time."""
    open_now, counts, connect = set(), [], sqlite3.connect

    class Counted(sqlite3.Connection):
        def __init__(self, *arguments, **options):
            open_now.add(id(self))
            counts.append(len(open_now))
            super().__init__(*arguments, **options)

        def close(self):
            super().close()
            open_now.remove(id(self))

    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Counted))
    with ThreadPoolExecutor(8) as pool:
        for added in [pool.submit(add_number) for _ in range(24)]:
            added.result()
    assert counts == [1] * 24
    with State(SCHEMA).reading() as db:
        assert [n for (n,) in db.execute("SELECT n FROM numbers")] == list(range(24))


def test_the_wait_for_another_thread_has_a_limit(monkeypatch):
    monkeypatch.setattr(state, "_LOCK_SECONDS", 0.01)
    with (
        ThreadPoolExecutor(1) as pool,
        State(SCHEMA).reading(),
        pytest.raises(CallError, match="database is locked"),
    ):
        pool.submit(add_number).result()
    add_number()
