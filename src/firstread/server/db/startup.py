"""Starting Django on the store, which is created or migrated if need be, and explaining errors."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import django
from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock

from firstread.errors import FirstreadError
from firstread.server.config import DATABASE
from firstread.server.db import is_postgresql
from firstread.server.db.locks import advisory_lock, query_column

# The name of its file or, on PostgreSQL, of its setting.
SECRET_KEY = "secret-key"
_SAFE = "What was stored before is safe."
_DAMAGED = "It is damaged; put a backup in its place with `firstread restore`."
_ADVICE = {
    "full": f"{_SAFE} Free some space, and run this again.",
    "I/O": f"{_SAFE} Check that the disk has space, and run this again.",
    "locked": f"{_SAFE} Another program is writing to it; run this again when that has finished.",
    "malformed": _DAMAGED,
    "not a database": _DAMAGED,
}


def configure() -> None:
    """Load the settings and models, without touching the database."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "firstread.server.django_settings"
    django.setup()


def start() -> None:
    """Configure Django, bring the database up to date, and load the secret key."""
    configure()
    if is_postgresql():
        _start_postgresql()
        return
    with locked_data_folder():
        settings.SECRET_KEY = _secret_key()
        _make_private(database_path())
        try:
            _migrate()
        except DatabaseError as error:
            raise explain_error(error) from error


def _start_postgresql() -> None:
    from firstread.server.db.models import Setting

    with locked_data_folder():
        pass  # Lock files and cached vectors need the folder.
    with connected():
        if query_column("SHOW server_encoding") != ["UTF8"]:
            raise FirstreadError("make the PostgreSQL database with ENCODING 'UTF8'")
        query_column("SET lock_timeout = 0")
        _migrate_in_turn()
        key, _ = Setting.objects.get_or_create(name=SECRET_KEY, defaults={"value": _new_key()})
    settings.SECRET_KEY = key.value


def _migrate_in_turn() -> None:
    """Poll for the lock. A query that waited for it would deadlock a concurrent index build."""
    while True:
        with advisory_lock("migrating", wait=False) as is_held:
            if is_held:
                return _migrate()
        time.sleep(0.1)


@contextmanager
def connected() -> Iterator[None]:
    """Turn database errors in the block into advice, and close the connection afterwards."""
    try:
        yield
    except DatabaseError as error:
        raise explain_error(error) from error
    finally:
        connection.close()


@contextmanager
def leaving_no_connection() -> Iterator[None]:
    """Close the connection if the block opened it, for code that may run on any thread."""
    was_open = connection.connection is not None
    try:
        yield
    finally:
        if not was_open:
            connection.close()


def database_path() -> Path:
    """Return the path of the SQLite file. On PostgreSQL, that is where a move would read from."""
    if is_postgresql():
        return Path(settings.DATA_FOLDER, DATABASE)
    return Path(connection.settings_dict["NAME"])


@contextmanager
def locked_data_folder() -> Iterator[Path]:
    """Create the data folder if need be, and yield it under the startup lock.

    Two commands may start together on a new folder, or one may start during a restore.
    """
    folder = Path(settings.DATA_FOLDER)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that holds other things may be shared on purpose, and a mounted one not be ours.
    if not any(folder.iterdir()):
        with suppress(PermissionError):
            folder.chmod(0o700)
    with FileLock(folder / "startup.lock", mode=0o600):
        yield folder


def explain_error(error: Exception) -> FirstreadError:
    """Return a database error as one for the operator, with what to do about it."""
    if is_postgresql():
        cause = str(error).partition("\n")[0].rstrip(".")
        return FirstreadError(
            f"PostgreSQL: {cause}. {_SAFE} Check the server and FIRSTREAD_DATABASE_URL."
        )
    advice = next((advice for sign, advice in _ADVICE.items() if sign in str(error)), "")
    return FirstreadError(f"{database_path()}: {error}. {advice}".strip())


def _make_private(database: Path) -> None:
    """Let only the owner read the database. SQLite gives its other files the same mode."""
    if not database.exists():
        database.touch(mode=0o600)
    for path in database.parent.glob(f"{database.name}*"):
        with suppress(FileNotFoundError, PermissionError):
            path.chmod(0o600)


def _secret_key() -> str:
    path = settings.DATA_FOLDER / SECRET_KEY
    with suppress(FileNotFoundError):
        if key := path.read_text("ascii").strip():
            return str(key)
    path.touch(mode=0o600)
    path.write_text(key := _new_key(), "ascii")
    return key


def _new_key() -> str:
    return secrets.token_urlsafe(48)


def _migrate() -> None:
    from django.core.management import call_command

    if pending_migrations():
        call_command("migrate", verbosity=0, skip_checks=True)


def pending_migrations() -> int:
    """Return how many migrations are still to be applied. Raise if the database is newer."""
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    loader = executor.loader
    if loader.applied_migrations.keys() - loader.disk_migrations.keys():
        raise FirstreadError("this database was written by a newer firstread; upgrade to open it")
    return len(executor.migration_plan(loader.graph.leaf_nodes()))
