"""A past ticket: how it was first routed, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from firstread.desk.sections import Remedy
from firstread.message import Record
from firstread.reading import Facts, Reading, Value
from firstread.tickets.replay.decided import DecidedTicket, Ruling
from firstread.tickets.ticket import Case


@dataclass(frozen=True, slots=True)
class Outcome:
    exchanges: int = 0
    remedy: Remedy | None = None
    at_risk: bool = False
    lost: bool = False
    hours_to_resolve: float | None = None
    answer: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class PastTicket:
    """The fields that it shares with a line of `route` are those of its first routing."""

    id: str
    received: datetime
    text: str = ""
    theme: Value
    """The main fact; for a refusal, the reader's best guess."""
    reading: Facts
    confidence: float = 1
    runner_up: Value = None
    unreadable: str | None = None
    queue: str
    priority: str | None = None
    rule: str | None = None
    priority_rule: str | None = None
    desk_version: str | None = None
    plan: str | None = None
    """None where no record matched."""
    device_family: str | None = None
    customer_id: str | None = None
    serial: str | None = None
    channel: str | None = None
    repeat_count: int = 1
    outcome: Outcome | None = None
    sent_to: str | None = None
    """The queue that a person gave it, where that is known."""
    revealed: str | None = None
    """Its outcome's grade, on one that is recalled from a tally and has no id, text or outcome."""

    def case(self) -> Case:
        reading = Reading(self.reading, self.confidence, "recorded", unreadable=self.unreadable)
        families = (self.device_family,) if self.device_family else ()
        record = Record(self.customer_id, self.plan, families, self.serial)
        return Case(self.id, self.received, self.text, self.channel, reading, record, frozenset())

    def for_replay(self) -> DecidedTicket:
        first = Ruling(self.queue, self.priority, None, None, None, self.rule, self.priority_rule)
        return DecidedTicket(self.case(), self.repeat_count, (), first, self.desk_version)


class Filed(NamedTuple):
    first: PastTicket
    refiled: PastTicket | None
    """As it was first graded under the theme that a person named."""


def as_counted(tickets: Sequence[Filed]) -> list[PastTicket]:
    """A misreading is no rule's fault, so a ticket counts for the theme that a person named.

    But a refusal stays in the pile from which themes are made, unless it is all that shows that
    theme to be in use.
    """
    read_unaided = {first.theme for first, _ in tickets if first.priority}
    return [
        refiled if refiled and (first.priority or refiled.theme not in read_unaided) else first
        for first, refiled in tickets
    ]
