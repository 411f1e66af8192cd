"""A ticket, as its events have left it. `events.apply` is the only code that changes one."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from firstread.desk.schema import DeskSpec
from firstread.desk.sections import Remedy
from firstread.language.detection import language_of
from firstread.message import UNSURE_MATCH, Message, Record
from firstread.reading import Reading, Value
from firstread.rules.clock import due_at
from firstread.rules.rulebook import Decision, Rulebook
from firstread.tickets.repeats import Occurrence, Prior

MATCHED_BY_A_PERSON = "a person"


class State(StrEnum):
    OPEN = "open"
    DISPATCH_HELD = "dispatch_held"
    CONFIRMED = "confirmed"
    RESOLVED = "resolved"
    HISTORY = "history"
    SPAM = "spam"


class How(StrEnum):
    """How a routing was confirmed. Only `single` says that a person checked the reading."""

    SINGLE = "single"
    BULK = "bulk"
    AUTO = "auto"
    FORCED = "forced"


@dataclass(frozen=True)
class Case:
    """What the rules are given about a ticket."""

    id: str
    received: datetime
    text: Annotated[str, Field(default="")]
    """The message that opened it. The event log leaves it out."""
    channel: str | None
    reading: Reading
    record: Record
    flags: frozenset[str]
    """Those that intake and matching raised."""
    sender: str | None = None
    replies: tuple[str, ...] = ()
    language: str | None = None
    """That of the message that opened it, whatever the replies are in."""

    @classmethod
    def of(cls, message: Message, reading: Reading) -> "Case":
        return cls(
            message.id,
            message.received,
            message.text,
            message.channel,
            # An LLM's own words are not kept, since erasure could not find the people in them.
            replace(reading, call=None) if reading.call else reading,
            message.record,
            frozenset(message.flags),
            message.sender,
            language=language_of(message.text),
        )

    @property
    def thread(self) -> str:
        """The opening message and every reply, as one text."""
        return "\n\n".join((self.text, *self.replies))

    @property
    def certain_serial(self) -> str | None:
        return self.record.serial if self.flags.isdisjoint(UNSURE_MATCH) else None

    def theme(self, spec: DeskSpec) -> Value:
        return self.reading.facts.get(spec.main_fact)

    def under(self, spec: DeskSpec) -> "Case":
        """Return the case with each value that this desk no longer has made unknown."""
        reading, record = self.reading, self.record
        facts = {
            name: value if (value := reading.facts.get(name)) in fact.domain else fact.unknown
            for name, fact in spec.facts.items()
        }
        suspected = tuple(value for value in reading.suspected if value in spec.watched)
        families = record.families if set(record.families) <= spec.devices.keys() else ()
        candidates = tuple(
            replace(device, plan=spec.plans_by_name[device.plan])
            for device in record.candidates
            if device.plan in spec.plans_by_name and device.family in (None, *spec.devices)
        )
        plan = spec.plans_by_name.get(record.plan or "")
        was = reading.facts, reading.suspected, record.families, record.candidates, record.plan
        if (facts, suspected, families, candidates, plan) == was:
            return self
        return replace(
            self,
            reading=replace(reading, facts=facts, suspected=suspected),
            record=replace(record, plan=plan, families=families, candidates=candidates),
        )

    def decide(
        self, rulebook: Rulebook, repeat_count: int = 1, forced_queue: str | None = None
    ) -> Decision:
        return rulebook.decide(
            self.reading,
            self.record,
            text=self.text,
            replies=self.replies,
            channel=self.channel,
            language=self.language,
            repeat_count=repeat_count,
            forced_queue=forced_queue,
        )


@dataclass(frozen=True)
class Confirmation:
    how: How
    by: str
    at: datetime


@dataclass(frozen=True)
class ForcedQueue:
    queue: str
    reason: str


@dataclass(frozen=True)
class Escalation:
    """A reply that made the ticket more urgent."""

    at: datetime
    hours_before: float


@dataclass(frozen=True)
class Outcome:
    """How a ticket went, as far as anyone has said."""

    exchanges: int | None = None
    answer: str | None = None
    remedy: Remedy | None = None
    at_risk: bool = False
    lost: bool = False
    resolved: bool = False
    hours_to_resolve: float | None = None


@dataclass(frozen=True)
class Ticket:
    """Stored as JSON under these names, so a new field needs a default."""

    case: Case
    decision: Decision
    due_at: datetime
    repeat_count: int = 1
    priors: tuple[Prior, ...] = ()
    desk_version: str = ""
    revision: int = 1
    """Goes up with each event, so that an action from a stale page can be refused."""

    # What replies brought.
    last_reply_at: datetime | None = None
    has_unread_reply: bool = False
    escalations: tuple[Escalation, ...] = ()
    suggestion: Reading | None = None
    """The facts that replies state otherwise than a person did, with the reader's confidence."""

    awaiting_reader: tuple[int, ...] = ()
    """The messages to read again once the reader is ready, by place. 0 opened the ticket."""

    came_from: Prior | None = None
    """The ticket in whose thread this one was sent, as a reply about a new matter."""
    led_to: tuple[Prior, ...] = ()
    """The tickets that such replies to this one opened."""

    # What people decided.
    confirmation: Confirmation | None = None
    forced: ForcedQueue | None = None
    stated_facts: tuple[str, ...] = ()
    overruled: tuple[tuple[str, Value], ...] = ()
    """Each fact that a person changed, with the value that they rejected."""
    is_theme_confirmed: bool = False
    matched_customer: str | None = None
    """Whose ticket it was taken for, if a person has since chosen another customer."""
    was_corrected: bool = False
    is_spam: bool = False

    incident: int | None = None
    is_held: bool = False
    """An incident holds its dispatch for a lead to decide."""
    is_sampled: bool = False
    """Automation would have confirmed it, and left it for a person as a check."""
    is_history: bool = False
    is_counted: bool | None = None
    """Whether a ticket from the history counts as a repeat, where its row settles that."""

    first_response_at: datetime | None = None
    outcome: Outcome | None = None
    resolved_at: datetime | None = None

    @property
    def state(self) -> State:
        if self.is_history:
            return State.HISTORY
        if self.is_spam:
            return State.SPAM
        if self.resolved_at:
            return State.RESOLVED
        if self.is_held:
            return State.DISPATCH_HELD
        return State.CONFIRMED if self.confirmation and not self.has_unread_reply else State.OPEN

    @property
    def has_been_handled(self) -> bool:
        """Whether anything but its own messages has happened to it."""
        is_decided = self.confirmation or self.forced or self.is_theme_confirmed
        is_corrected = self.stated_facts or self.case.record.matched_by == MATCHED_BY_A_PERSON
        is_answered = self.first_response_at or self.outcome
        return bool(is_decided or is_corrected or is_answered or self.incident)

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(sorted({*self.decision.flags, *map(str, self.case.flags)}))

    def is_watched(self, spec: DeskSpec) -> bool:
        """Whether its theme is a watched value, or is suspected to be."""
        return self.case.theme(spec) in spec.watched or bool(self.case.reading.suspected)

    def occurrence(self, spec: DeskSpec) -> Occurrence | None:
        """Return what later tickets count it as, or None if it is no repeat to them."""
        case = self.case
        is_counted = bool(self.decision.priority) if self.is_counted is None else self.is_counted
        if not is_counted or self.incident or self.is_spam or not (serial := case.certain_serial):
            return None
        return Occurrence(serial, case.theme(spec), case.received, case.id)


