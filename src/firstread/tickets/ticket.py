"""A ticket as it now stands, and what a reply does to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Protocol

from firstread.desk.schema import DeskSpec
from firstread.message import DOUBTFUL_MATCH, Flag, Message, Record
from firstread.reading import Facts, Reading, Value
from firstread.rules.clock import due_at
from firstread.rules.conditions import Mentions
from firstread.rules.rulebook import Decision, Rulebook, decide_for_all
from firstread.tickets.routing import Prior
from firstread.util.phrases import words_with_stops
from firstread.util.text import fold

_ABOUT_CONTENT = {Flag.PAYMENT_DATA_MASKED, Flag.ATTACHMENT_ONLY}
# Past this a thread is cut to its gist, or each reply would cost more than the last.
_KEPT_WHOLE = 1_000
_mentions = lru_cache(maxsize=1024)(Mentions)
_AMBIGUOUS = {Flag.AMBIGUOUS_DEVICE, Flag.AMBIGUOUS_CUSTOMER}


class Priors(Protocol):
    def count(
        self, serial: str, theme: Value, received: datetime, id: str
    ) -> tuple[int, tuple[Prior, ...]]: ...


@dataclass(frozen=True)
class Case:
    """All that the rules are given about a ticket."""

    id: str
    received: datetime
    text: str
    """For a long thread, only the parts that the rules' phrases find."""
    channel: str | None
    reading: Reading
    record: Record
    flags: frozenset[str]
    """Those that intake and matching raised."""

    @classmethod
    def of(cls, message: Message, reading: Reading) -> "Case":
        return cls(
            message.id,
            message.received,
            message.text,
            message.channel,
            reading,
            message.record,
            frozenset(message.flags),
        )

    @property
    def certain_serial(self) -> str | None:
        return None if self.flags & (DOUBTFUL_MATCH | _AMBIGUOUS) else self.record.serial

    def under(self, spec: DeskSpec) -> "Case":
        """An old case as today's desk can take it: what the desk no longer has is unknown."""
        reading, record = self.reading, self.record
        facts = {
            name: value if (value := reading.facts.get(name)) in fact.domain else fact.unknown
            for name, fact in spec.facts.items()
        }
        suspected = tuple(value for value in reading.suspected if value in spec.watched)
        families = record.families if set(record.families) <= spec.devices.keys() else ()
        candidates = tuple(
            device
            for device in record.candidates
            if device.plan in spec.plans and device.family in (None, *spec.devices)
        )
        plan = record.plan if record.plan in spec.plans else None
        was = reading.facts, reading.suspected, record.families, record.candidates, record.plan
        if (facts, suspected, families, candidates, plan) == was:
            return self
        return replace(
            self,
            reading=replace(reading, facts=facts, suspected=suspected),
            record=replace(record, plan=plan, families=families, candidates=candidates),
        )

    def may_be_answered_by(self, message: Message) -> bool:
        """One sender, such as a bookkeeper, may write for several customers."""
        ours, theirs = self.record.customer_id, message.record.customer_id
        is_doubtful = Flag.MATCHED_BY_TEXT in (*self.flags, *message.flags)
        return is_doubtful or not (ours and theirs) or fold(ours) == fold(theirs)


@dataclass(frozen=True)
class Ticket:
    case: Case
    decision: Decision
    due_at: datetime
    repeat_count: int
    priors: tuple[Prior, ...]

    def as_prior(self, spec: DeskSpec) -> tuple[str, Value, datetime, str] | None:
        """How later tickets count this one, if they do."""
        case = self.case
        if not case.certain_serial or self.decision.queue == spec.refusal:
            return None
        return case.certain_serial, case.reading.facts[spec.main_fact], case.received, case.id


def open_ticket(rulebook: Rulebook, case: Case, past: Priors) -> Ticket:
    serial, theme = _counted_as(rulebook.spec, case)
    count, priors = past.count(serial, theme, case.received, case.id) if serial else (1, ())
    return _decided(rulebook, case, count, priors)


