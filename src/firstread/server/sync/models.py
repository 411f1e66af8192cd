"""What is kept for connectors and alerts. All that is about a ticket is deleted with it."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone


class Source(models.Model):
    """How far a mailbox or a helpdesk has been read, and how it is faring."""

    name = models.TextField(primary_key=True)
    added_at = models.DateTimeField()
    cursor = models.TextField(default="")
    import_cursor = models.TextField(default="")
    next_poll_at = models.DateTimeField(default=timezone.now)
    worked_at = models.DateTimeField(null=True)
    heard_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True)
    problem = models.TextField(default="")


class StoredMailbox(models.Model):
    """A mailbox that a lead connected in the browser. It is here so that every machine has it."""

    name = models.TextField(primary_key=True)
    # Those of an `imap` entry in connectors.yaml, without the password.
    settings = models.JSONField()
    sealed_password = models.TextField()
    # Not until there is a desk to route its mail.
    is_polled = models.BooleanField()


class TakenMail(models.Model):
    """The key of a fetched mail. It outlives the message, so that erased mail is not refetched."""

    key = models.TextField(primary_key=True)


class Link(models.Model):
    """A helpdesk's ticket, as we last saw it. It holds no words and names nobody."""

    connector = models.TextField()
    remote_id = models.TextField()
    is_history = models.BooleanField(default=False)

    # Goes up with each hint of a change, so that one which comes during a fetch is not lost.
    hints = models.IntegerField(default=0)
    fetch_at = models.DateTimeField(null=True)
    failures = models.IntegerField(default=0)
    problem = models.TextField(default="")
    # One worker at a time, or a slow fetch would make our own write look like a person's.
    leased_until = models.DateTimeField(null=True)

    seen_at = models.DateTimeField(null=True)
    comment_ids = models.JSONField(default=list)
    group = models.TextField(default="")
    priority = models.TextField(default="")
    responded_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    exchanges = models.IntegerField(default=0)
    # For each field that a person changed there: when we saw that, and what our ticket then had.
    edits = models.JSONField(default=dict)
    # Noted before a write, so that it is known for ours even if its answer is lost.
    writing = models.JSONField(default=dict)
    wrote_group = models.BooleanField(default=False)
    wrote_tags = models.JSONField(default=list)
    was_moved = models.BooleanField(default=False)

    # What has yet to reach our own ticket, which may not be routed yet.
    has_news = models.BooleanField(default=False)
    has_new_group = models.BooleanField(default=False)
    has_new_close = models.BooleanField(default=False)
    first_queue = models.TextField(default="")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("connector", "remote_id", "is_history"), name="one_link_a_remote_ticket"
            ),
        )
        indexes = (
            models.Index(
                fields=("fetch_at",), condition=Q(fetch_at__isnull=False), name="link_to_fetch"
            ),
            models.Index(fields=("has_news",), condition=Q(has_news=True), name="link_with_news"),
        )


class LinkedMessage(models.Model):
    """A message that came from a helpdesk. A ticket is linked through these, from its start."""

    message = models.OneToOneField("StoredMessage", models.CASCADE, primary_key=True)
    link = models.ForeignKey(Link, models.CASCADE, related_name="parts")


class Disagreement(models.Model):
    """The helpdesk's agents moved a ticket away from our queue. It teaches no reader."""

    ticket = models.OneToOneField("StoredTicket", models.CASCADE, primary_key=True)
    link = models.ForeignKey(Link, models.CASCADE)
    queue = models.TextField()
    group = models.TextField()
    at = models.DateTimeField(default=timezone.now)


class Channel(models.Model):
    """A destination that has been released. One that is held has no row."""

    class Kind(models.TextChoices):
        HELPDESK = "helpdesk"
        RECEIVER = "receiver"
        ALERTS = "alerts"

    name = models.TextField(primary_key=True)
    kind = models.TextField(choices=Kind)
    released_at = models.DateTimeField(default=timezone.now)
    released_by = models.TextField()
    # For alerts, which gather until then.
    quiet_until = models.DateTimeField(default=timezone.now)
    problem = models.TextField(default="")


class Delivery(models.Model):
    """The outbox: one confirmation, for one channel."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"
        DROPPED = "dropped"

    # Not the row's number, which a restored backup would give out again.
    uid = models.UUIDField(default=uuid.uuid4)
    channel = models.TextField()
    ticket = models.ForeignKey("StoredTicket", models.CASCADE)
    link = models.ForeignKey(Link, models.CASCADE, null=True)
    routing = models.JSONField()
    created = models.DateTimeField(default=timezone.now)
    state = models.TextField(choices=State, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    send_at = models.DateTimeField(default=timezone.now)
    leased_until = models.DateTimeField(null=True)
    problem = models.TextField(default="")

    class Meta:
        indexes = (models.Index(fields=("state", "channel", "send_at"), name="delivery_due"),)


class Alert(models.Model):
    """Something that people should be told of, and whether it is still to be sent."""

    # What it is about, so that each thing is raised once.
    key = models.TextField(unique=True)
    kind = models.TextField()
    ticket = models.ForeignKey("StoredTicket", models.CASCADE, null=True)
    detail = models.TextField(default="")
    raised_at = models.DateTimeField(default=timezone.now)
    is_waiting = models.BooleanField(default=True, db_index=True)


class IntakeDay(models.Model):
    """Intake's run log: whether a mailbox or a helpdesk answered, on a day in the desk's zone."""

    source = models.TextField()
    day = models.DateField()
    worked = models.BooleanField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("day", "source"), name="one_intake_day"),)
