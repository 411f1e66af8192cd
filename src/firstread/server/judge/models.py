"""Findings and their verdicts, the judge's runs, and what its decision tree has learned."""

from django.db import models
from django.utils import timezone


class StoredFinding(models.Model):
    """A submitted finding. `ref` is the submitter's own id for it."""

    submitter = models.TextField()
    ref = models.TextField()
    # The finding as JSON, masked.
    data = models.TextField()
    submitted_at = models.DateTimeField(default=timezone.now)

    # Its current verdict. All are blank while it waits.
    outcome = models.TextField(default="", db_index=True)
    reason = models.TextField(default="", db_index=True)
    basis = models.TextField(default="")
    detail = models.TextField(default="")
    judged_at = models.DateTimeField(null=True)
    earlier = models.JSONField(default=list)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("submitter", "ref"), name="one_finding_an_id"),
        )


class JudgeRun(models.Model):
    """One run of the judge. It holds numbers and codes, and none of a finding's words."""

    # The desk's date, for a daily run.
    day = models.DateField(null=True, unique=True)
    by = models.TextField()
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField()
    # The number of the last finding that it has dealt with.
    reached = models.BigIntegerField(default=0)
    concurs = models.IntegerField(default=0)
    # Each as {"number": ..., "reason": ...}.
    dissents = models.JSONField(default=list)
    abstentions = models.JSONField(default=list)
    # Whether any dissent or abstention is new, and so worth an alert.
    has_news = models.BooleanField(default=False)


class JudgeExample(models.Model):
    """A training example for the decision tree: the features of a case, and the LLM's answer."""

    key = models.TextField(unique=True)
    # In hexadecimal.
    features = models.TextField()
    supports = models.BooleanField(null=True)


class JudgeTree(models.Model):
    """A trained decision tree, cached by the training examples that it came from."""

    hash = models.TextField()
    grown_from = models.TextField(unique=True)
    arrays = models.TextField()
