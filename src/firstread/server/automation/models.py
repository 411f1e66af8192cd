"""Each queue's automation setting, and the first routings that are its evidence."""

from django.db import models
from django.utils import timezone


class AutoConfirm(models.Model):
    """A lead's setting for one queue. It confirms nothing until it has a threshold."""

    queue = models.TextField(unique=True)
    is_on = models.BooleanField(default=False)
    precision = models.FloatField()
    threshold = models.FloatField(null=True)
    # One reader's confidence says nothing of another's.
    reader = models.TextField(default="")
    turned_off_because = models.TextField(default="")
    # When people last showed it to be wrong. It is earned anew from then.
    evidence_from = models.DateTimeField(null=True)


class FirstRouting(models.Model):
    """How an eligible ticket was first routed, to compare with what people then decided."""

    class Fate(models.TextChoices):
        LEFT = "left"
        SAMPLED = "sampled"
        CONFIRMED = "confirmed"

    ticket = models.OneToOneField("StoredTicket", models.CASCADE, primary_key=True)
    at = models.DateTimeField(default=timezone.now)
    queue = models.TextField()
    priority = models.TextField()
    reader = models.TextField()
    confidence = models.FloatField()
    fate = models.TextField(choices=Fate, default=Fate.LEFT)

    class Meta:
        indexes = (
            models.Index(fields=("queue", "at"), name="first_routed"),
            models.Index(fields=("queue", "fate", "at"), name="first_routed_by_fate"),
        )
