"""The things that can happen to a ticket, and the one function that applies them.

An event holds all that its effect depends on, so the same events always give the same ticket.
Whether a person may do something is for the caller to check first: `apply` refuses nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, ClassVar

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.message import UNSURE_MATCH, Record
from firstread.reading import Facts
from firstread.rules.clock import due_at
from firstread.rules.rulebook import Rulebook
from firstread.tickets.repeats import NO_REPEATS, Prior, RepeatCount
from firstread.tickets.replies import with_news, with_reply
from firstread.tickets.ticket import (
    MATCHED_BY_A_PERSON,
    Case,
    Confirmation,
    ForcedQueue,
    How,
    Outcome,
    Ticket,
    decide_again,
)

# Who did it, where no person or token did.
SYSTEM = "firstread"


@dataclass(frozen=True)
class Event:
    kind: ClassVar[str]
    """The name under which it is stored."""

    by: str
    at: datetime

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        """Return the ticket with this event's own effect. `apply` adds what follows from that."""
        raise NotImplementedError


@dataclass(frozen=True)
class PastRow:
    """What a row of the history says about its ticket."""

    is_counted: bool | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Received(Event):
    kind = "received"

    case: Case
    repeats: RepeatCount = NO_REPEATS
    history: PastRow | None = None
    came_from: Prior | None = None

    def open(self, rulebook: Rulebook) -> Ticket:
        spec, case, count = rulebook.spec, self.case, self.repeats.count
        decision = case.decide(rulebook, count)
        due = due_at(spec, decision.plan, case.received, decision.due_hours)
        ticket = Ticket(
            case, decision, due, count, self.repeats.priors, spec.version, came_from=self.came_from
        )
        if not self.history:
            return replace(ticket, awaiting_reader=(0,)) if case.reading.is_too_early else ticket
        outcome, resolved_at = self.history.outcome, None
        if outcome and outcome.resolved and outcome.hours_to_resolve is not None:
            resolved_at = case.received + timedelta(hours=outcome.hours_to_resolve)
        return replace(
            ticket,
            is_history=True,
            is_counted=self.history.is_counted,
            outcome=outcome,
            resolved_at=resolved_at,
        )


@dataclass(frozen=True)
class Replied(Event):
    kind = "replied"

    case: Case
    counts: tuple[RepeatCount, ...] = ()
    """From `replies.counts_for_reply`."""

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        after = with_reply(ticket, self.case, self.counts, rulebook)
        return _confirmed_if_same(rulebook.spec, ticket, after)


@dataclass(frozen=True)
class ReadAgain(Event):
    """A message that came before the reader was ready for its language has now been read."""

    kind = "read again"

    place: int
    """One of the ticket's `awaiting_reader`."""
    case: Case
    counts: tuple[RepeatCount, ...] = ()
    """A reply's are from `replies.counts_for_reply`. The opening message has one."""

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        was = ticket.case
        if self.place:
            reply = replace(self.case, text=was.replies[self.place - 1])
            rest = tuple(each for each in ticket.awaiting_reader if each != self.place)
            after = replace(ticket, awaiting_reader=rest)
            after = with_news(ticket, after, reply, self.counts, rulebook)
            return _confirmed_if_same(rulebook.spec, ticket, after)
        (repeats,), new = self.counts, self.case
        after = replace(
            ticket,
            case=replace(was, reading=new.reading, record=new.record, flags=new.flags),
            repeat_count=repeats.count,
            priors=repeats.priors,
            escalations=(),
            # What the replies brought went with the old reading.
            awaiting_reader=tuple(range(1, len(was.replies) + 1)),
        )
        return decide_again(after, rulebook)


@dataclass(frozen=True)
class ColleagueWrote(Event):
    """Someone at the desk wrote in the thread. Their words are never read as the customer's."""

    kind = "colleague wrote"

    is_to_customer: bool

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        if self.is_to_customer:
            return Responded(self.by, self.at, self.at).change(ticket, rulebook)
        # It was written to the desk alone, so somebody there should read it.
        return replace(ticket, has_unread_reply=not (ticket.is_history or ticket.resolved_at))


@dataclass(frozen=True)
class Split(Event):
    """A reply about a new matter opened a ticket of its own."""

    kind = "split"

    opened: Prior

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return replace(
            ticket, led_to=(*ticket.led_to, self.opened)[-limits.LISTED_EARLIER_TICKETS :]
        )


