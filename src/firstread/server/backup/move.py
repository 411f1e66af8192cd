"""Copying a SQLite installation into an empty PostgreSQL database. The original is only read."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, connections, models, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.utils import ConnectionHandler

from firstread.errors import FirstreadError, InputError
from firstread.server.accounts.models import AuditEntry
from firstread.server.accounts.names import COMMAND_LINE
from firstread.server.backup.archive import check_unused
from firstread.server.db.locks import query_column, write_transaction
from firstread.server.db.models import Setting
from firstread.server.db.postgresql.base import json_without_nul
from firstread.server.db.startup import SECRET_KEY, database_path
from firstread.server.desks import readers
from firstread.server.desks.readers import learned_folder, usable_models
from firstread.util.progress import Progress

Table = type[models.Model]
_ORIGINAL = "original"


def move(progress: Progress) -> dict[str, int]:
    """Copy and verify everything, and return each table's row count. A failure keeps nothing."""
    tables = [
        table
        for label in ("firstread", "sessions")
        for table in apps.get_app_config(label).get_models(include_auto_created=True)
    ]
    with _original_opened(database_path()), write_transaction():
        _check_same_version()
        Setting.objects.filter(name=SECRET_KEY).delete()
        if any(table._base_manager.exists() for table in tables):
            raise InputError(
                "the PostgreSQL database is not empty, so nothing was copied; make a new one, and"
                " run no other firstread command on it first"
            )
        counts = {table._meta.db_table: _copy_table(table, progress) for table in tables}
        _copy_sequences(tables)
        _copy_files()
        AuditEntry.add(COMMAND_LINE, "moved to PostgreSQL", rows=sum(counts.values()))
    query_column("ANALYZE")
    return counts


@contextmanager
def _original_opened(path: Path) -> Iterator[None]:
    check_unused(path, "moving")
    # With its write lock, so that nothing is stored there that the copy would lack.
    options = {"transaction_mode": "IMMEDIATE"}
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    connections[_ORIGINAL] = ConnectionHandler({"default": {}, _ORIGINAL: database})[_ORIGINAL]
    try:
        with closing(connections[_ORIGINAL]), transaction.atomic(_ORIGINAL):
            yield
    finally:
        del connections[_ORIGINAL]


def _check_same_version() -> None:
    ours, theirs = (
        {key for key in MigrationRecorder(each).applied_migrations() if key[0] == "firstread"}
        for each in (connection, connections[_ORIGINAL])
    )
    if ours != theirs:
        raise InputError(
            f"{database_path()} was written by another version of firstread; run `firstread user"
            " list` once without FIRSTREAD_DATABASE_URL, which migrates it, and then move it"
        )


def _copy_table(table: Table, progress: Progress) -> int:
    fields, quote = table._meta.concrete_fields, connection.ops.quote_name
    names = [field.attname for field in fields]
    columns = ", ".join(quote(str(field.column)) for field in fields)
    rows = table._base_manager.values_list(*names)
    target = connections["default"]
    progress.start(f"Copying {table._meta.verbose_name_plural}", rows.using(_ORIGINAL).count())
    count = checksum = 0
    with (
        target.cursor() as cursor,
        target.wrap_database_errors,
        cursor.copy(f"COPY {quote(table._meta.db_table)} ({columns}) FROM STDIN") as copy,
    ):
        for row in rows.using(_ORIGINAL).iterator():
            copy.write_row(
                [f.get_db_prep_save(v, target) for f, v in zip(fields, row, strict=True)]
            )
            count, checksum = count + 1, checksum + _digest(row)
            progress.advance(1)
    # A sum, since the two databases sort text differently.
    if checksum != sum(map(_digest, rows.iterator())):
        raise FirstreadError(f"the copy of {table._meta.db_table} differs, so nothing was kept")
    return count


def _digest(row: tuple[Any, ...]) -> int:
    written = json_without_nul(json.dumps(row, sort_keys=True, default=str))
    return int.from_bytes(hashlib.blake2b(written.encode(), digest_size=16).digest())


def _copy_sequences(tables: list[Table]) -> None:
    """Number on from the last id ever given, since the audit log still names deleted tickets."""
    original: sqlite3.Connection = connections[_ORIGINAL].connection
    last = dict(original.execute("SELECT name, seq FROM sqlite_sequence"))
    for name, key in ((table._meta.db_table, table._meta.pk.column) for table in tables):
        if last.get(name):
            query_column("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", name, key, last[name])


def _copy_files() -> None:
    for row in usable_models():
        # One that is missing is found to be damaged, and is trained again.
        if (path := learned_folder() / row.file).is_file():
            readers.put_model_file(
                name := readers.LEARNED_PREFIX + row.file, content := path.read_bytes()
            )
            if readers.model_file_content(name) != content:
                raise FirstreadError(f"the copy of {path} differs, so nothing was kept")
    # With it, people stay signed in.
    if (path := settings.DATA_FOLDER / SECRET_KEY).is_file():
        Setting.put(SECRET_KEY, path.read_text("ascii").strip())
