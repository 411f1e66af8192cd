"""Helpers for building queries."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from django.db import connection, models

_Item = TypeVar("_Item")


def in_chunks(items: Sequence[_Item], size: int = 500) -> Iterator[Sequence[_Item]]:
    """Split items into chunks, since SQLite limits how many values a query may name."""
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_rows(
    model: type[models.Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    on_conflict: str = "",
) -> None:
    """Insert rows of plain values. `bulk_create` would take most of an import's time."""
    quote = connection.ops.quote_name
    names, slots = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    if values := list(rows):
        with connection.cursor() as cursor:
            query = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({slots})"
            cursor.executemany(f"{query} {on_conflict}", values)  # type: ignore[arg-type]