@dataclass(frozen=True)
class Corrected(Event):
    """Naming the theme, even the same one, settles every doubt about it."""

    kind = "corrected"

    facts: Facts
    record: Record | None = None
    repeats: RepeatCount = NO_REPEATS
    """For the device and theme of `corrected_case`."""
    how: How = How.SINGLE

    def corrected_case(self, spec: DeskSpec, ticket: Ticket) -> Case:
        case = ticket.case.under(spec)
        reading = replace(case.reading, facts={**case.reading.facts, **self.facts})
        if spec.main_fact in self.facts:
            reading = replace(reading, confidence=1.0, unreadable=None, suspected=())
        if reading.facts[spec.main_fact] != case.theme(spec):
            reading = replace(reading, relied_on=(), runner_up=case.theme(spec))
        if not self.record:
            return replace(case, reading=reading)
        record = replace(self.record, matched_by=MATCHED_BY_A_PERSON)
        return replace(case, reading=reading, record=record, flags=case.flags - {*UNSURE_MATCH})

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        spec, case = rulebook.spec, self.corrected_case(rulebook.spec, ticket)
        was = ticket.case.under(spec).reading.facts
        rejected = [(name, was[name]) for name, value in self.facts.items() if value != was[name]]
        is_new_theme = case.theme(spec) != was[spec.main_fact]
        # Naming a fact answers what a reply suggested for it.
        suggested = dict(ticket.suggestion.facts) if ticket.suggestion else {}
        rejected += [(name, suggested.pop(name)) for name in self.facts if name in suggested]
        suggestion = replace(ticket.suggestion, facts=suggested) if ticket.suggestion else None
        overruled = dict.fromkeys([*ticket.overruled, *rejected])
        repeats = NO_REPEATS if ticket.incident and not is_new_theme else self.repeats
        after = replace(
            ticket,
            case=case,
            repeat_count=repeats.count,
            priors=repeats.priors,
            suggestion=suggestion if suggested else None,
            forced=None if is_new_theme else ticket.forced,
            stated_facts=tuple(dict.fromkeys([*ticket.stated_facts, *self.facts])),
            overruled=tuple(each for each in overruled if each not in self.facts.items()),
            matched_customer=ticket.matched_customer or _replaced_customer(ticket.case, case),
            was_corrected=ticket.was_corrected or case.reading.facts != was,
            # A reply never overrules a person, but a new reading of the opening message would.
            awaiting_reader=tuple(place for place in ticket.awaiting_reader if place),
        )
        after = decide_again(after, rulebook)
        queue = after.decision.queue
        is_new_dispatch = queue != ticket.decision.queue and spec.is_costly(queue)
        if ticket.resolved_at and self.facts and not is_new_dispatch:
            # Nobody confirms a resolved ticket again, so this is the last word on its reading.
            how = How.FORCED if after.forced else self.how
            return replace(after, confirmation=Confirmation(how, self.by, self.at))
        # Whoever forced the queue did not vouch for the facts or the device.
        is_same_customer = case.record.customer_id == ticket.case.record.customer_id
        if (
            after.forced
            and is_same_customer
            and after.decision.priority == ticket.decision.priority
        ):
            return after
        return _confirmed_if_same(spec, ticket, after)


@dataclass(frozen=True)
class Confirmed(Event):
    kind = "confirmed"

    how: How = How.SINGLE

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        confirmation = Confirmation(How.FORCED if ticket.forced else self.how, self.by, self.at)
        return replace(
            ticket,
            confirmation=confirmation,
            is_theme_confirmed=ticket.is_theme_confirmed or confirmation.how == How.SINGLE,
            has_unread_reply=False,
            awaiting_reader=(),
        )


@dataclass(frozen=True)
class Forced(Event):
    """A person confirmed the ticket into a queue that the rules did not choose."""

    kind = "forced"

    queue: str
    reason: str

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        after = decide_again(replace(ticket, forced=ForcedQueue(self.queue, self.reason)), rulebook)
        return Confirmed(self.by, self.at).change(after, rulebook)


@dataclass(frozen=True)
class Responded(Event):
    """The customer was answered. The earliest time that anyone reports stands."""

    kind = "responded"

    answered_at: datetime

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        at = max(self.answered_at, ticket.case.received)
        return replace(ticket, first_response_at=min(ticket.first_response_at or at, at))


