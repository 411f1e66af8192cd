"""Adds the digests of lines that may recur, and finds a stored message by its id."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("firstread", "0004_ticket_events"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredSighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(db_index=True)),
                ("beside", models.TextField()),
            ],
        ),
        migrations.AddIndex(
            model_name="storedmessage",
            index=models.Index(fields=["ref"], name="message_ref"),
        ),
        migrations.AddField(
            model_name="storedsighting",
            name="message",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="firstread.storedmessage"
            ),
        ),
    ]
