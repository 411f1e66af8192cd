"""What the commands that use the store share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.errors import InputError
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.review.periods import Period

ServedDesk = Annotated[
    str | None,
    typer.Option(
        "--desk", metavar="DESK", help="[default: the one that the store last used, or payments]"
    ),
]


def require_store(otherwise: str = "") -> None:
    """Or a mistyped FIRSTREAD_HOME would be backed up, or erased from, as an empty store."""
    from firstread.server.db import is_postgresql
    from firstread.server.db.startup import configure, database_path

    configure()
    if not is_postgresql() and not database_path().exists():
        cure = "check FIRSTREAD_HOME" + (f", or {otherwise}" if otherwise else "")
        raise InputError(f"there is no store at {database_path()}; {cure}")


def require_postgres(why: str) -> None:
    from firstread.server.db import is_postgresql
    from firstread.server.db.startup import configure

    configure()
    if not is_postgresql():
        raise InputError(f"this command needs FIRSTREAD_DATABASE_URL. {why}")


def require_sqlite(instead: str) -> None:
    from firstread.server.db import is_postgresql
    from firstread.server.db.startup import configure

    configure()
    if is_postgresql():
        raise InputError(f"this command is for SQLite. On PostgreSQL, {instead}")


@contextmanager
def store_alone(otherwise: str = "") -> Iterator[None]:
    """Opens no desk, since opening an edited one would put it in service."""
    from firstread.server.db.startup import connected, start

    require_store(otherwise)
    start()
    with connected():
        yield


@contextmanager
def opened_store(
    desk: str | None = None,
    reader: str | None = None,
    progress: Progress | None = None,
    *,
    activate: bool = False,
) -> Iterator[None]:
    """Import what needs Django's models inside the block.

    On PostgreSQL, only a command that may `activate` changes the desk or reader of the others.
    """
    from firstread.failures.alerts import escalations_to
    from firstread.server.db.startup import connected, start

    start()
    from firstread.server.config import retention_period
    from firstread.server.desks.live import live
    from firstread.server.sync.alerts import raise_escalation

    with connected():
        # A mistake in it should stop the command, and not a job that nobody watches.
        retention_period()
        (live.open if activate else live.join)(desk, reader, progress)
        with escalations_to(raise_escalation):
            yield


def periods_in_store(desk: str | None, month: str | None) -> tuple[str, list["Period"]]:
    """By default the store's own desk, and the last month that is over."""
    from firstread.desk.folder import read_desk
    from firstread.review.periods import calendar_windows

    with store_alone(otherwise="name a --ledger"):
        from firstread.server.db.models import Setting
        from firstread.server.review.ledger import period_of

        desk = desk or Setting.get("desk") or "payments"
        spec = read_desk(desk).spec
        last_month = datetime.now(UTC).astimezone(spec.zone).replace(day=1) - timedelta(days=1)
        windows = calendar_windows(spec, month or f"{last_month:%Y-%m}")
        return desk, [period_of(spec, window) for window in windows]
