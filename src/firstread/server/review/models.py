"""What the service keeps of its reviews. The changes themselves are logged with the desk."""

from django.db import models


class _Run(models.Model):
    """One review, however many turns it takes. It holds no customer's words."""

    start = models.DateTimeField()
    end = models.DateTimeField()
    started_at = models.DateTimeField()
    completed_at = models.DateTimeField(null=True)
    turns = models.IntegerField(default=0)
    # The theme at which the next turn begins. Null is the first, and empty the unclassified.
    resume_at = models.TextField(null=True)
    record = models.JSONField(default=dict)
    problem = models.TextField(default="")
    retry_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class ReviewRun(_Run):
    """A month's scheduled review."""

    month = models.TextField(primary_key=True)


class RequestedRun(_Run):
    """A review that a lead asked for. The schedule takes no notice of it."""

    month = models.TextField()
    requested_by = models.TextField()


Run = ReviewRun | RequestedRun


class HeldProposal(models.Model):
    """A proposal that a run held. It may quote phrases, so it is kept out of the run's record."""

    run = models.ForeignKey(ReviewRun, models.CASCADE, related_name="held", null=True)
    requested_run = models.ForeignKey(RequestedRun, models.CASCADE, related_name="held", null=True)
    change = models.TextField()
