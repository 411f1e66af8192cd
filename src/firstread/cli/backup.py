"""The `backup`, `restore` and `move-to-postgres` commands."""

from pathlib import Path
from typing import Annotated

import typer

from firstread.cli.store import require_postgres, require_sqlite, require_store
from firstread.cli.terminal import TerminalProgress
from firstread.errors import FirstreadError, InputError
from firstread.server.accounts.names import COMMAND_LINE


def backup(file: Annotated[Path, typer.Argument(help="A new file, such as monday.zip.")]) -> None:
    """Copy the store and its learned readers to one file. Safe while serving."""
    require_sqlite(
        "run `pg_dump --format=custom --file=FILE DATABASE`, which is safe while serving and"
        " includes the learned readers"
    )
    require_store()
    from firstread.server.backup.archive import back_up

    back_up(file)
    print(f"Backed up to {file} ({file.stat().st_size:,} bytes). It is not encrypted.")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Put a backup in the store's place, and keep what it replaces. Stop the server first."""
    from django.db import connection

    from firstread.server.db.startup import start

    require_sqlite(
        "stop every firstread process, make an empty database, and run `pg_restore --no-owner"
        " --dbname=DATABASE FILE`. For a backup made on SQLite, restore it without"
        " FIRSTREAD_DATABASE_URL and then run `firstread move-to-postgres`"
    )
    from firstread.server.accounts.models import AuditEntry
    from firstread.server.backup.archive import restore_backup
    from firstread.server.tickets.models import StoredTicket

    if kept := restore_backup(file):
        print(f"What was there is now in {kept}. Delete it once you are sure.")
    start()
    AuditEntry.add(COMMAND_LINE, "backup restored")
    print(
        f"Restored {StoredTicket.objects.count():,} tickets. Repeat any erasure, and revoke again"
        " any user or token, that came after the backup."
    )
    connection.close()


def move_to_postgres() -> None:
    """Copy the SQLite store into the empty database at FIRSTREAD_DATABASE_URL, and verify it."""
    from django.db import DatabaseError, connection

    from firstread.server.db.startup import database_path, start

    require_postgres("It names the empty database to copy into")
    if not database_path().exists():
        raise InputError(f"there is no store at {database_path()}; check FIRSTREAD_HOME")
    start()
    from firstread.server.backup.move import move

    try:
        with TerminalProgress() as progress:
            counts = move(progress)
    except DatabaseError as error:
        # The later lines quote the row.
        cause = str(error).partition("\n")[0]
        raise FirstreadError(f"the move failed, and the original is unchanged: {cause}") from None
    finally:
        connection.close()
    print(
        f"Copied and verified {sum(counts.values()):,} rows, with"
        f" {counts['firstread_storedticket']:,} tickets. Now start `firstread worker` and"
        " `firstread serve`, with the --reader that you used before.\n"
        f"{database_path()} is unchanged. Erasure no longer reaches it, so delete it, and the"
        " `learned` folder beside it, once you are sure."
    )
