"""Opening the store for a command. Django is imported only when one of these is called."""

from collections.abc import Iterator
from contextlib import contextmanager

from firstread.errors import InputError
from firstread.util.progress import Progress


def require_store(otherwise: str = "") -> None:
    """Raise if there is no store, so that a mistyped FIRSTREAD_HOME does not create one."""
    from firstread.server.db.startup import database_path

    if not _is_postgresql() and not database_path().exists():
        advice = "check FIRSTREAD_HOME" + (f", or {otherwise}" if otherwise else "")
        raise InputError(f"there is no store at {database_path()}; {advice}")


def require_postgres(why: str) -> None:
    if not _is_postgresql():
        raise InputError(f"this command needs FIRSTREAD_DATABASE_URL. {why}")


def require_sqlite(instead: str) -> None:
    if _is_postgresql():
        raise InputError(f"this command is for SQLite. On PostgreSQL, {instead}")


def _is_postgresql() -> bool:
    from firstread.server.db import is_postgresql
    from firstread.server.db.startup import configure

    configure()
    return is_postgresql()


@contextmanager
def store_without_desk(otherwise: str = "") -> Iterator[None]:
    """Open an existing store but no desk, since opening an edited one puts it in service."""
    from firstread.server.db.startup import connected, start

    require_store(otherwise)
    start()
    with connected():
        yield


@contextmanager
def desk_in_store(desk: str | None) -> Iterator[bool]:
    """Yield whether there is a store and `desk` is its desk, as None is. If so, it is open.

    What is published in the block is then made active, and written to the desk's folder.
    """
    from firstread.server.db.startup import database_path

    if not ((_is_postgresql() or database_path().exists()) and _is_served(desk)):
        yield False
        return
    with opened_store():
        from firstread.server.desks.live import live

        if live.problem:
            raise InputError(live.problem)
        yield True
        live.finish_for_command()


def _is_served(desk: str | None) -> bool:
    with store_without_desk():
        from firstread.server.desks.folder import origin_of, stored_origin

        return not desk or origin_of(desk) == stored_origin()


@contextmanager
def opened_store(
    desk: str | None = None,
    reader: str | None = None,
    progress: Progress | None = None,
    *,
    as_service: bool = False,
) -> Iterator[None]:
    """Open the store and its desk. Import what needs Django's models inside the block.

    A service never waits for the reader of other languages. On PostgreSQL, only a service changes
    the desk or reader of the others.
    """
    from firstread.failures.alerts import escalations_to
    from firstread.server.db.startup import connected, start

    start()
    from firstread.server.config import retention_period
    from firstread.server.desks.live import live
    from firstread.server.sync.alerts import raise_escalation
    from firstread.server.tickets.models import StoredMessage

    with connected():
        # A mistake in it should stop the command, and not a job that nobody watches.
        retention_period()
        live.may_wait = not as_service
        if as_service:
            live.open(desk, reader, progress)
        else:
            live.join(desk, reader, progress, may_switch=not StoredMessage.objects.exists())
        with escalations_to(raise_escalation):
            yield
