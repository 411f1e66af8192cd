"""Each lead's draft of the desk, and the examples that look mislabelled."""

from django.db import models
from django.utils import timezone

from firstread.server.accounts.models import Person


class Draft(models.Model):
    """A lead's changes to one version of the desk. Its text may have mistakes."""

    person = models.ForeignKey(Person, models.CASCADE)
    base = models.IntegerField()
    text = models.TextField()
    updated = models.DateTimeField(default=timezone.now)
    # It is kept until that version is in use, so that a failure to train loses nothing.
    published_as = models.IntegerField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["person"], condition=models.Q(published_as=None), name="one_open_draft"
            ),
        )


class ExampleChange(models.Model):
    """An example that a draft adds, relabels or deletes."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="changes")
    # From the example's text, so that it still finds the example in a later version.
    key = models.TextField()
    # Blank for an example that is deleted.
    label = models.TextField()
    # Its label at the time, which shows whether someone else has changed it since.
    was = models.TextField(default="")
    # The masked text and other columns of an example that is added.
    cells = models.JSONField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["draft", "key"], name="one_change_each"),)


class Suspect(models.Model):
    """An example that looked mislabelled at the last check. It holds none of the text."""

    key = models.TextField(primary_key=True)
    labelled = models.TextField()
    likelier = models.TextField()
    # Null where the same text has the other label too.
    probability = models.FloatField(null=True)
    is_dismissed = models.BooleanField(default=False)
