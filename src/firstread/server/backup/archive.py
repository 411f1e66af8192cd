"""Backing up and restoring a SQLite store, as one zip file of its database and learned models.

The database has every version of the desk.
"""

import os
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from firstread.errors import FirstreadError, InputError
from firstread.server.config import DATABASE, DESK_VERSIONS, KEPT_DESK, LEARNED
from firstread.server.db.startup import database_path, locked_data_folder

# How the names of the folders that a restore leaves in the data folder start.
REPLACED, UNPACKING = "replaced-", ".unpacking-"

_TRIES = 3
_LOCK_SECONDS = 30


def back_up(target: Path) -> None:
    """Write a consistent backup to a new file.

    It needs no desk and migrates nothing, so it can be run before an upgrade or after a mishap.
    """
    if os.path.lexists(target):
        raise InputError(_already_exists(target))
    if not target.parent.is_dir():
        raise InputError(f"no folder {target.parent} to put the backup in")
    with TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(mode=0o600)
        try:
            if not any(_write_archive(draft, Path(scratch, DATABASE)) for _ in range(_TRIES)):
                raise FirstreadError("the learned readers kept changing; try again in a minute")
        except (sqlite3.Error, OSError) as error:
            raise FirstreadError(f"no backup was written to {target}: {error}") from error
        try:
            target.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            raise InputError(_already_exists(target)) from None
        draft.replace(target)


def _write_archive(draft: Path, copy: Path) -> bool:
    """Write the zip file. Return False if the learned models changed meanwhile."""
    folder = database_path().parent
    learned = _learned_files(folder)
    with draft.open("wb") as out:
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            try:
                for path in learned:
                    archive.write(path, path.relative_to(folder).as_posix())
            except FileNotFoundError:
                return False
            with (
                closing(sqlite3.connect(database_path(), _LOCK_SECONDS)) as source,
                closing(sqlite3.connect(copy)) as snapshot,
            ):
                # In one step, which is one read transaction and holds up no writer.
                source.backup(snapshot)
                if learned != _learned_files(folder):
                    return False
                if (fault := snapshot.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(f"the database is damaged ({fault})")
            archive.write(copy, DATABASE)
        out.flush()
        os.fsync(out.fileno())
    return True


def _learned_files(folder: Path) -> list[Path]:
    """Return the finished files. The names of drafts start with a dot."""
    return sorted(path for path in (folder / LEARNED).rglob("[!.]*") if path.is_file())


def _already_exists(target: Path) -> str:
    return f"{target} exists, and a backup is never written over another file"


def restore_backup(file: Path) -> Path | None:
    """Check a backup, put it in place, and return the folder that keeps what it replaced."""
    connection.close()
    database = database_path()
    with locked_data_folder() as folder, TemporaryDirectory("", UNPACKING, folder) as scratch:
        check_unused(database, "restoring")
        try:
            _unpack(file, Path(scratch))
            _check_database(Path(scratch, DATABASE))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, sqlite3.Error) as error:
            cause = f"{file} is damaged, or is not a backup ({error}). Nothing was changed"
            raise InputError(cause) from error
        kept = _set_aside(database)
        shutil.rmtree(folder / DESK_VERSIONS, ignore_errors=True)
        Path(scratch, DATABASE).replace(database)
        with suppress(FileNotFoundError):
            Path(scratch, LEARNED).rename(folder / LEARNED)
    return kept


def check_unused(database: Path, doing: str) -> None:
    """Raise if anything has the database open. Every connection holds a shared lock."""
    if not database.exists():
        return
    try:
        with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as probe:
            probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        # Any other fault is a reason to restore.
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            cause = f"the store is in use; stop `firstread serve`, and any import, before {doing}"
            raise FirstreadError(cause) from None


def _unpack(file: Path, scratch: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        if DATABASE not in archive.namelist():
            raise zipfile.BadZipFile("it holds no database")
        for member in archive.infolist():
            parts = PurePosixPath(member.filename).parts
            if parts != (DATABASE,) and (parts[:1] != (LEARNED,) or ".." in parts):
                raise zipfile.BadZipFile(f"it holds {member.filename[:80]!r}")
            path = Path(archive.extract(member, scratch))
            if path.is_file():
                with path.open("rb+") as written:
                    os.fsync(written.fileno())
    for path in scratch.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)


def _check_database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        if (fault := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(fault)
        applied = set(database.execute("SELECT app, name FROM django_migrations"))
    if not any(app == "firstread" for app, _ in applied):
        raise sqlite3.DatabaseError("its database is not firstread's")
    if applied - MigrationLoader(None).disk_migrations.keys():
        raise InputError("this backup was written by a newer firstread; upgrade to restore it")


def _set_aside(database: Path) -> Path | None:
    """Keep the present database, models and desk in a new folder, and return it."""
    folder = database.parent
    beside = [*folder.glob(f"{database.name}-*"), *folder.glob(LEARNED), *folder.glob(KEPT_DESK)]
    if not database.exists() and not beside:
        return None
    kept = Path(mkdtemp("", f"{REPLACED}{datetime.now(UTC):%Y%m%d-%H%M%S}-", folder))
    if database.exists():
        # It stays until the new one takes its name, so that a crash never leaves an empty store.
        try:
            os.link(database, kept / database.name)
        except OSError:
            shutil.copy2(database, kept)
    for path in beside:
        path.rename(kept / path.name)
    return kept
