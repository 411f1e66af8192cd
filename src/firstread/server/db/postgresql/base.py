"""Django's PostgreSQL backend, made to accept NULs and to keep rows' values out of errors."""

import json
import re
from collections.abc import Callable
from typing import Any

import psycopg
from django.db import DatabaseError, DataError, IntegrityError
from django.db.backends.postgresql import base, operations
from psycopg.types.json import Jsonb
from psycopg.types.string import StrDumperUnknown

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
    """Return JSON text with each escaped NUL, which jsonb refuses, replaced by U+FFFD."""
    return _ESCAPE.sub(lambda found: found[0].replace("0000", "fffd"), written)


class _Operations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        return Jsonb(value, lambda given: json_without_nul(json.dumps(given, cls=encoder)))


class DatabaseWrapper(base.DatabaseWrapper):
    """A connection with our timeouts, text adapter and error filter."""

    ops_class = _Operations

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(_without_values)

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.adapters.register_dumper(str, _WithoutNul)
        with self.wrap_database_errors:
            self.connection.execute(_SESSION)


def _without_values(execute: Callable[..., Any], *arguments: Any) -> Any:
    """Run a query. Drop an error's details, which quote the row and so perhaps a ticket."""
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
