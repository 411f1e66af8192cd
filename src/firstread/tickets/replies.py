"""What a reply does to a ticket: it may add facts and urgency, and never overrules a person."""

from collections.abc import Sequence
from dataclasses import replace

from firstread.desk.schema import DeskSpec
from firstread.message import Flag
from firstread.reading import Facts, Reading
from firstread.rules.clock import due_at
from firstread.rules.rulebook import Decision, Rulebook
from firstread.tickets.repeats import NO_REPEATS, RepeatCount, Repeats
from firstread.tickets.ticket import (
    MATCHED_BY_A_PERSON,
    Case,
    Escalation,
    Ticket,
    at_least_as_urgent,
    decide_again,
    rank,
    with_facts_of,
)

_ABOUT_CONTENT = {Flag.PAYMENT_DATA_MASKED, Flag.ATTACHMENT_ONLY}
_AMBIGUOUS = {Flag.AMBIGUOUS_DEVICE, Flag.AMBIGUOUS_CUSTOMER}


def counts_for_reply(
    spec: DeskSpec, ticket: Ticket, reply: Case, repeats: Repeats
) -> tuple[RepeatCount, ...]:
    """Return the repeat count for each other device and theme that the reply could give it."""
    case = ticket.case.under(spec)
    if not (serial := _with_device(case, reply).certain_serial):
        return ()
    return tuple(
        repeats.count(serial, theme, case.received, case.id)
        for theme in dict.fromkeys((case.theme(spec), reply.theme(spec)))
        if (serial, theme) != (case.certain_serial, case.theme(spec))
    )


def with_reply(
    ticket: Ticket, reply: Case, counts: Sequence[RepeatCount], rulebook: Rulebook
) -> Ticket:
    """Return the ticket with the reply in its thread, decided again if the reply brings news."""
    replies = (*ticket.case.replies, reply.text)
    joined = replace(
        ticket,
        case=replace(ticket.case, replies=replies),
        last_reply_at=max(ticket.last_reply_at or reply.received, reply.received),
        has_unread_reply=not ticket.is_history,
        awaiting_reader=ticket.awaiting_reader + (len(replies),) * reply.reading.is_too_early,
    )
    return with_news(ticket, joined, reply, counts, rulebook)


def with_news(
    ticket: Ticket, joined: Ticket, reply: Case, counts: Sequence[RepeatCount], rulebook: Rulebook
) -> Ticket:
    """Return `joined`, whose thread has the reply, with whatever that adds to `ticket`."""
    spec, flags = rulebook.spec, joined.case.flags | (reply.flags & _ABOUT_CONTENT)
    joined = replace(joined, case=replace(joined.case, flags=flags))
    # Both under today's rules, so that a change of the desk is not taken for the reply's news.
    before = replace(ticket, case=ticket.case.under(spec))
    after = _reread(replace(joined, case=joined.case.under(spec)), reply, counts, rulebook)
    was, now = _by_the_rules(before, rulebook), _by_the_rules(after, rulebook)
    is_less_urgent = _urgency(spec, after, now) > _urgency(spec, before, was)
    is_same = (_known(before), _doubts(before), was) == (_known(after), _doubts(after), now)
    if is_same or (is_less_urgent and _doubts(before) == _doubts(after)):
        return joined

    escalation = Escalation(reply.received, ticket.decision.due_hours)
    escalated = replace(after, escalations=(*ticket.escalations, escalation))
    is_more_urgent = rank(spec, now) < rank(spec, was)
    after = decide_again(escalated if is_more_urgent else after, rulebook)
    decision = at_least_as_urgent(spec, after.decision, ticket.decision)
    is_shorter = decision.due_hours < ticket.decision.due_hours
    due = due_at(spec, decision.plan, reply.received, decision.due_hours)
    return replace(
        after,
        decision=decision,
        due_at=min(ticket.due_at, due),
        escalations=escalated.escalations if is_shorter else after.escalations,
    )


