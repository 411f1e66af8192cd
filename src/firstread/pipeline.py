"""One message in, one routing out: match it, gate it, read it, and let the rulebook decide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from firstread.intake.customers.matcher import Matcher
from firstread.intake.gate import Gate
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.reading import Reading
from firstread.rules.rulebook import Rulebook
from firstread.tickets.output import failed, routing_of
from firstread.tickets.routing import Routing
from firstread.tickets.threads import Past
from firstread.tickets.ticket import Case, after_reply, open_ticket


@dataclass(frozen=True)
class Read:
    """A message with its record, which waits for its turn to be decided."""

    message: Message
    reading: Reading | None
    held_because: str | None = None


@dataclass(frozen=True)
class Pipeline:
    """Reading takes any order and any batch. Deciding takes messages in the order they arrived."""

    rulebook: Rulebook
    matcher: Matcher
    gate: Gate
    reader: Reader

    def read(self, items: Sequence[Message | Failure]) -> list[Read | Routing]:
        """A `Routing` here is final: there is nothing left to decide."""
        messages = [item for item in items if isinstance(item, Message)]
        reads = iter(self._read(messages))
        results = (item if isinstance(item, Failure) else next(reads) for item in items)
        spec = self.rulebook.spec
        return [failed(spec, each) if isinstance(each, Failure) else each for each in results]

    def decide(self, read: Read, past: Past) -> Routing:
        spec, message = self.rulebook.spec, read.message
        if original := past.original_of(message):
            line = routing_of(spec, message, "duplicate", reason=f"a redelivery of {original}")
            return replace(line, parent_id=original)
        if read.reading is None:
            past.remember(message, None, None)
            return routing_of(spec, message, "held", reason=read.held_because)
        case = Case.of(message, read.reading)
        if before := past.ticket_of(message):
            ticket = after_reply(self.rulebook, before, case, past)
            past.remember(message, ticket, before)
            return routing_of(spec, message, "reply", ticket, f"a reply to {ticket.case.id}")
        ticket = open_ticket(self.rulebook, case, past)
        past.remember(message, ticket, None)
        return routing_of(spec, message, "routed", ticket)

    def _read(self, messages: list[Message]) -> list[Read | Failure]:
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
