"""Locks that work on either database: the store's write lock, and named locks for long work."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.db import Error, OperationalError, connection, transaction
from filelock import FileLock, Timeout

from firstread.server.db import is_postgresql

REVIEW_LOCK = "review"

_NAMESPACE = int.from_bytes(b"1std")
_sqlite_writers = threading.RLock()


@contextmanager
def write_transaction() -> Iterator[None]:
    """Open a transaction that holds the store's one write lock until it ends.

    Use it, or `@write_transaction()`, for any step that writes according to what it has read.
    Such steps run one at a time across all processes, and may be nested. On PostgreSQL, a write
    that is made outside one does not wait for the lock.
    """
    if is_postgresql():
        with transaction.atomic():
            query_column("SELECT pg_advisory_xact_lock(%s, %s)", *lock_key("writing"))
            yield
    elif connection.in_atomic_block:
        # SQLite's transactions begin IMMEDIATE, so the outer one has the lock already.
        with transaction.atomic():
            yield
    else:
        with _sqlite_queue(), transaction.atomic():
            yield


@contextmanager
def _sqlite_queue() -> Iterator[None]:
    """Wait behind this process's other writers.

    SQLite waits by sleeping and trying again, so in a burst its lock lies idle, and the writer
    that has waited longest tries least often. Other processes are still waited for in that way.
    """
    if not _sqlite_writers.acquire(timeout=connection.settings_dict["OPTIONS"]["timeout"]):
        raise OperationalError("database is locked")
    try:
        yield
    finally:
        _sqlite_writers.release()


@contextmanager
def named_lock(name: str, *, wait: bool) -> Iterator[bool]:
    """Take a named lock, and yield whether the caller has it. It is freed if its holder dies."""
    lock = FileLock(settings.DATA_FOLDER / f"{name}.lock", timeout=-1 if wait else 0)
    try:
        lock.acquire()
    except Timeout:
        yield False
        return
    try:
        with advisory_lock(name, wait=wait) if is_postgresql() else nullcontext(True) as is_held:
            yield is_held
    finally:
        lock.release()


@contextmanager
def advisory_lock(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Take a PostgreSQL session lock, and yield whether the caller has it."""
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    is_held = query_column(f"SELECT {function}(%s, %s)", *lock_key(name)) != [False]
    try:
        yield is_held
    finally:
        if is_held:
            release_locks("SELECT pg_advisory_unlock(%s, %s)", *lock_key(name))


def lock_key(name: str) -> tuple[int, int]:
    """Return the two 32-bit numbers by which PostgreSQL knows a named advisory lock."""
    return _NAMESPACE, zlib.crc32(name.encode()) >> 1


def release_locks(query: str, *values: Any) -> None:
    """Run a query that frees session locks. If it fails, free them by closing the connection."""
    try:
        if connection.connection is not None:
            query_column(query, *values)
    except Error:
        with suppress(Error):
            connection.close()


def query_column(query: str, *values: Any) -> list[Any]:
    """Run raw SQL, and return the first column of its rows."""
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []
