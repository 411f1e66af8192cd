from django.db import models

from firstread.server.db.locks import query_column


class Setting(models.Model):
    name = models.TextField(primary_key=True)
    value = models.TextField()

    @classmethod
    def get(cls, name: str) -> str | None:
        # Asked for every message, and building a query takes far longer than running this one.
        found = query_column(f"SELECT value FROM {cls._meta.db_table} WHERE name = %s", name)
        return found[0] if found else None

    @classmethod
    def put(cls, name: str, value: str) -> None:
        cls.objects.update_or_create(name=name, defaults={"value": value})
