"""An incident, from its proposal to its end."""

from datetime import datetime

from django.db import models
from django.utils import timezone


class Incident(models.Model):
    class State(models.TextChoices):
        PROPOSED = "proposed"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"
        CLOSED = "closed"
        # Proposed, and over before any lead answered.
        LAPSED = "lapsed"

    LIVE = (State.PROPOSED, State.ACCEPTED)

    theme = models.TextField()
    state = models.TextField(choices=State, default=State.PROPOSED)
    began = models.DateTimeField()
    proposed_at = models.DateTimeField(default=timezone.now)
    # When it ends by itself.
    until = models.DateTimeField()
    accepted_at = models.DateTimeField(null=True)
    accepted_by = models.TextField(default="")
    ended = models.DateTimeField(null=True)
    ended_by = models.TextField(default="")
    # The evidence at its strongest: so many customers within the window, against the usual.
    customers = models.IntegerField()
    usual = models.FloatField()
    window_minutes = models.IntegerField(default=60)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("theme",),
                condition=models.Q(state__in=("proposed", "accepted")),
                name="one_live_incident_a_theme",
            ),
        )

    @classmethod
    def absorbing(cls, now: datetime) -> "models.QuerySet[Incident]":
        """Return those that take in tickets now. One past its time does not, even if unclosed."""
        return cls.objects.filter(state=cls.State.ACCEPTED, until__gt=now)
