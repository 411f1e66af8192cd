"""Removing what deleted rows leave behind in the database's files."""

from django.db import OperationalError, connection

from firstread.server.db import is_postgresql
from firstread.server.db.locks import query_column

POSTGRESQL_ERASURE_LIMITS = (
    "On PostgreSQL it also never reaches: the write-ahead log until the server reuses it, WAL"
    " archives, or the LLM caches of other machines. Their copies of the desk follow when they"
    " next run."
)


def scrub(*, rewrite: bool) -> bool:
    """Clear away deleted data, and return False if a long reader kept some of it in place.

    SQLite zeroes what it deletes, but may leave a copy where it once moved a row between pages.
    Only a `rewrite` of the whole file is sure to remove those.
    """
    if is_postgresql():
        # Short of that, autovacuum frees the space.
        return not rewrite or _rewrite_postgresql_tables()
    with connection.cursor() as cursor:
        # A search index only marks words as deleted, until its parts are merged.
        cursor.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%fts5%'")
        for (index,) in cursor.fetchall():
            cursor.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        if rewrite:
            cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]


def _rewrite_postgresql_tables() -> bool:
    """Return False if a long reader, such as an export or pg_dump, blocked a table."""
    ours = [name for name in connection.introspection.table_names() if name.startswith("firstread")]
    try:
        # The planner's statistics come last: they hold samples of the others' values.
        for table in (*ours, "model_file", "pg_statistic"):
            query_column(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(table)}")
    except OperationalError:
        return False
    return True
