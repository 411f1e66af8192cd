"""What the service keeps of its reviews. The changes themselves are logged in the desk's folder."""

from django.db import models


class ReviewRun(models.Model):
    """One month's review, however many turns it takes. It holds no customer's words."""

    month = models.TextField(primary_key=True)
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


class HeldProposal(models.Model):
    """A proposal that a run held. It may quote phrases, so it is kept out of the run's record."""

    run = models.ForeignKey(ReviewRun, models.CASCADE, related_name="held")
    change = models.TextField()
