from typing import Any

from django.db import migrations


def add_column(table: str, name: str, field: Any, sql: str) -> migrations.SeparateDatabaseAndState:
    """Django would rebuild a SQLite table to add it, and so drop the table's triggers."""
    return migrations.SeparateDatabaseAndState(
        [migrations.RunSQL(f"ALTER TABLE firstread_{table} ADD COLUMN {name} {sql}")],
        [migrations.AddField(table, name, field)],
    )
