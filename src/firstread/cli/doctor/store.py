"""The doctor's checks of the database and of folders. The store is never made or migrated here."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection

from firstread.cli.doctor.findings import Finding, fault, ok, warning
from firstread.errors import FirstreadError
from firstread.server.config import DESK_VERSIONS
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.db.startup import SECRET_KEY, configure, database_path, pending_migrations

_MB = 10**6
_MIN_FREE, _AMPLE_FREE = 50 * _MB, 500 * _MB
_LOCK_SECONDS = 5
_RESTORE = "Stop the server, and put a backup in its place with `firstread restore FILE`."


def check_store() -> Iterator[Finding]:
    configure()
    from firstread.server.config import retention_period

    if not is_postgresql():
        # Without the usual first commands, which write to the file.
        options = {"transaction_mode": "IMMEDIATE", "timeout": _LOCK_SECONDS}
        connection.settings_dict["OPTIONS"] = options
        yield from _check_files(database_path())
    try:
        if _exists():
            yield from _check_database()
    except DatabaseError as error:
        yield _fault_of(error)
    finally:
        connection.close()
    retention_period()


def served_desk() -> str | None:
    """Return the desk that the store last used, if it can say. Call `check_store` first."""
    if not apps.ready:
        return None
    from firstread.server.db.models import Setting

    try:
        if not (_exists() and (desk := Setting.get("desk"))):
            return None
        # On PostgreSQL a machine may have no folder, but only its copy of the active version.
        copy = Path(settings.DATA_FOLDER, DESK_VERSIONS, Setting.get("desk_number") or "-")
        has_only_copy = is_postgresql() and not Path(desk).is_file() and copy.is_dir()
        return str(copy) if has_only_copy else desk
    except (DatabaseError, OSError):
        return None
    finally:
        connection.close()


def _exists() -> bool:
    return is_postgresql() or database_path().exists()


def _check_files(database: Path) -> Iterator[Finding]:
    key, size = database.with_name(SECRET_KEY), database.stat().st_size if _exists() else 0
    # Erasure rewrites the database, which takes twice its size.
    yield from check_folder(database.parent, "FIRSTREAD_DATA", room=2 * size)
    yield from check_secrets(database, key)
    if key.exists() and not size:
        fix = f"{_RESTORE} To start afresh, run `firstread serve`."
        yield fault(f"there was a database at {database}, but it is gone or empty", fix)
    elif not size:
        yield ok(f"there is none yet in {database.parent}; `firstread serve` makes one")
    elif not os.access(database, os.R_OK | os.W_OK):
        raise PermissionError(f"this user cannot write to {database}")


def _check_database() -> Iterator[Finding]:
    if not is_postgresql():
        with connection.cursor() as cursor:
            if (damage := cursor.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise DatabaseError(f"it is malformed: {' '.join(damage.split())}")
    try:
        pending = pending_migrations()
    except FirstreadError as error:
        yield fault(error, "Install the newer firstread, or restore a backup from before it.")
        return
    if pending:
        fix = "Take a backup, then run `firstread serve`, which applies them."
        yield warning(f"migrations are waiting: {pending}", fix)
    else:
        yield from _check_contents()
    if not is_postgresql():
        with write_transaction():
            pass  # This fails if another program holds the write lock.


def _check_contents() -> Iterator[Finding]:
    from firstread.server.accounts.models import Person
    from firstread.server.accounts.services import lead_sign_in_advice
    from firstread.server.sync.deliveries import stuck
    from firstread.server.tickets.models import StoredMessage, StoredTicket

    yield ok(f"{_name()} is readable and up to date; tickets: {StoredTicket.objects.count():,}")
    if Person.objects.exists() and (advice := lead_sign_in_advice()):
        yield warning("no lead can sign in yet", advice)
    if failed := StoredMessage.objects.filter(status=StoredMessage.Status.FAILED).count():
        yield warning(f"messages that failed: {failed:,}", "The board's Held page says why.")
    if unsent := stuck().count():
        fix = "`firstread connectors` says why, and its `send-again` retries them."
        yield warning(f"confirmed routings that were not delivered: {unsent:,}", fix)


def _fault_of(error: DatabaseError) -> Finding:
    cause = str(error).partition("\n")[0]
    if is_postgresql():
        fix = "Check that the server is up, and FIRSTREAD_DATABASE_URL."
    elif "locked" in cause:
        fix = "Another program is writing to it. Let that finish, or close it."
    elif any(sign in cause for sign in ("unable to open", "readonly", "I/O", "full")):
        fix = "Check that this user may write to it and its folder, and that the disk has space."
    else:
        fix = _RESTORE
    return fault(f"{_name()}: {cause}", fix)


def _name() -> str:
    return "PostgreSQL" if is_postgresql() else str(database_path())


def check_folder(folder: Path, setting: str, room: int = 0) -> Iterator[Finding]:
    """Check that a folder, or its nearest parent that exists, is writable and has `room` bytes."""
    place = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    elsewhere = f"set {setting} to another folder."
    if not place.is_dir():
        yield fault(f"{place} is a file, where a folder is needed", f"Move it, or {elsewhere}")
        return
    if not os.access(place, os.R_OK | os.W_OK | os.X_OK):
        yield fault(f"this user cannot write in {place}", f"Run as its owner, or {elsewhere}")
    free, wanted = shutil.disk_usage(place).free, max(room, _AMPLE_FREE)
    if free < wanted:
        yield (fault if free < _MIN_FREE else warning)(
            f"the disk of {folder} has {free // _MB:,} MB free",
            f"Free space until it has {wanted // _MB:,} MB, or {elsewhere}",
        )


def check_secrets(*files: Path) -> Iterator[Finding]:
    """Warn of each file that other users can read."""
    for file in files:
        # Windows has no such modes.
        if os.name == "posix" and file.is_file() and file.stat().st_mode & 0o044:
            fix = f"Run `chmod 600 {shlex.quote(str(file))}`."
            yield warning(f"{file} is not private to its owner", fix)
