"""Adds the tickets that people lately corrected or confirmed, for reading like ones."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("firstread", "0008_publications"),
    ]

    operations = [
        migrations.CreateModel(
            name="CheckedTicket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("grams", models.BinaryField()),
                ("stated", models.JSONField(null=True)),
                ("confirmed", models.JSONField()),
                ("rejected", models.JSONField()),
                (
                    "ticket",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="firstread.storedticket"
                    ),
                ),
            ],
        ),
    ]
