"""The table of named values that the service keeps for itself."""

from django.db import models

from firstread.server.db.locks import query_column, write_transaction


class Setting(models.Model):
    """A named value, such as the active desk or the secret key."""

    name = models.TextField(primary_key=True)
    value = models.TextField()

    @classmethod
    def get(cls, name: str) -> str | None:
        # Asked for every message, and building a query takes far longer than running this one.
        found = query_column(f"SELECT value FROM {cls._meta.db_table} WHERE name = %s", name)
        return found[0] if found else None

    @classmethod
    @write_transaction()
    def put(cls, name: str, value: str) -> None:
        cls.objects.update_or_create(name=name, defaults={"value": value})