def _reread(
    ticket: Ticket, reply: Case, counts: Sequence[RepeatCount], rulebook: Rulebook
) -> Ticket:
    """Return the ticket with the most urgent reading of its thread that overrules no person."""
    spec, thread = rulebook.spec, _with_device(ticket.case, reply)
    theme, new_theme = thread.theme(spec), reply.theme(spec)
    said = {
        name: value
        for name, value in reply.reading.facts.items()
        if name != spec.main_fact and value != spec.facts[name].unknown
        if not reply.reading.unreadable
    }
    stated = {name: value for name, value in said.items() if name not in ticket.stated_facts}
    added = {n: v for n, v in stated.items() if thread.reading.facts[n] == spec.facts[n].unknown}
    disputed = {n: v for n, v in said.items() if n not in stated and v != thread.reading.facts[n]}
    suspected = {*thread.reading.suspected, *reply.reading.suspected}
    alone = replace(reply, record=thread.record, language=thread.language)
    is_readable = bool(alone.decide(rulebook).priority)
    is_chosen = _is_theme_chosen(spec, ticket, reply)
    if is_readable and is_chosen and new_theme != theme:
        disputed[spec.main_fact] = new_theme
        suspected |= {value for value in spec.watched if value == new_theme}
    ticket = _with_suggestion(ticket, replace(reply.reading, facts=disputed), rulebook)

    def read_with(facts: Facts) -> Case:
        others = tuple(sorted(value for value in suspected if value != theme))
        facts = {**thread.reading.facts, **facts}
        return replace(thread, reading=replace(thread.reading, facts=facts, suspected=others))

    # A tie goes to the first, so what the reply adds is taken unless that lowers the priority.
    cases = [read_with(added), read_with(stated)]
    if is_readable and not is_chosen:
        cases.append(
            with_facts_of(
                spec, cases[-1], replace(reply.reading, facts={spec.main_fact: new_theme})
            )
        )
    cases.append(read_with({}))
    options = [_with_case(spec, ticket, case, counts) for case in cases]
    return min(options, key=lambda each: _urgency(spec, each, _by_the_rules(each, rulebook)))


def _is_theme_chosen(spec: DeskSpec, ticket: Ticket, reply: Case) -> bool:
    """Whether only a person may change the theme. A confirmation yields to a watched value."""
    if ticket.forced or spec.main_fact in ticket.stated_facts:
        return True
    return ticket.is_theme_confirmed and reply.theme(spec) not in spec.watched


def _with_suggestion(ticket: Ticket, disputed: Reading, rulebook: Rulebook) -> Ticket:
    """Add disputed facts to the suggestion, except those that a person has already rejected."""
    spec, earlier = rulebook.spec, ticket.suggestion
    facts = {
        name: value
        for name, value in disputed.facts.items()
        if (name, value) not in ticket.overruled
        or (name == spec.main_fact and value in spec.watched)
    }
    if not facts:
        return ticket

    def merged(under: Reading, over: Reading) -> Reading:
        source = over if spec.main_fact in over.facts else under
        return replace(source, facts={**under.facts, **over.facts})

    def urgency(suggestion: Reading) -> tuple[bool, int]:
        suggested = replace(ticket, case=with_facts_of(spec, ticket.case, suggestion).under(spec))
        return _urgency(spec, suggested, _by_the_rules(suggested, rulebook))

    latest = replace(disputed, facts=facts, relied_on=())
    # Where a reply disagrees with an earlier suggestion, the more urgent stays.
    options = [merged(earlier, latest), merged(latest, earlier)] if earlier else [latest]
    return replace(ticket, suggestion=min(options, key=urgency))


def _with_device(case: Case, reply: Case) -> Case:
    """Take the reply's record if it says which of the candidate devices was meant."""
    record = case.record
    is_candidate = not record.families or reply.record.device_family in record.families
    if record.serial or not (reply.certain_serial and is_candidate):
        return case
    theirs, flags = reply.record, case.flags - _AMBIGUOUS
    is_chosen = record.matched_by == MATCHED_BY_A_PERSON
    is_unsure = not record.customer_id or Flag.MATCHED_BY_TEXT in case.flags
    if not is_chosen and (is_unsure or theirs.customer_id == record.customer_id):
        return replace(case, record=theirs, flags=flags)
    if theirs.customer_id not in (None, record.customer_id):
        return case
    # The customer stays, since a person chose them or the reply names none.
    families = theirs.families or record.families
    record = replace(record, serial=theirs.serial, families=families, candidates=())
    return replace(case, record=record, flags=flags)


def _with_case(spec: DeskSpec, ticket: Ticket, case: Case, counts: Sequence[RepeatCount]) -> Ticket:
    was, theme = ticket.case, case.theme(spec)
    if theme == was.theme(spec) and (ticket.incident or case.certain_serial == was.certain_serial):
        return replace(ticket, case=case)
    repeats = next((each for each in counts if each.theme == theme), NO_REPEATS)
    return replace(ticket, case=case, repeat_count=repeats.count, priors=repeats.priors)


def _by_the_rules(ticket: Ticket, rulebook: Rulebook) -> Decision:
    return ticket.case.decide(rulebook, ticket.repeat_count)


def _known(ticket: Ticket) -> tuple[object, ...]:
    reading = ticket.case.reading
    return reading.facts, reading.confidence, ticket.case.record


def _doubts(ticket: Ticket) -> tuple[object, ...]:
    return set(ticket.case.reading.suspected), ticket.suggestion and ticket.suggestion.facts


def _urgency(spec: DeskSpec, ticket: Ticket, decision: Decision) -> tuple[bool, int]:
    """Return a key that sorts a watched value first, then each priority, then a refusal."""
    is_watched = ticket.case.theme(spec) in spec.watched and decision.priority
    return not is_watched, rank(spec, decision)