@dataclass(frozen=True)
class OutcomeRecorded(Event):
    kind = "outcome recorded"

    fields: Mapping[str, Any]
    """Those of `Outcome` that were given. The others keep their values."""
    resolved_at: datetime | None = None

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        outcome, received = (
            replace(ticket.outcome or Outcome(), **self.fields),
            ticket.case.received,
        )
        if not outcome.resolved:
            outcome = replace(outcome, hours_to_resolve=None)
            return replace(ticket, outcome=outcome, resolved_at=None)
        resolved_at = max(self.resolved_at or ticket.resolved_at or self.at, received)
        hours = round((resolved_at - received) / timedelta(hours=1), 2)
        outcome = replace(outcome, hours_to_resolve=hours)
        return replace(ticket, outcome=outcome, resolved_at=resolved_at, has_unread_reply=False)


@dataclass(frozen=True)
class MarkedAsSpam(Event):
    kind = "marked as spam"

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return replace(ticket, is_spam=True, confirmation=None, incident=None)


@dataclass(frozen=True)
class Restored(Event):
    """Undoes `MarkedAsSpam`."""

    kind = "restored"

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return replace(ticket, is_spam=False)


@dataclass(frozen=True)
class Recounted(Event):
    """An earlier ticket on the same device arrived late, was corrected, or went."""

    kind = "recounted"

    repeats: RepeatCount

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return _with_count(ticket, self.repeats, rulebook)


@dataclass(frozen=True)
class Superseded(Event):
    """A ticket in the history stops counting, since a person moved its live copy's device."""

    kind = "superseded"

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return replace(ticket, is_counted=False)


@dataclass(frozen=True)
class JoinedIncident(Event):
    """It is no longer a repeat. Its routing changes only if nobody has dealt with it."""

    kind = "joined an incident"

    incident: int

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        if not (ticket.has_been_handled or ticket.is_sampled):
            ticket = _with_count(ticket, NO_REPEATS, rulebook)
        return replace(ticket, incident=self.incident)


@dataclass(frozen=True)
class DispatchHeld(Event):
    kind = "dispatch held"

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return replace(ticket, is_held=True)


@dataclass(frozen=True)
class Sampled(Event):
    kind = "sampled"

    def change(self, ticket: Ticket, rulebook: Rulebook) -> Ticket:
        return replace(ticket, is_sampled=True)


EVENT_TYPES: dict[str, type[Event]] = {each.kind: each for each in Event.__subclasses__()}


def apply(ticket: Ticket | None, event: Event, rulebook: Rulebook) -> Ticket:
    """Return the ticket as it is after the event. `ticket` is None for `Received`."""
    if isinstance(event, Received):
        return event.open(rulebook)
    assert ticket, "a ticket's first event is Received"
    spec, after = rulebook.spec, event.change(ticket, rulebook)
    # An incident is about one theme, and never hides a watched value.
    has_left = after.case.theme(spec) != ticket.case.theme(spec) or after.is_watched(spec)
    incident, queue = None if has_left else after.incident, after.decision.queue
    is_dispatch = queue == ticket.decision.queue or spec.is_costly(queue)
    is_held = bool(after.is_held and incident and is_dispatch and not after.confirmation)
    return replace(after, incident=incident, is_held=is_held, revision=ticket.revision + 1)


def _with_count(ticket: Ticket, repeats: RepeatCount, rulebook: Rulebook) -> Ticket:
    after = replace(ticket, repeat_count=repeats.count, priors=repeats.priors)
    return after if repeats.count == ticket.repeat_count else decide_again(after, rulebook)


def _confirmed_if_same(spec: DeskSpec, before: Ticket, after: Ticket) -> Ticket:
    """A confirmation was of one reading and routing, so another goes back to a person."""

    def confirmed(ticket: Ticket) -> tuple[object, ...]:
        routing = ticket.decision.queue, ticket.decision.priority, ticket.is_watched(spec)
        return routing, ticket.case.reading.facts, ticket.case.record

    return after if confirmed(before) == confirmed(after) else replace(after, confirmation=None)


def _replaced_customer(before: Case, after: Case) -> str | None:
    customer = before.record.customer_id
    return customer if customer != after.record.customer_id else None