def after_reply(rulebook: Rulebook, ticket: Ticket, reply: Case, past: Priors) -> Ticket:
    """A reply may make a ticket more urgent, and never less."""
    spec = rulebook.spec
    options = [
        # Counted again, the ticket would find itself among its priors.
        _decided(rulebook, case, ticket.repeat_count, ticket.priors)
        if _counted_as(spec, case) == _counted_as(spec, ticket.case)
        else open_ticket(rulebook, case, past)
        for case in _ways_to_read(rulebook, ticket, reply)
    ]
    best = min(options, key=lambda option: _gravity(spec, option))
    if _gravity(spec, best) > _gravity(spec, ticket):
        flags = ticket.case.flags | (reply.flags & _ABOUT_CONTENT)
        best = replace(ticket, case=replace(ticket.case, flags=flags))
    elif _rank(spec, best) > _rank(spec, ticket):
        best = replace(best, decision=_as_urgent_as(ticket.decision, best.decision))
    # What the reply reveals is owed an answer from when it came.
    due = due_at(spec, best.decision.plan, reply.received, best.decision.due_hours)
    return replace(best, due_at=min(ticket.due_at, due))


def _counted_as(spec: DeskSpec, case: Case) -> tuple[str | None, Value]:
    return case.certain_serial, case.reading.facts[spec.main_fact]


def _decided(rulebook: Rulebook, case: Case, count: int, priors: tuple[Prior, ...]) -> Ticket:
    decision = decide_for_all(rulebook, case.reading, case.record, case.text, case.channel, count)
    due = due_at(rulebook.spec, decision.plan, case.received, decision.due_hours)
    return Ticket(case, decision, due, count, priors)


def _as_urgent_as(old: Decision, new: Decision) -> Decision:
    """A watched value takes the queue, even on a desk that would rank it lower."""
    return replace(
        new,
        priority=old.priority,
        sla_hours=old.sla_hours,
        priority_rule=old.priority_rule,
        why=f"{new.why.removesuffix('.')}, but it was already {old.priority}.",
    )


def _ways_to_read(rulebook: Rulebook, ticket: Ticket, reply: Case) -> Iterator[Case]:
    """The thread as one case, the smallest change first."""
    spec, case = rulebook.spec, ticket.case
    ours, theirs = case.reading, reply.reading
    stated = {
        name: value
        for name, value in theirs.facts.items()
        if value != spec.facts[name].unknown and name != spec.main_fact and not theirs.unreadable
    }
    added = {name: v for name, v in stated.items() if ours.facts[name] == spec.facts[name].unknown}
    names_the_device = _settles_the_device(case, reply)
    thread = replace(
        case,
        text=_gist(rulebook, f"{case.text}\n\n{reply.text}"),
        record=reply.record if names_the_device else case.record,
        flags=(case.flags - _AMBIGUOUS if names_the_device else case.flags)
        | (reply.flags & _ABOUT_CONTENT),
    )
    suspected = {*ours.suspected, *theirs.suspected}

    def read_as(reading: Reading, facts: Facts) -> Case:
        facts = {**ours.facts, **facts, spec.main_fact: reading.facts[spec.main_fact]}
        others = tuple(sorted(suspected - {facts[spec.main_fact]}))
        return replace(thread, reading=replace(reading, facts=facts, suspected=others))

    yield read_as(ours, added)
    yield read_as(ours, stated)
    if (
        decide_for_all(rulebook, theirs, thread.record, reply.text, case.channel).queue
        != spec.refusal
    ):
        yield read_as(theirs, stated)


def _gist(rulebook: Rulebook, text: str) -> str:
    """Rules ask only whether phrases occur, so the first paragraph that has each will do."""
    if len(text) <= _KEPT_WHOLE:
        return text
    asked = {(each.mentions, each.ignoring): None for each in rulebook.clauses if each.mentions}
    unfound = [_mentions(*lists) for lists in asked]
    kept = []
    for paragraph in text.split("\n\n"):
        if not unfound:
            break
        words = words_with_stops(paragraph)
        rest = [mentions for mentions in unfound if not mentions.occurs_in(words)]
        if len(rest) < len(unfound):
            kept.append(paragraph)
        unfound = rest
    return "\n\n".join(kept)


def _settles_the_device(case: Case, reply: Case) -> bool:
    """A reply that speaks of a device of some other family does not."""
    record = case.record
    is_candidate = not record.families or reply.record.device_family in record.families
    return bool(reply.certain_serial) and not record.serial and is_candidate


def _gravity(spec: DeskSpec, ticket: Ticket) -> tuple[bool, int]:
    """Less is graver: a watched value, then each priority, then a refusal."""
    is_watched = ticket.case.reading.facts[spec.main_fact] in spec.watched
    return not (is_watched and ticket.decision.priority), _rank(spec, ticket)


def _rank(spec: DeskSpec, ticket: Ticket) -> int:
    priority = ticket.decision.priority
    return spec.priorities.index(priority) if priority else len(spec.priorities)
