"""Inserting many rows without building a model for each."""

from collections.abc import Iterable, Sequence

from django.db import connection, models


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
