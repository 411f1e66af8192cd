"""Adds a column that finds the tickets to read again, once the reader is ready for them."""

from django.db import migrations, models

from firstread.server.migrations._add_column import add_column


class Migration(migrations.Migration):
    dependencies = [("firstread", "0006_language")]

    operations = [
        add_column(
            "storedticket",
            "awaits_reader",
            models.BooleanField(db_default=False),
            "boolean NOT NULL DEFAULT false",
        ),
        migrations.AddIndex(
            "storedticket",
            models.Index(
                fields=["received"], condition=models.Q(awaits_reader=True), name="to_read"
            ),
        ),
    ]
