"""Adds a column for the language, which 0004 found for the tickets that were already stored."""

import json
from typing import Any

from django.db import migrations, models

from firstread.server.migrations._add_column import add_column
from firstread.server.migrations._only_on import OnlyOn

_CHUNK = 500


def _fill(apps: Any, schema_editor: Any) -> None:
    tickets = apps.get_model("firstread", "StoredTicket").objects
    rows, last = tickets.order_by("pk").values_list("pk", "snapshot"), 0
    while chunk := list(rows.filter(pk__gt=last)[:_CHUNK]):
        last = chunk[-1][0]
        found = {pk: json.loads(snapshot)["case"].get("language") for pk, snapshot in chunk}
        for code in set(found.values()) - {None}:
            tickets.filter(pk__in=[pk for pk in found if found[pk] == code]).update(language=code)


class Migration(migrations.Migration):
    dependencies = [("firstread", "0005_sightings")]

    operations = [
        add_column(
            "storedticket", "language", models.TextField(db_default=""), "text NOT NULL DEFAULT ''"
        ),
        migrations.RunPython(_fill),
        # A table cannot be indexed while checks of its keys are still to come.
        OnlyOn("postgresql", ["SET CONSTRAINTS ALL IMMEDIATE"]),
        migrations.AddIndex(
            "storedticket",
            models.Index(fields=["language", "state", "urgency", "due_at"], name="language_by_due"),
        ),
    ]