def decide_again(ticket: Ticket, rulebook: Rulebook) -> Ticket:
    """Run the rules on the ticket's case, keeping a forced queue and the urgency of its replies."""
    spec, case, count = rulebook.spec, ticket.case.under(rulebook.spec), ticket.repeat_count
    forced = ticket.forced if ticket.forced and ticket.forced.queue in spec.queues else None
    decision = case.decide(rulebook, count, forced.queue if forced else None)
    if forced and ticket.escalations:
        decision = at_least_as_urgent(spec, decision, case.decide(rulebook, count))
    if ticket.suggestion:
        suggested = with_facts_of(spec, case, ticket.suggestion).under(spec)
        decision = at_least_as_urgent(spec, decision, suggested.decide(rulebook, count))
    was = ticket.decision
    is_same_clock = (decision.due_hours, decision.plan) == (was.due_hours, was.plan)
    return replace(
        ticket,
        case=case,
        decision=decision,
        due_at=ticket.due_at if is_same_clock else _due_at(spec, ticket, decision),
        forced=forced,
        desk_version=spec.version,
    )


def with_facts_of(spec: DeskSpec, case: Case, reading: Reading) -> Case:
    """Return the case with the facts that a reading has, and its confidence if it has the theme."""
    facts = {**case.reading.facts, **reading.facts}
    suspected = tuple(value for value in case.reading.suspected if value != facts[spec.main_fact])
    source = reading if spec.main_fact in reading.facts else case.reading
    return replace(case, reading=replace(source, facts=facts, suspected=suspected))


def rank(spec: DeskSpec, decision: Decision) -> int:
    """Return 0 for the most urgent priority. A refusal comes last."""
    priorities = spec.priorities
    is_known = decision.priority in priorities
    return priorities.index(decision.priority or "") if is_known else len(priorities)


def at_least_as_urgent(spec: DeskSpec, decision: Decision, floor: Decision) -> Decision:
    """Return `decision`, with the priority of `floor` if that is higher. A refusal has none."""
    if not decision.priority or rank(spec, floor) >= rank(spec, decision):
        return decision
    hours = spec.plans[decision.plan].hours[floor.priority or ""]
    return replace(
        decision,
        priority=floor.priority,
        sla_hours=hours,
        due_hours=min(decision.due_hours, hours),
        priority_rule=floor.priority_rule,
        why=f"{decision.why.removesuffix('.')}, but the thread as a whole is {floor.priority}.",
    )


def _due_at(spec: DeskSpec, ticket: Ticket, decision: Decision) -> datetime:
    """A clock that a reply shortened runs from that reply. Before it, the slower clock ran."""
    start, ends = ticket.case.received, []
    for escalation in ticket.escalations:
        hours = max(decision.due_hours, escalation.hours_before)
        ends.append(due_at(spec, decision.plan, start, hours))
        start = escalation.at
    return min([*ends, due_at(spec, decision.plan, start, decision.due_hours)])
