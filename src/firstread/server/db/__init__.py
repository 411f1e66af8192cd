"""Running on PostgreSQL, where any number of web processes and workers share one store."""

from django.db import connection


def is_postgresql() -> bool:
    return connection.vendor == "postgresql"
