"""Messages as they were received, each ticket's events, and the tickets that those add up to."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils import timezone
from pydantic import TypeAdapter

from firstread.errors import format_value
from firstread.language.codes import NAMES
from firstread.message import Message, Record
from firstread.server.db.queries import insert_rows
from firstread.server.desks.versions import rulebook_of
from firstread.tickets.ticket import How, State, Ticket
from firstread.util.text import normalize_name

TICKET_JSON = TypeAdapter(Ticket)
MESSAGE_JSON = TypeAdapter(Message)
MATCH_JSON = TypeAdapter(tuple[Record, tuple[str, ...]])

_TITLE_CHARACTERS = 200
# A thread that goes on past this is still kept and shown. Only search stops following it.
_SEARCHED_CHARACTERS = 200_000


class StoredTicket(models.Model):
    """A ticket as its events have left it, with columns to sort and search by.

    Only `events.py` writes one, in the transaction that appends the event.
    """

    State: ClassVar = State
    How: ClassVar = How

    class Urgency(models.IntegerChoices):
        WATCHED = 0
        REFUSED = 1
        TOP_PRIORITY = 2
        OTHER = 3

    AWAITING = (State.OPEN, State.DISPATCH_HELD)

    # Empty for a row of history that has neither an id nor any text.
    ref = models.TextField(db_index=True)
    state = models.TextField()
    revision = models.IntegerField(default=1)
    received = models.DateTimeField(db_index=True)
    title = models.TextField()
    # What search finds: its ids and sender, then the thread's words.
    words = models.TextField()
    sender = models.TextField(default="")

    # The whole ticket, as JSON.
    snapshot = models.TextField()
    desk_version = models.TextField()
    theme = models.TextField()
    queue = models.TextField()
    priority = models.TextField(default="")
    plan = models.TextField()
    language = models.TextField(db_default="")
    customer_id = models.TextField(default="")
    # The serial, folded, and only if it is certain.
    device = models.TextField(default="")
    counts_as_repeat = models.BooleanField()
    urgency = models.IntegerField(choices=Urgency)
    due_at = models.DateTimeField()
    # Each between spaces.
    flags = models.TextField(default="")

    confirmed_how = models.TextField(default="")
    confirmed_by = models.TextField(default="")
    confirmed_at = models.DateTimeField(null=True)
    forced_because = models.TextField(default="")
    was_corrected = models.BooleanField(default=False)
    has_unread_reply = models.BooleanField(db_default=False)
    awaits_reader = models.BooleanField(db_default=False)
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
            # Language comes first, so that it also lists the languages that there are.
            models.Index(fields=("language", "state", "urgency", "due_at"), name="language_by_due"),
            models.Index(fields=("state", "received"), name="state_by_time"),
            models.Index(fields=("device", "received"), name="by_device"),
            models.Index(
                fields=("confirmed_at",), condition=Q(confirmed_how="single"), name="by_a_person"
            ),
            models.Index(fields=("received",), condition=Q(awaits_reader=True), name="to_read"),
        )

    _parsed: tuple[str, Ticket] | None = None

    @classmethod
    def opened_by(cls, message: Message, ticket: Ticket) -> "StoredTicket":
        """Return a new ticket's row, not yet saved."""
        stored = cls(
            ref=message.id if message.has_own_id or message.text or message.attachments else "",
            received=message.received,
            title=" ".join(message.text[:_TITLE_CHARACTERS].replace("\n\n", " · ", 1).split()),
            sender=message.sender or "",
        )
        stored.project(ticket)
        return stored

    @property
    def ticket(self) -> Ticket:
        if not self._parsed or self._parsed[0] is not self.snapshot:
            self._parsed = self.snapshot, TICKET_JSON.validate_json(self.snapshot)
        return self._parsed[1]

    @property
    def first_ticket(self) -> Ticket:
        """The ticket as it was first decided, without its words."""
        return self.events.earliest("pk").result

    @property
    def language_name(self) -> str:
        return NAMES.get(self.language, self.language)

    def project(self, ticket: Ticket) -> None:
        """Set every column that follows from the ticket."""
        spec, case, decision = rulebook_of(ticket.desk_version).spec, ticket.case, ticket.decision
        self.snapshot = TICKET_JSON.dump_json(ticket).decode()
        self._parsed = self.snapshot, ticket
        self.state, self.revision = ticket.state.value, ticket.revision
        self.desk_version, self.theme = ticket.desk_version, format_value(case.theme(spec))
        self.queue, self.priority = decision.queue, decision.priority or ""
        self.plan, self.due_at = decision.plan, ticket.due_at
        self.language = case.language or ""
        self.customer_id = case.record.customer_id or ""
        self.device = normalize_name(case.certain_serial or "")
        self.counts_as_repeat = ticket.occurrence(spec) is not None
        self.flags = "".join(f" {flag} " for flag in ticket.flags)
        if ticket.is_watched(spec):
            self.urgency = self.Urgency.WATCHED
        elif not decision.priority:
            self.urgency = self.Urgency.REFUSED
        elif decision.priority == spec.priorities[0]:
            self.urgency = self.Urgency.TOP_PRIORITY
        else:
            self.urgency = self.Urgency.OTHER

        confirmation = ticket.confirmation
        self.confirmed_how = confirmation.how.value if confirmation else ""
        self.confirmed_by = confirmation.by if confirmation else ""
        self.confirmed_at = confirmation.at if confirmation else None
        self.forced_because = ticket.forced.reason if ticket.forced else ""
        self.was_corrected, self.is_sampled = ticket.was_corrected, ticket.is_sampled
        self.has_unread_reply, self.incident_id = ticket.has_unread_reply, ticket.incident
        self.awaits_reader = bool(ticket.awaiting_reader) and ticket.state in self.AWAITING
        self.first_response_at, self.resolved_at = ticket.first_response_at, ticket.resolved_at
        self.outcome = asdict(ticket.outcome) if ticket.outcome else None

        serial = case.record.serial or ""
        names = case.id, case.sender, self.customer_id, serial, normalize_name(serial)
        self.words = "\n".join(filter(None, [*names, case.text, *case.replies]))[
            :_SEARCHED_CHARACTERS
        ]


