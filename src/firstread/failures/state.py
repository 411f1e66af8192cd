"""State that processes share through a small SQLite file, and the ledger of failures kept in it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from firstread.failures.errors import Action, CallError, FailureReport, Tier
from firstread.settings import home

_LOCK_SECONDS = 30
_connection_locks: dict[Path, threading.Lock] = {}
_REPORTS_KEPT = 1_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS failure_records (signal TEXT PRIMARY KEY, count INT, first_seen REAL);
CREATE TABLE IF NOT EXISTS failure_reports (
    at REAL, signal TEXT, tier TEXT, attempts INT, action TEXT, count INT, first_seen REAL,
    detail TEXT);
CREATE TABLE IF NOT EXISTS pauses (account TEXT PRIMARY KEY, signal TEXT, until REAL)
"""


def state_file() -> Path:
    return home() / "state.sqlite3"


class State:
    """A SQLite file that is opened for each use. Any fault in it raises a CallError."""

    def __init__(self, schema: str, path: Path | None = None) -> None:
        """`schema` creates the caller's tables if they do not exist."""
        self._schema, self._path = schema, path or state_file()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that holds the write lock, and commit if the block succeeds."""
        with self.reading() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in autocommit mode. Uses of one file must not be nested."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                _only_connection(self._path),
                closing(sqlite3.connect(self._path, _LOCK_SECONDS, isolation_level=None)) as db,
            ):
                # Every time, since the file may have been deleted under a running process.
                db.executescript(self._schema)
                yield db
        except (sqlite3.Error, OSError) as error:
            detail = f"{self._path}: {error}"
            raise CallError("state_unusable", Tier.DATA_INTEGRITY, detail) from error


@contextmanager
def _only_connection(path: Path) -> Iterator[None]:
    """Wait until no other thread of this process has the file open.

    Closing any descriptor of a file drops all of the process's POSIX locks on it. SQLite guards
    against that, but looks for other threads' locks a moment before it closes (`unixClose`). A
    lock that is taken in between is lost, and two processes then write at once.
    """
    lock = _connection_locks.setdefault(path, threading.Lock())
    if not lock.acquire(timeout=_LOCK_SECONDS):
        raise sqlite3.OperationalError("database is locked")
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True, slots=True)
class Tally:
    count: int
    first_seen: datetime
    is_over_budget: bool


@dataclass(frozen=True, slots=True)
class Pause:
    signal: str
    until: datetime


class Ledger:
    """The failure counts, reports and pauses of all services."""

    def __init__(self, path: Path | None = None) -> None:
        self._state = State(_SCHEMA, path)

    def count(self, signal: str, now: datetime, max_count: int, window: timedelta) -> Tally:
        """Add one failure to a signal's count, and return the tally.

        Going over budget resets the count, so that a failure that goes on is escalated again.
        """
        with self._state.transaction() as db:
            count, first_seen = db.execute(
                "INSERT INTO failure_records VALUES (?, 1, ?) ON CONFLICT DO UPDATE"
                " SET count = count + 1 RETURNING count, first_seen",
                (signal, now.timestamp()),
            ).fetchall()[0]
            if is_over := count > max_count or now - _time(first_seen) > window:
                db.execute("DELETE FROM failure_records WHERE signal = ?", (signal,))
        return Tally(count, _time(first_seen), is_over)

    def add_report(self, report: FailureReport) -> None:
        row = [part.timestamp() if isinstance(part, datetime) else part for part in astuple(report)]
        with self._state.transaction() as db:
            added = db.execute("INSERT INTO failure_reports VALUES (?,?,?,?,?,?,?,?)", row)
            oldest = (added.lastrowid or 0) - _REPORTS_KEPT
            db.execute("DELETE FROM failure_reports WHERE rowid <= ?", (oldest,))

    def reports(self) -> list[FailureReport]:
        """Return the reports that are kept, newest first."""
        with self._state.reading() as db:
            rows = db.execute("SELECT * FROM failure_reports ORDER BY rowid DESC").fetchall()
        return [
            FailureReport(
                _time(at), signal, Tier(tier), tries, Action(did), n, _time(first), detail
            )
            for at, signal, tier, tries, did, n, first, detail in rows
        ]

    def pause(self, account: str, pause: Pause) -> None:
        with self._state.transaction() as db:
            row = account, pause.signal, pause.until.timestamp()
            db.execute("REPLACE INTO pauses VALUES (?, ?, ?)", row)

    def pauses(self, now: datetime) -> dict[str, Pause]:
        """Return the pauses in force, by account."""
        with self._state.reading() as db:
            rows = db.execute("SELECT * FROM pauses WHERE until > ?", (now.timestamp(),)).fetchall()
        return {account: Pause(signal, _time(until)) for account, signal, until in rows}

    def resume(self) -> None:
        """Lift every pause."""
        with self._state.transaction() as db:
            db.execute("DELETE FROM pauses")


def _time(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
