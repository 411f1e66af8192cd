"""The working copy of a desk that is being set up. All of it is deleted on going live."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import F
from django.utils import timezone

from firstread.util.statistics import Rate

_SILENCE = timedelta(seconds=45)


class Work(models.Model):
    """How far some slow work has come, and why it stopped."""

    task = models.TextField(default="")
    done = models.IntegerField(default=0)
    total = models.IntegerField(null=True)
    heard_at = models.DateTimeField(default=timezone.now)
    problem = models.TextField(default="")

    class Meta:
        abstract = True

    @property
    def is_silent(self) -> bool:
        return timezone.now() - self.heard_at > _SILENCE


class Setup(Work):
    """The one row that says that the store is waiting for its desk."""

    # Each change by a lead raises `revision`, and the job works until `handled` has caught up.
    revision = models.IntegerField(default=0)
    handled = models.IntegerField(default=0)
    wants_themes = models.BooleanField(default=False)
    # How many more tickets the LLM is to label.
    left_for_llm = models.IntegerField(default=0)
    # What was last saved on the page of priorities and hours.
    clocks = models.JSONField(default=dict)
    # Of the labelled tickets that were drawn at random, and those that the reader got right.
    measured = models.IntegerField(default=0)
    right = models.IntegerField(default=0)
    going_live_by = models.TextField(default="")
    publication = models.IntegerField(null=True)

    @classmethod
    def current(cls) -> "Setup | None":
        return cls.objects.filter(pk=1).first()

    @classmethod
    def changed(cls, **fields: Any) -> None:
        """Store the fields, and have the job catch up."""
        again = {"revision": F("revision") + 1, "problem": "", "heard_at": timezone.now()}
        cls.objects.update(**again | fields)

    @property
    def is_begun(self) -> bool:
        return self.revision > 0

    @property
    def is_busy(self) -> bool:
        return self.handled < self.revision

    @property
    def estimate(self) -> Rate:
        return Rate(self.right, self.measured)


class SetupUpload(Work):
    """Files or a mailbox that tickets come from. Nothing of it is stored before it is masked."""

    class State(models.TextChoices):
        # In the memory of the process that received it.
        READING = "reading"
        # A table, whose columns a lead has yet to confirm.
        UNCONFIRMED = "unconfirmed"
        QUEUED = "queued"
        DONE = "done"
        FAILED = "failed"

    setup = models.ForeignKey(Setup, models.CASCADE)
    name = models.TextField()
    created = models.DateTimeField(default=timezone.now)
    state = models.TextField(choices=State)
    connector = models.TextField(default="")
    headings = models.JSONField(default=list)
    # A table's heading for each of our columns.
    columns = models.JSONField(default=dict)
    notes = models.JSONField(default=list)

    @property
    def is_cut_off(self) -> bool:
        """Whether the process that was reading it has stopped."""
        return self.state == self.State.READING and self.is_silent

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.READING, self.State.QUEUED) and not self.is_cut_off


class SetupRow(models.Model):
    """A table's masked cells by heading, until its columns are confirmed."""

    upload = models.ForeignKey(SetupUpload, models.CASCADE, related_name="rows")
    cells = models.JSONField()


class SetupTheme(models.Model):
    setup = models.ForeignKey(Setup, models.CASCADE)
    name = models.TextField()
    description = models.TextField(default="")
    priority = models.TextField(default="normal")

    class Meta:
        ordering = ("pk",)


class SetupTicket(models.Model):
    """A masked past ticket, and what a person or a model has said of it."""

    class GuessedBy(models.TextChoices):
        NOBODY = ""
        CLUSTERING = "clustering"
        LLM = "llm"

    upload = models.ForeignKey(SetupUpload, models.CASCADE, related_name="tickets")
    # Of its words, so that a copy is kept once. It also puts tickets in no particular order.
    digest = models.TextField(unique=True)
    # Its row in a desk's tables.
    cells = models.JSONField()
    text = models.TextField()
    received = models.DateTimeField()

    # A person's label: given here, or in the file.
    theme = models.ForeignKey(SetupTheme, models.SET_NULL, null=True, related_name="labelled")
    came_labelled = models.BooleanField(default=False)
    # Set without a theme, the ticket was skipped.
    answered_at = models.DateTimeField(null=True)
    answered_by = models.TextField(default="")

    # A model's label, which a person's overrules.
    guess = models.ForeignKey(SetupTheme, models.SET_NULL, null=True, related_name="guessed")
    guessed_by = models.TextField(choices=GuessedBy, default=GuessedBy.NOBODY)
    # Among a proposed theme's tickets, the most typical is 0.
    rank = models.IntegerField(default=0)

    # Its place among those suggested for labelling, with the numbers of its likeliest themes.
    turn = models.IntegerField(null=True)
    likeliest = models.JSONField(default=list)
    # Whether it is in the random sample, and so counts in the estimate.
    is_random = models.BooleanField(default=False)


class SetupVectors(models.Model):
    """A file of the encoded tickets, so that no other machine has to encode them again."""

    setup = models.ForeignKey(Setup, models.CASCADE)
    name = models.TextField()
    content = models.BinaryField()
