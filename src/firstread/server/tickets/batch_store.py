"""The database as one batch of messages sees it: read in a few queries, and written in a few."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from firstread.message import Message
from firstread.pipeline import Read
from firstread.rules.rulebook import Rulebook
from firstread.server.db.queries import insert_rows
from firstread.server.tickets.events import EventRow, event_row, insert_events, write
from firstread.server.tickets.models import Fingerprint, StoredMessage, StoredTicket, ThreadKey
from firstread.server.tickets.repeats import earliest_by_device, recount, repeats_on
from firstread.tickets.events import Event, Split
from firstread.tickets.ticket import Ticket
from firstread.util.text import normalize_name


class BatchStore:
    """A `TicketStore`. Set `row` to each message's row before deciding it, and `flush` at last."""

    row: StoredMessage

    def __init__(self, rulebook: Rulebook, reads: Sequence[Read], lane: str) -> None:
        self._rulebook, self._is_history = rulebook, lane == StoredMessage.Lane.HISTORY
        # Nobody looks at the history, so live mail is never a duplicate of it, nor a reply to it.
        self._prefix = prefix = "past " if self._is_history else ""
        identities = [read.identity for read in reads]

        self._seen: dict[str, list[tuple[float, StoredMessage]]] = defaultdict(list)
        digests = [prefix + each.digest for one in identities for each in one.fingerprints]
        found = Fingerprint.objects.filter(digest__in=digests).select_related("message")
        for each in found.only("digest", "sent", "message__ref", "message__ticket").order_by("pk"):
            self._seen[each.digest].append((each.sent, each.message))

        keys = {prefix + key for one in identities for key in (*dict(one.joins), *one.offers)}
        links = dict(ThreadKey.objects.filter(key__in=keys).values_list("key", "ticket_id"))
        originals = [row for seen in self._seen.values() for _, row in seen if row.ticket_id]
        self._tickets = StoredTicket.objects.in_bulk(
            {*links.values(), *(row.ticket_id for row in originals)}
        )
        self._threads = {key: self._tickets[number] for key, number in links.items()}
        for row in originals:
            row.ticket = self._tickets[row.ticket_id]

        devices = {normalize_name(read.message.record.serial or "") for read in reads}
        times = [read.message.received for read in reads]
        for stored in self._threads.values():
            devices.add(stored.device)
            times.append(stored.received)
        self.repeats = repeats_on(rulebook.spec, devices, min(times), max(times))

        self.opened: list[StoredTicket] = []
        self.replied_to: list[StoredTicket] = []
        self._unsaved: list[StoredTicket] = []
        self._unsaved_events: list[tuple[StoredTicket, EventRow]] = []
        self._fingerprints: list[tuple[str, float, int]] = []
        self._links: dict[str, StoredTicket] = {}

    def seen(
        self, digest: str, since: float, until: float
    ) -> tuple[str, StoredTicket | None] | None:
        if self.row.verdict == StoredMessage.Verdict.RESTORED:
            return None
        seen = self._seen.get(self._prefix + digest, ())
        others = [each for each in seen if since <= each[0] <= until and each[1].pk != self.row.pk]
        if not others:
            return None
        _, original = min(others, key=lambda each: each[0])
        return original.ref, original.ticket

    def remember(
        self, message: Message, digests: Iterable[str], ticket: StoredTicket | None
    ) -> None:
        # Two bare rows of history are not one message because both are without words.
        if self._is_history and not message.text:
            return
        sent = message.sent_or_received.timestamp()
        for digest in digests:
            self._seen[self._prefix + digest].append((sent, self.row))
            self._fingerprints.append((self._prefix + digest, sent, self.row.pk))

    def thread(self, key: str) -> tuple[StoredTicket, Ticket] | None:
        stored = self._threads.get(self._prefix + key)
        return (stored, stored.ticket) if stored else None

    def link(self, keys: Iterable[str], ticket: StoredTicket) -> None:
        for key in keys:
            self._threads[self._prefix + key] = self._links[self._prefix + key] = ticket

    def save(self, ticket: StoredTicket | None, event: Event, after: Ticket) -> StoredTicket:
        if ticket:
            self._save_reply(ticket, event, after)
        else:
            ticket = StoredTicket.opened_by(self.row.message, after)
            self.opened.append(ticket)
            self._unsaved.append(ticket)
            self._unsaved_events.append(
                (ticket, event_row(event, after, self._rulebook, self.row.pk))
            )
        self.row.ticket = ticket
        return ticket

    def flush(self) -> None:
        """Write what is still unwritten, and recount the tickets that the new ones precede."""
        self._save_opened()
        insert_rows(Fingerprint, ("digest", "sent", "message_id"), self._fingerprints)
        ThreadKey.link({key: stored.pk for key, stored in self._links.items()})
        self._recount(earliest_by_device(self.opened), self.opened)

    def _save_reply(self, stored: StoredTicket, event: Event, after: Ticket) -> None:
        spec, was = self._rulebook.spec, stored.ticket
        # The message of a split belongs to the ticket that it opens.
        message = None if isinstance(event, Split) else self.row.pk
        if stored.pk is None:
            stored.project(after)
            self._unsaved_events.append((stored, event_row(event, after, self._rulebook, message)))
        else:
            write(stored, event, self._rulebook, after, message)
        self.replied_to.append(stored)
        if was.occurrence(spec) != after.occurrence(spec):
            # At once, so that the result is the same wherever a batch happens to end.
            self._save_opened()
            self._recount({stored.device: stored.received}, [stored])

    def _save_opened(self) -> None:
        """All together, so that numbers follow arrival wherever a batch happens to end."""
        StoredTicket.objects.bulk_create(self._unsaved)
        insert_events(self._unsaved_events)
        self._unsaved, self._unsaved_events = [], []

    def _recount(self, since: dict[str, datetime], already_right: Sequence[StoredTicket]) -> None:
        changed = recount(since, {stored.pk for stored in already_right})
        for stored in (*self.opened, *self._tickets.values()):
            if stored.pk in changed:
                stored.refresh_from_db()
