"""Adds the desk's versions and their files, and what a learned reader was trained under."""

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("firstread", "0007_awaits_reader"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeskFile",
            fields=[
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
                ("is_condemned", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="FolderState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("machine", models.TextField()),
                ("origin", models.TextField()),
                ("files", models.JSONField()),
                ("synced", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="PrunedFile",
            fields=[
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("replacement", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="learnedreader",
            name="desk_version",
            field=models.TextField(db_default=""),
        ),
        migrations.AddField(
            model_name="learnedreader",
            name="unlabelled",
            field=models.IntegerField(db_default=0),
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                ("number", models.BigAutoField(primary_key=True, serialize=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("author", models.TextField()),
                (
                    "source",
                    models.TextField(
                        choices=[
                            ("editor", "The editor"),
                            ("setup", "Set-up"),
                            ("restore", "A restore"),
                            ("review", "The monthly review"),
                            ("revert", "A revert"),
                            ("folder", "The desk's folder"),
                            ("erasure", "An erasure"),
                            ("retention", "Retention"),
                            ("default", "The default desk"),
                            ("upgrade", "An upgrade"),
                        ]
                    ),
                ),
                ("is_from_folder", models.BooleanField(default=False)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("training", "Training"),
                            ("active", "Active"),
                            ("replaced", "Replaced"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="training",
                    ),
                ),
                ("problem", models.TextField(default="")),
                ("tries", models.IntegerField(default=0)),
                ("origin", models.TextField()),
                ("text", models.TextField()),
                ("version", models.TextField()),
                ("files", models.JSONField(default=dict)),
                ("withheld", models.JSONField(default=list)),
                ("changed", models.JSONField(default=list)),
                ("applied", models.JSONField(default=list)),
                ("summary", models.JSONField(default=list)),
                ("replay", models.JSONField(default=dict)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "active")),
                        fields=("state",),
                        name="one_active_publication",
                    )
                ],
            },
        ),
    ]
