"""What is particular to SQLite and PostgreSQL: startup, locks, outages and the job runner."""

from django.db import connection


def is_postgresql() -> bool:
    """Return whether the store is on PostgreSQL, where many processes may share it."""
    return connection.vendor == "postgresql"
