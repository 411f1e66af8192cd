"""Work that only one process may do at a time, on either database."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout

from firstread.server.db import is_postgresql

_OURS = int.from_bytes(b"1std")


def lock_key(name: str) -> tuple[int, int]:
    return _OURS, zlib.crc32(name.encode()) >> 1


@contextmanager
def advisory_lock(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Gives whether this process has the lock, which is always so if it waits."""
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    is_held = query_column(f"SELECT {function}(%s, %s)", *lock_key(name)) != [False]
    try:
        yield is_held
    finally:
        if is_held:
            release("SELECT pg_advisory_unlock(%s, %s)", *lock_key(name))


def release(query: str, *values: Any) -> None:
    """If that fails, closing the connection frees them."""
    try:
        if connection.connection is not None:
            query_column(query, *values)
    except Error:
        with suppress(Error):
            connection.close()


def query_column(query: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


REVIEW = "review"


@contextmanager
def locked(name: str, *, wait: bool) -> Iterator[bool]:
    """Gives whether the caller has the lock. The system frees it when its holder dies."""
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
