"""The tables of a desk's versions, files, customer list and learned models."""

from django.db import models
from django.utils import timezone

from firstread.server.db.models import Setting


class CustomerRow(models.Model):
    """A row of the customer list, by our names for its columns."""

    customer_key = models.TextField(db_index=True)
    cells = models.JSONField()


class LearnedReader(models.Model):
    """One attempt to learn a reader or a spam filter. It holds numbers, and never any text."""

    class Kind(models.TextChoices):
        READER = "reader", "reader"
        SPAM = "spam", "spam filter"

    class Outcome(models.TextChoices):
        TRAINING = "training"
        TOO_FEW = "too_few"
        ADOPTED = "adopted"
        REJECTED = "rejected"
        FAILED = "failed"

    class Retired(models.TextChoices):
        NO = ""
        ROLLED_BACK = "rolled_back"
        FORGOTTEN = "forgotten", "Removed with a ticket it learnt from"
        DAMAGED = "damaged", "Its file was lost or damaged"
        SUPERSEDED = "superseded"

    created = models.DateTimeField(default=timezone.now)
    kind = models.TextField(choices=Kind, default=Kind.READER)
    outcome = models.TextField(choices=Outcome, default=Outcome.TRAINING)
    why = models.TextField(default="")
    retired = models.TextField(choices=Retired, default=Retired.NO)
    # The name of the desk's own model at the time, which shows whether this still fits the desk.
    fit = models.TextField(default="")
    file = models.TextField(default="")
    version = models.TextField(default="")
    learnt = models.IntegerField(default=0)
    held_out = models.IntegerField(default=0)
    old_score = models.JSONField(null=True)
    new_score = models.JSONField(null=True)
    # What it learnt from, so that erasure can find it.
    ticket_numbers = models.JSONField(default=list)
    message_numbers = models.JSONField(default=list)
    # The desk that it was trained under. Empty from version 0.1.0.
    desk_version = models.TextField(db_default="")
    # How many unconfirmed tickets it trained on.
    unlabelled = models.IntegerField(db_default=0)


class DeskVersion(models.Model):
    """Each desk file that was served, so that a ticket keeps the rules it came under."""

    version = models.TextField(primary_key=True)
    text = models.TextField()
    first_served = models.DateTimeField(default=timezone.now)


class Publication(models.Model):
    """A version of the whole desk: its desk file and its tables. At most one is active."""

    class State(models.TextChoices):
        TRAINING = "training"
        ACTIVE = "active"
        REPLACED = "replaced"
        FAILED = "failed"

    class Source(models.TextChoices):
        EDITOR = "editor", "The editor"
        SETUP = "setup", "Set-up"
        RESTORE = "restore", "A restore"
        REVIEW = "review", "The monthly review"
        REVERT = "revert", "A revert"
        FOLDER = "folder", "The desk's folder"
        ERASURE = "erasure", "An erasure"
        RETENTION = "retention", "Retention"
        DEFAULT = "default", "The default desk"
        UPGRADE = "upgrade", "An upgrade"

    number = models.BigAutoField(primary_key=True)
    created = models.DateTimeField(default=timezone.now)
    author = models.TextField()
    source = models.TextField(choices=Source)
    is_from_folder = models.BooleanField(default=False)
    state = models.TextField(choices=State, default=State.TRAINING, db_index=True)
    problem = models.TextField(default="")
    # How often its training has begun. One that keeps killing its process is given up.
    tries = models.IntegerField(default=0)
    # What the desk was named by: a built-in name or a desk file's path. Empty if it was set up.
    origin = models.TextField()
    text = models.TextField()
    version = models.TextField()
    # Each file's digest, by name. Empty for a built-in desk, whose files are the package's.
    files = models.JSONField(default=dict)
    # The tables that erasure could not rewrite, and so took out of this version.
    withheld = models.JSONField(default=list)
    # The names of the files that it changed, and the ids of the review's changes that it has.
    changed = models.JSONField(default=list)
    applied = models.JSONField(default=list)
    summary = models.JSONField(default=list)
    replay = models.JSONField(default=dict)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["state"], condition=models.Q(state="active"), name="one_active_publication"
            ),
        )

    @property
    def is_built_in(self) -> bool:
        return not self.files


class DeskFile(models.Model):
    """The content of a desk's file, stored once however many versions have it."""

    digest = models.TextField(primary_key=True)
    content = models.BinaryField()
    # It holds an erased person's row, and goes as soon as no version in use has it.
    is_condemned = models.BooleanField(default=False)


class PrunedFile(models.Model):
    """A table that lost rows to erasure or retention. An old copy of it is never taken up again."""

    digest = models.TextField(primary_key=True)
    replacement = models.TextField()


class FolderState(models.Model):
    """What a machine last found in a desk's folder, or wrote there. Any difference is an edit."""

    machine = models.TextField()
    origin = models.TextField()
    files = models.JSONField()
    synced = models.DateTimeField(auto_now=True)


class Switch:
    """A stored flag that is on or off for each kind of learned model."""

    def __init__(self, name: str) -> None:
        self._name = name

    def is_on(self, kind: str) -> bool:
        return bool(Setting.get(f"{self._name}:{kind}"))

    def set(self, kind: str, on: bool) -> None:
        Setting.put(f"{self._name}:{kind}", "on" if on else "")


# Training should start as soon as it can.
WANTED = Switch("learning_wanted")
