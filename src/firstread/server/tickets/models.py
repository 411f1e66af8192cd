from dataclasses import replace

from django.db import models
from django.db.models import Q
from django.utils import timezone
from pydantic import TypeAdapter

from firstread.desk.schema import DeskSpec
from firstread.errors import spell
from firstread.message import Message, Record
from firstread.tickets.ticket import Ticket
from firstread.util.text import fold

TICKET_JSON = TypeAdapter(Ticket)


class StoredTicket(models.Model):
    """`standing` is the truth. `stand` copies parts of it into columns, to sort and count by."""

    class State(models.TextChoices):
        OPEN = "open"
        DISPATCH_HELD = "dispatch_held"
        CONFIRMED = "confirmed"
        RESOLVED = "resolved"
        HISTORY = "history"
        SPAM = "spam"

    class Urgency(models.IntegerChoices):
        WATCHED = 0
        REFUSED = 1
        TOP_PRIORITY = 2
        OTHER = 3

    class How(models.TextChoices):
        """Only a single confirmation is a person's word on the reading."""

        NOT_YET = ""
        SINGLE = "single"
        BULK = "bulk"
        AUTO = "auto"
        FORCED = "forced"

    AWAITING = (State.OPEN, State.DISPATCH_HELD)

    # Empty for a row of history that has neither an id nor any text.
    ref = models.TextField(db_index=True)
    state = models.TextField(choices=State)
    # Goes up with every change, so that one made from a stale page is refused.
    revision = models.IntegerField(default=1)
    received = models.DateTimeField(db_index=True)
    title = models.TextField()
    # What search finds: the thread's words, then its ids and addresses.
    words = models.TextField()
    sender = models.TextField(default="")

    standing = models.TextField()
    desk_version = models.TextField()
    theme = models.TextField()
    queue = models.TextField()
    priority = models.TextField(default="")
    plan = models.TextField()
    customer_id = models.TextField(default="")
    # The serial, folded, and only if it is certain.
    device = models.TextField(default="")
    counts_as_repeat = models.BooleanField()
    urgency = models.IntegerField(choices=Urgency)
    due_at = models.DateTimeField()
    # Each between spaces.
    flags = models.TextField(default="")

    confirmed_how = models.TextField(choices=How, default=How.NOT_YET)
    confirmed_by = models.TextField(default="")
    confirmed_at = models.DateTimeField(null=True)
    forced_because = models.TextField(default="")
    was_corrected = models.BooleanField(default=False)
    # It would have been confirmed by machine, but was kept for a person to check.
    is_sampled = models.BooleanField(default=False)
    incident = models.ForeignKey("Incident", models.PROTECT, null=True, related_name="tickets")

    first_response_at = models.DateTimeField(null=True)
    outcome = models.JSONField(null=True)
    resolved_at = models.DateTimeField(null=True)

    class Meta:
        indexes = (
            models.Index(fields=("state", "urgency", "due_at"), name="by_urgency"),
            models.Index(fields=("state", "queue", "urgency", "due_at"), name="queue_by_urgency"),
            models.Index(fields=("state", "theme", "urgency", "due_at"), name="theme_by_urgency"),
            models.Index(fields=("state", "priority", "urgency", "due_at"), name="priority_by_due"),
            models.Index(fields=("state", "received"), name="state_by_time"),
            models.Index(fields=("device", "received"), name="by_device"),
            models.Index(
                fields=("confirmed_at",), condition=Q(confirmed_how="single"), name="by_a_person"
            ),
        )

    @property
    def ticket(self) -> Ticket:
        return TICKET_JSON.validate_json(self.standing)

    @property
    def has_unread_reply(self) -> bool:
        """A reply reopens a confirmed ticket. If the routing holds, so does its confirmation."""
        return self.state == self.State.OPEN and self.confirmed_at is not None

    @property
    def first_ticket(self) -> Ticket:
        """As it was first decided."""
        first = min(self.earlier.all(), key=lambda each: each.pk, default=None)
        return first.ticket if first else self.ticket

    def stand(self, spec: DeskSpec, ticket: Ticket) -> None:
        case, decision = ticket.case, ticket.decision
        theme = case.reading.facts[spec.main_fact]
        # The model's own words are not kept: erasure could not find the people in them.
        lean = replace(ticket, case=replace(case, reading=replace(case.reading, call=None)))
        self.standing, self.desk_version = TICKET_JSON.dump_json(lean).decode(), spec.version
        self.theme, self.queue, self.priority = (
            spell(theme),
            decision.queue,
            decision.priority or "",
        )
        self.plan, self.customer_id = decision.plan, case.record.customer_id or ""
        self.device, self.due_at = fold(case.certain_serial or ""), ticket.due_at
        self.counts_as_repeat = bool(
            ticket.as_prior(spec) and not self.incident_id and self.state != self.State.SPAM
        )
        self.flags = "".join(f" {flag} " for flag in sorted({*decision.flags, *case.flags}))
        if theme in spec.watched or case.reading.suspected:
            self.urgency = self.Urgency.WATCHED
        elif decision.queue == spec.refusal:
            self.urgency = self.Urgency.REFUSED
        else:
            is_top = decision.priority == spec.priorities[0]
            self.urgency = self.Urgency.TOP_PRIORITY if is_top else self.Urgency.OTHER


