"""PostgreSQL with SQLite's guarantee: one writer at a time, for the whole of its transaction.

Every step of the store relies on that. It is given here, so that no step can forget to ask.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import psycopg
from django.db import DatabaseError, DataError, IntegrityError, transaction
from django.db.backends.postgresql import base, operations
from psycopg.types.json import Jsonb
from psycopg.types.string import StrDumperUnknown

from firstread.server.db.locks import lock_key

_WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?:\\|u0000)")
# The last four make the server drop a frozen or vanished process, and so free its locks.
_SESSION = """
    SET default_transaction_isolation = 'read committed'; SET lock_timeout = '30s';
    SET idle_in_transaction_session_timeout = '5min'; SET tcp_keepalives_idle = 30;
    SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3
"""


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold a NUL, which anyone can put in an address or a form."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


def json_without_nul(written: str) -> str:
    return _ESCAPE.sub(lambda found: found[0].replace("0000", "fffd"), written)


class _Operations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        return Jsonb(value, lambda given: json_without_nul(json.dumps(given, cls=encoder)))


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers += [self._write_in_turn, _without_values]

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.adapters.register_dumper(str, _WithoutNul)
        with self.wrap_database_errors:
            self.connection.execute(_SESSION)

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """The outermost `atomic` begins its transaction through this."""
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if autocommit:
            return
        try:
            with self.wrap_database_errors:
                self.connection.execute("SELECT pg_advisory_xact_lock(%s, %s)", lock_key("writing"))
        except BaseException:
            # `atomic` was not entered, so nothing else would end this transaction.
            self.close()
            raise

    def _write_in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """Or a lone UPDATE could land between another process's reading and saving of a row."""
        if self.in_atomic_block or not _WRITE.match(str(sql)):
            return execute(sql, *rest)
        with transaction.atomic(self.alias):
            return execute(sql, *rest)


def _without_values(execute: Callable[..., Any], *arguments: Any) -> Any:
    """An error's details quote the row, and would put a ticket's words in the log."""
    try:
        return execute(*arguments)
    except DatabaseError as error:
        cause = error.__cause__
        # A value too long for an index is that row's fault, and must not look like an outage.
        if isinstance(cause, psycopg.errors.ProgramLimitExceeded | psycopg.DataError):
            raise DataError(f"a value cannot be stored ({type(cause).__name__})") from None
        if isinstance(cause, psycopg.IntegrityError):
            raise IntegrityError(cause.diag.message_primary) from None
        raise