class TicketEvent(models.Model):
    """One thing that happened to a ticket. The database refuses to alter it."""

    ticket = models.ForeignKey(StoredTicket, models.CASCADE, related_name="events")
    # The message that has its words. A number and not a key, since erasure deletes one alone.
    message_id = models.BigIntegerField(null=True)
    kind = models.TextField()
    at = models.DateTimeField()
    actor = models.TextField()
    # The version of the rules that it was applied under.
    desk_version = models.TextField()
    # The event as JSON. Empty where only its result is known: after an upgrade or an erasure.
    data = models.TextField()
    # The ticket that it gave, as JSON without the customer's words.
    snapshot = models.TextField()

    @cached_property
    def result(self) -> Ticket:
        return TICKET_JSON.validate_json(self.snapshot)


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
    # The token, connector or command that handed it in.
    submitted_by = models.TextField(db_default="")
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
            models.Index(fields=("ref",), name="message_ref"),
            models.Index(fields=("verdict",), condition=models.Q(verdict__gt=""), name="judged"),
            models.Index(
                fields=("lane", "received"), condition=models.Q(status="waiting"), name="waiting"
            ),
        )

    @cached_property
    def message(self) -> Message:
        return MESSAGE_JSON.validate_json(self.data)

    @property
    def matched_message(self) -> Message:
        """With the record and flags that matching gave it."""
        if not self.match:
            return self.message
        record, flags = MATCH_JSON.validate_json(self.match)
        return replace(self.message, record=record, flags=flags)


class CheckedTicket(models.Model):
    """What a person lately said of a ticket, for reading like ones. It goes with the ticket."""

    ticket = models.OneToOneField(StoredTicket, models.CASCADE)
    at = models.DateTimeField(default=timezone.now)
    # Hashes from the ticket's words, by which a like ticket is recognised.
    grams = models.BinaryField()
    # The facts that the person set, if any, and those that they only confirmed.
    stated = models.JSONField(null=True)
    confirmed = models.JSONField()
    # Pairs of a fact and a value that the person replaced.
    rejected = models.JSONField()


class Fingerprint(models.Model):
    """A digest by which a message's duplicates are recognised."""

    digest = models.TextField(db_index=True)
    sent = models.FloatField()
    message = models.ForeignKey(StoredMessage, models.CASCADE)


class StoredSighting(models.Model):
    """The digests of a line that may be boilerplate. They are deleted with their message."""

    key = models.TextField(db_index=True)
    beside = models.TextField()
    message = models.ForeignKey(StoredMessage, models.CASCADE)


class ThreadKey(models.Model):
    """A digest by which a reply finds its ticket."""

    key = models.TextField(primary_key=True)
    ticket = models.ForeignKey("StoredTicket", models.CASCADE)

    @classmethod
    def link(cls, tickets: Mapping[str, int], *, replace: bool = True) -> None:
        """Point keys at tickets. Without `replace`, a key that is taken keeps its ticket."""
        action = "UPDATE SET ticket_id = excluded.ticket_id" if replace else "NOTHING"
        insert_rows(cls, ("key", "ticket_id"), tickets.items(), f'ON CONFLICT ("key") DO {action}')
