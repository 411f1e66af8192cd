"""Connectors that keep their service in memory."""

from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone

from firstread.connectors.base import ClashError, Comment, ForgedError, Page, RemoteTicket
from firstread.connectors.settings import HelpdeskSettings, MailboxSettings
from firstread.errors import InputError
from firstread.failures.errors import http_error

OFFLINE = "The terminal is offline and has no connection to the network."
TAMPERED = "The tamper seal is broken, and a skimmer is stuck on it."
OUTAGE, REFUSAL = http_error(503, {}), http_error(422, {})
MAILBOX = MailboxSettings(type="imap", quiet_hours=2)
HELPDESK = HelpdeskSettings(
    type="zammad",
    url="https://help.example.invalid",
    queues={"TIER1_REMOTE": "Support", "BILLING": "Accounts", "FRAUD_RISK": "Fraud"},
    priorities={"P1": "urgent", "P2": "high", "P3": "normal"},
)


@dataclass
class Configured:
    name: str
    settings: object
    connector: object


class Scripted:
    """`before[step]` and `after[step]` list what happens at its next calls: an error or a deed."""

    def __init__(self):
        self.before, self.after, self.calls = {}, {}, []

    def begin(self, step):
        from django.db import connection

        assert not connection.in_atomic_block
        self.calls.append(step)
        self.play(self.before, step)

    def play(self, script, step):
        if script.get(step) and (event := script[step].pop(0)):
            if isinstance(event, BaseException):
                raise event
            event()


class Mailbox(Scripted):
    def __init__(self):
        super().__init__()
        self.mails, self.validity = [], 1

    def fetch_after(self, cursor):
        self.begin("fetch")
        validity, seen = map(int, (cursor or "0 0").split())
        seen = seen if validity == self.validity else 0
        page = self.mails[seen : seen + 2]
        return Page(page, f"{self.validity} {seen + len(page)}", seen + 2 < len(self.mails))


class Receiver(Scripted):
    def __init__(self):
        super().__init__()
        self.ids, self.events = [], []

    def send(self, id, event):
        self.ids.append(id)
        self.begin("send")
        self.events.append(event)


class Helpdesk(Scripted):
    def __init__(self):
        super().__init__()
        self.tickets, self.changes = {}, []

    def open(self, text=OFFLINE, days_ago=0, **fields):
        id, at = str(len(self.tickets) + 1), timezone.now() - timedelta(days=days_ago)
        first = Comment(f"{id}.0", text, at, is_customers=True, is_private=False)
        self.tickets[id] = RemoteTicket(
            id,
            "Help",
            f"c{id}@example.invalid",
            at,
            "",
            "Inbox",
            "low",
            frozenset(),
            None,
            (first,),
        )
        self.edit(id, **fields)
        return id

    def edit(self, id, **fields):
        self.changes.append(id)
        self.tickets[id] = replace(self.tickets[id], stamp=str(len(self.changes)), **fields)

    def say(self, id, text, *, customer=False, private=False):
        said = self.tickets[id].comments
        comment = Comment(f"{id}.{len(said)}", text, timezone.now(), customer, private)
        self.edit(id, comments=(*said, comment))

    def notes(self, id):
        return [comment.text for comment in self.tickets[id].comments if comment.is_private]

    def ticket_in_webhook(self, headers, secret, body):
        if "sesame" not in (secret, headers.get("x-signature")):
            raise ForgedError("wrong")
        if not body:
            raise InputError("it names no ticket")
        return body.decode()

    def changed_after(self, cursor, since):
        self.begin("changed_after")
        seen = int(cursor or 0)
        page = self.changes[seen : seen + 2]
        return Page(page, str(seen + len(page)), seen + 2 < len(self.changes))

    def fetch(self, id):
        self.begin("fetch")
        found = self.tickets.get(id)
        self.play(self.after, "fetch")
        return found

    def groups(self):
        return ["Inbox", "Support", "Accounts", "Fraud", "Field swap"]

    def priorities(self):
        return ["low", "normal", "high", "urgent"]

    def assign(self, ticket, group, priority):
        self.begin("assign")
        if ticket.stamp != self.tickets[ticket.id].stamp:
            raise ClashError("it changed")
        self.edit(ticket.id, group=group or ticket.group, priority=priority or ticket.priority)
        self.play(self.after, "assign")

    def add_tags(self, ticket, tags):
        self.begin("add_tags")
        self.edit(ticket.id, tags=self.tickets[ticket.id].tags | set(tags))

    def add_private_note(self, ticket, text, marker):
        self.begin("note")
        self.say(ticket.id, text, private=True)
        self.play(self.after, "note")
