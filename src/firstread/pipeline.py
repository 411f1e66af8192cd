"""One message in, one routing out: match it, gate it, read it, and let the rulebook decide."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from firstread.desk.examples import watched_phrases
from firstread.intake.customers.directory import Directory
from firstread.intake.customers.matcher import Matcher
from firstread.intake.gate import Gate, robots_only
from firstread.intake.mail.headers import Domains
from firstread.intake.redaction import restore_listed
from firstread.message import Failure, Message, Record, address_digest
from firstread.parts.boilerplate import cut_again
from firstread.readers.base import Reader
from firstread.reading import Reading
from firstread.rules.rulebook import Rulebook
from firstread.tickets.events import ColleagueWrote, Event, PastRow, Received, Replied, Split, apply
from firstread.tickets.new_matter import is_new_matter
from firstread.tickets.output import failed, routing_of
from firstread.tickets.repeats import Prior
from firstread.tickets.replies import counts_for_reply
from firstread.tickets.routing import Routing
from firstread.tickets.threads import Identity, Key, Thread, TicketStore, original_of, thread_of
from firstread.tickets.ticket import Case, Ticket
from firstread.util.phrases import PhraseSet

# With these readers a row comes with its facts, and is a ticket whatever its words.
_ROWS_ARE_TICKETS = ("given", "gold", "history")


@dataclass(frozen=True)
class Read:
    """A message that has been matched and read, and waits for its turn to be decided."""

    message: Message
    reading: Reading | None
    held_because: str | None = None
    by: str = ""
    """Who or what submitted it."""
    history: PastRow | None = None

    @cached_property
    def identity(self) -> Identity:
        return Identity.of(self.message)


@dataclass(frozen=True)
class Pipeline:
    """Reading takes any order and any batch. Deciding takes messages in the order they arrived."""

    rulebook: Rulebook
    matcher: Matcher
    gate: Gate
    reader: Reader

    @classmethod
    def assemble(
        cls,
        rulebook: Rulebook,
        customers: Directory,
        gate: Gate,
        reader: Reader,
        defaults: Record | None = None,
    ) -> "Pipeline":
        """Build the pipeline for a desk. `defaults` fills in what a ticket's record lacks."""
        matcher = Matcher(rulebook.spec, customers, defaults or Record())
        return cls(
            rulebook, matcher, robots_only if reader.name in _ROWS_ARE_TICKETS else gate, reader
        )

    def read(
        self, items: Sequence[Message | Failure], recurring: Container[str] = ()
    ) -> list[Read | Routing]:
        """Match, gate and read the messages. One that fails gets its final `Routing` here.

        `recurring` has the keys of the sightings that recur among the desk's messages.
        """
        watched = _watched_phrases(self.rulebook)
        messages = [cut_again(m, recurring, watched) for m in items if isinstance(m, Message)]
        reads = iter(self._read(messages))
        results = (item if isinstance(item, Failure) else next(reads) for item in items)
        spec = self.rulebook.spec
        return [failed(spec, each) if isinstance(each, Failure) else each for each in results]

    def decide(self, read: Read, store: TicketStore[Key]) -> Routing:
        """Make the message a duplicate, held mail, a reply or a new ticket, and keep the result."""
        spec, message, identity = self.rulebook.spec, read.message, read.identity
        digests = [each.digest for each in identity.fingerprints]
        if original := original_of(store, message, identity):
            line = routing_of(spec, message, "duplicate", reason=f"a redelivery of {original}")
            return replace(line, parent_id=original)
        if read.reading is None:
            store.remember(message, digests, None)
            return routing_of(spec, message, "held", reason=read.held_because)

        thread = thread_of(store, message, identity, self._own_domains)
        if thread and thread.is_from_colleague:
            key, ticket = self._add_colleagues_mail(read, thread, store)
        elif thread and not is_new_matter(spec, thread.ticket, message, read.reading):
            key, ticket = self._add_reply(read, Case.of(message, read.reading), thread, store)
        else:
            key, ticket = self._open(read, Case.of(message, read.reading), thread, store)
            thread = None
        store.remember(message, digests, key)
        # The messages before a new matter still lead to the old ticket.
        store.link(identity.own_offers if ticket.came_from else identity.offers, key)
        if not thread:
            return routing_of(spec, message, "routed", ticket)
        whose = "a colleague's" if thread.is_from_colleague else "a"
        return routing_of(spec, message, "reply", ticket, f"{whose} reply to {ticket.case.id}")

    @cached_property
    def _own_domains(self) -> Domains:
        return Domains(self.rulebook.spec.mail_domains)

    def _open(
        self, read: Read, case: Case, old: Thread[Key] | None, store: TicketStore[Key]
    ) -> tuple[Key, Ticket]:
        spec, came_from = self.rulebook.spec, None
        if old:
            came_from = Prior(old.ticket.case.received, old.ticket.case.id)
            self._apply(old, Split(read.by, case.received, Prior(case.received, case.id)), store)
        count = store.repeats.count(case.certain_serial, case.theme(spec), case.received, case.id)
        event = Received(read.by, case.received, case, count, read.history, came_from)
        return self._apply(None, event, store)

    def _add_reply(
        self, read: Read, case: Case, thread: Thread[Key], store: TicketStore[Key]
    ) -> tuple[Key, Ticket]:
        counts = counts_for_reply(self.rulebook.spec, thread.ticket, case, store.repeats)
        return self._apply(thread, Replied(read.by, case.received, case, counts), store)

    def _add_colleagues_mail(
        self, read: Read, thread: Thread[Key], store: TicketStore[Key]
    ) -> tuple[Key, Ticket]:
        message, customer = read.message, thread.ticket.case.sender or ""
        is_to_customer = address_digest(customer) in message.recipients
        return self._apply(thread, ColleagueWrote(read.by, message.received, is_to_customer), store)

    def _apply(
        self, thread: Thread[Key] | None, event: Event, store: TicketStore[Key]
    ) -> tuple[Key, Ticket]:
        spec, before = self.rulebook.spec, thread.ticket if thread else None
        after = apply(before, event, self.rulebook)
        store.repeats.move(before.occurrence(spec) if before else None, after.occurrence(spec))
        return store.save(thread.key if thread else None, event, after), after

    def _read(self, messages: list[Message]) -> list[Read | Failure]:
        messages = [restore_listed(message, self.matcher.directory) for message in messages]
        matches = [self.matcher.match(message) for message in messages]
        holds = [
            self.gate(message, self.matcher.knows(message, match))
            for message, match in zip(messages, matches, strict=True)
        ]
        let_in = [message for message, hold in zip(messages, holds, strict=True) if not hold]
        readings = iter(self.reader.read(let_in))
        reads: list[Read | Failure] = []
        for message, match, hold in zip(messages, matches, holds, strict=True):
            if isinstance(reading := None if hold else next(readings), Failure):
                reads.append(reading)
            else:
                matched = self.matcher.with_record(message, match, reading)
                if reading and reading.flags:
                    matched = replace(matched, flags=(*matched.flags, *reading.flags))
                reads.append(Read(matched, reading, hold))
        return reads


@lru_cache(maxsize=4)
def _watched_phrases(rulebook: Rulebook) -> PhraseSet | None:
    return watched_phrases(rulebook.spec)
