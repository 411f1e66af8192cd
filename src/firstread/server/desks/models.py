"""The tables of a desk's versions, customer list and learned models."""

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


class DeskVersion(models.Model):
    """Each desk file that was served, so that a ticket keeps the rules it came under."""

    version = models.TextField(primary_key=True)
    text = models.TextField()
    first_served = models.DateTimeField(default=timezone.now)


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