class EarlierDecision(models.Model):
    """How a ticket stood before a change. The database refuses to alter one."""

    of = models.ForeignKey(StoredTicket, models.CASCADE, related_name="earlier")
    standing = models.TextField()
    desk_version = models.TextField()
    replaced_at = models.DateTimeField(default=timezone.now)
    replaced_by = models.TextField()
    because = models.TextField()

    @property
    def ticket(self) -> Ticket:
        return TICKET_JSON.validate_json(self.standing)


MESSAGE_JSON = TypeAdapter(Message)
MATCH_JSON = TypeAdapter(tuple[Record, tuple[str, ...]])


class StoredMessage(models.Model):
    """One for everything that was received, whatever became of it."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        ROUTED = "routed"
        REPLY = "reply"
        HELD = "held"
        DUPLICATE = "duplicate"
        FAILED = "failed"

    class Lane(models.TextChoices):
        LIVE = "live"
        IMPORT = "import"
        HISTORY = "history"

    class Verdict(models.TextChoices):
        """What a person said of the gate's work."""

        NONE = ""
        RESTORED = "restored"
        SPAM = "spam"

    # The same whenever the same thing is handed in again, which then stores nothing.
    key = models.TextField(unique=True)
    ref = models.TextField()
    lane = models.TextField(choices=Lane)
    status = models.TextField(choices=Status)
    reason = models.TextField(default="")
    verdict = models.TextField(choices=Verdict, default=Verdict.NONE)
    received = models.DateTimeField()
    stored_at = models.DateTimeField(default=timezone.now)
    sender = models.TextField(default="")
    # Empty if it failed before it was a message.
    data = models.TextField(default="")
    ticket = models.ForeignKey("StoredTicket", models.CASCADE, null=True, related_name="messages")
    original_ref = models.TextField(default="")
    # What matching found when it was decided. Apart from `data`, so that a restore matches afresh.
    match = models.TextField(default="")
    customer_id = models.TextField(default="")
    desk_version = models.TextField(default="")

    class Meta:
        indexes = (
            models.Index(fields=("status", "received"), name="message_status"),
            models.Index(fields=("verdict",), condition=models.Q(verdict__gt=""), name="judged"),
            models.Index(
                fields=("lane", "received"), condition=models.Q(status="waiting"), name="waiting"
            ),
        )

    @property
    def message(self) -> Message:
        return MESSAGE_JSON.validate_json(self.data)

    @property
    def matched_message(self) -> Message:
        """With the record and flags that matching gave it."""
        if not self.match:
            return self.message
        record, flags = MATCH_JSON.validate_json(self.match)
        return replace(self.message, record=record, flags=flags)


class Fingerprint(models.Model):
    digest = models.TextField(db_index=True)
    sent = models.FloatField()
    message = models.ForeignKey(StoredMessage, models.CASCADE)


class ThreadKey(models.Model):
    key = models.TextField(primary_key=True)
    ticket = models.ForeignKey("StoredTicket", models.CASCADE)
