"""What a reply does to a ticket that a person may have confirmed, or an older desk decided."""

from dataclasses import replace

from firstread.desk.schema import DeskSpec
from firstread.message import Message
from firstread.rules.clock import due_at
from firstread.rules.rulebook import FORCED, Decision, Rulebook, decide_for_all
from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.standing import add_to_thread, forced_into, readable_under, restand
from firstread.tickets.ticket import Ticket

State = StoredTicket.State


def as_a_reply_finds_it(rulebook: Rulebook, stored: StoredTicket) -> Ticket:
    """A forced ticket is given as the rules have it, so that only the reply's own effect shows."""
    ticket = readable_under(rulebook.spec, stored.ticket)
    if ticket.decision.rule == FORCED.id:
        return replace(ticket, decision=_by_the_rules(rulebook, ticket))
    return ticket


def take_reply(
    rulebook: Rulebook, stored: StoredTicket, reply: Message, before: Ticket, after: Ticket
) -> None:
    spec, was = rulebook.spec, stored.ticket
    is_forced = was.decision.rule == FORCED.id
    if (is_forced or stored.desk_version != spec.version) and not _is_news(rulebook, before, after):
        spec = rulebook_of(stored.desk_version).spec
        after = replace(was, case=replace(was.case, text=after.case.text, flags=after.case.flags))
    elif (
        is_forced and was.decision.queue in spec.queues and not _overrules(spec, was, before, after)
    ):
        after = _still_forced(rulebook, was, after, reply)
    add_to_thread(stored, reply)
    if stored.state == State.CONFIRMED:
        # Nobody watches confirmed tickets. `restand` drops the confirmation only if it must.
        stored.state = State.OPEN
    restand(stored, spec, after, "firstread", "a reply")


def _by_the_rules(rulebook: Rulebook, ticket: Ticket) -> Decision:
    case = ticket.case
    return decide_for_all(
        rulebook, case.reading, case.record, case.text, case.channel, ticket.repeat_count
    )


def _is_news(rulebook: Rulebook, before: Ticket, after: Ticket) -> bool:
    """Whether the reply changed something, as against the desk having changed meanwhile."""
    old, new = before.case, after.case
    if (old.reading.facts, set(old.reading.suspected), old.record) != (
        (new.reading.facts, set(new.reading.suspected), new.record)
    ):
        return True
    if old.reading.confidence != new.reading.confidence:
        return True
    return _by_the_rules(rulebook, before) != _by_the_rules(rulebook, after)


def _overrules(spec: DeskSpec, forced: Ticket, before: Ticket, after: Ticket) -> bool:
    """Only what is newly watched, or more urgent than anyone knew, takes a person's choice away."""
    if _watched(spec, after) - _watched(spec, before):
        return True
    return _rank(spec, after.decision) < min(_rank(spec, t.decision) for t in (forced, before))


def _still_forced(rulebook: Rulebook, forced: Ticket, after: Ticket, reply: Message) -> Ticket:
    spec, decision = rulebook.spec, forced_into(rulebook, after, forced.decision.queue)
    if _rank(spec, decision) > _rank(spec, forced.decision):
        decision = replace(forced.decision, flags=decision.flags)
        return replace(after, decision=decision, due_at=forced.due_at)
    due = due_at(spec, decision.plan, reply.received, decision.due_hours)
    return replace(after, decision=decision, due_at=min(forced.due_at, due))


def _watched(spec: DeskSpec, ticket: Ticket) -> set[object]:
    """A suspicion that becomes the reading is news too."""
    reading = ticket.case.reading
    theme = reading.facts[spec.main_fact]
    return {*reading.suspected, *([theme, ("read", theme)] if theme in spec.watched else ())}


def _rank(spec: DeskSpec, decision: Decision) -> int:
    is_ranked = decision.priority in spec.priorities
    return spec.priorities.index(decision.priority or "") if is_ranked else len(spec.priorities)
