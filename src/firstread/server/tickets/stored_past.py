"""The store as the past of one batch of messages: read in a few queries, and written in a few."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from firstread.message import Message
from firstread.rules.rulebook import Rulebook
from firstread.server.tickets.history import complete_from_row
from firstread.server.tickets.models import Fingerprint, StoredMessage, StoredTicket, ThreadKey
from firstread.server.tickets.priors import repeats_on
from firstread.server.tickets.recounting import recount
from firstread.server.tickets.replies import as_a_reply_finds_it, take_reply
from firstread.server.tickets.standing import new_ticket, readable_under
from firstread.tickets.threads import (
    REDELIVERY_WINDOW,
    SeparateTickets,
    fingerprints_of,
    threads_joined,
    threads_offered,
)
from firstread.tickets.ticket import Ticket
from firstread.util.text import fold

State = StoredTicket.State
_CLOSED = (State.RESOLVED, State.SPAM)


class StoredPast(SeparateTickets):
    """Set `row` to a message's row before deciding it, and `save` after the last."""

    row: StoredMessage

    def __init__(self, rulebook: Rulebook, messages: Sequence[Message], lane: str) -> None:
        self._rulebook, self._is_history = rulebook, lane == StoredMessage.Lane.HISTORY
        # Nobody looks at the past, so live mail is never a duplicate of it, nor a reply to it.
        self._side = "past " if self._is_history else ""
        self._seen: dict[str, list[tuple[float, StoredMessage]]] = defaultdict(list)
        self._known_prints: dict[int, list[tuple[str, bool]]] = {}
        digests = [digest for message in messages for digest, _ in self._prints(message)]
        found = Fingerprint.objects.filter(digest__in=digests).select_related("message")
        for each in found.only("digest", "sent", "message__ref", "message__ticket").order_by("pk"):
            self._seen[each.digest].append((each.sent, each.message))

        keys = {k for m in messages for k in self._keys([*threads_joined(m), *threads_offered(m)])}
        links = dict(ThreadKey.objects.filter(key__in=keys).values_list("key", "ticket_id"))
        numbers = {*links.values(), *(r.ticket_id for s in self._seen.values() for _, r in s)}
        tickets = StoredTicket.objects.in_bulk(numbers - {None})
        self._tickets = {pk: each for pk, each in tickets.items() if each.state not in _CLOSED}
        self._threads = {k: self._tickets[pk] for k, pk in links.items() if pk in self._tickets}

        devices = {fold(message.record.serial or "") for message in messages}
        times = [message.received for message in messages]
        for ticket in self._tickets.values():
            devices.add(ticket.device)
            times.append(ticket.received)
        super().__init__(rulebook.spec, repeats_on(rulebook.spec, devices, min(times), max(times)))
        self.new_tickets: list[StoredTicket] = []
        # For each device whose tickets changed, the earliest arrival that did.
        self.changed_since: dict[str, datetime] = {}
        self._fingerprints: list[Fingerprint] = []
        self._offered: dict[str, StoredTicket] = {}
        self._ticket_of_row: dict[int, StoredTicket] = {}

    def original_of(self, message: Message) -> str | None:
        if self.row.verdict == StoredMessage.Verdict.RESTORED:
            return None
        sent, reach = message.sent_or_received.timestamp(), REDELIVERY_WINDOW.total_seconds()
        for digest, is_timeless in self._prints(message):
            for earlier, original in sorted(self._seen.get(digest, ()), key=lambda seen: seen[0]):
                if original.pk != self.row.pk and (is_timeless or abs(sent - earlier) <= reach):
                    self._share_thread(message, original)
                    return original.ref
        return None

    def ticket_of(self, message: Message) -> Ticket | None:
        stored = self._thread_of(message)
        return as_a_reply_finds_it(self._rulebook, stored) if stored else None

    def remember(self, message: Message, ticket: Ticket | None, before: Ticket | None) -> None:
        sent = message.sent_or_received.timestamp()
        for digest, _ in self._prints(message):
            self._seen[digest].append((sent, self.row))
            self._fingerprints.append(Fingerprint(digest=digest, sent=sent, message=self.row))
        if not ticket:
            return
        if before and (stored := self._thread_of(message)):
            self._join(stored, message, before, ticket)
        else:
            stored = new_ticket(self._spec, message, ticket, self.row.lane)
            if self._is_history:
                complete_from_row(self._spec, stored, message)
            self.new_tickets.append(stored)
            super().remember(message, ticket, None)
            earliest = self.changed_since.get(stored.device, stored.received)
            self.changed_since[stored.device] = min(earliest, stored.received)
        self.row.ticket = self._ticket_of_row[self.row.pk] = stored
        self._offer(self._keys(threads_offered(message)), stored)

    def save(self) -> None:
        self._save_new_tickets()
        Fingerprint.objects.bulk_create(self._fingerprints)
        ThreadKey.objects.bulk_create(
            [ThreadKey(key=key, ticket=ticket) for key, ticket in self._offered.items()],
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["ticket"],
        )

    def _join(self, stored: StoredTicket, reply: Message, before: Ticket, after: Ticket) -> None:
        if stored.pk is None:
            self._save_new_tickets()
        was, old = (stored.counts_as_repeat, stored.device, stored.theme), self._counted(stored)
        take_reply(self._rulebook, stored, reply, before, after)
        if was != (stored.counts_as_repeat, stored.device, stored.theme):
            super().remember(reply, self._counted(stored), old)
            self._recount_after(stored)

    def _recount_after(self, moved: StoredTicket) -> None:
        """At once, so that the result is the same wherever a batch happens to end."""
        self._save_new_tickets()
        changed = recount({moved.device: moved.received}, already_right=[moved.pk])
        for stored in (*self.new_tickets, *self._tickets.values()):
            if stored.pk in changed:
                stored.refresh_from_db()

    def _save_new_tickets(self) -> None:
        """All together, so that numbers follow arrival wherever a batch happens to end."""
        StoredTicket.objects.bulk_create([each for each in self.new_tickets if each.pk is None])

    def _counted(self, stored: StoredTicket) -> Ticket | None:
        return readable_under(self._spec, stored.ticket) if stored.counts_as_repeat else None

    def _share_thread(self, duplicate: Message, original: StoredMessage) -> None:
        """Someone who sent a message twice may follow up on either copy."""
        stored = self._ticket_of_row.get(original.pk) or self._tickets.get(original.ticket_id)
        if stored:
            keys = self._keys(threads_offered(duplicate))
            self._offer([key for key in keys if key not in self._threads], stored)

    def _offer(self, keys: list[str], stored: StoredTicket) -> None:
        self._threads |= dict.fromkeys(keys, stored)
        self._offered |= dict.fromkeys(keys, stored)

    def _thread_of(self, message: Message) -> StoredTicket | None:
        for stored in filter(None, map(self._threads.get, self._keys(threads_joined(message)))):
            if stored.ticket.case.may_be_answered_by(message):
                return stored
        return None

    def _prints(self, message: Message) -> list[tuple[str, bool]]:
        # Two bare rows of history are not one message because both are without words.
        if self._is_history and not message.text:
            return []
        if id(message) not in self._known_prints:
            prints = [(self._side + each, timeless) for each, timeless in fingerprints_of(message)]
            self._known_prints[id(message)] = prints
        return self._known_prints[id(message)]

    def _keys(self, keys: Iterable[str]) -> list[str]:
        return [self._side + key for key in keys]
