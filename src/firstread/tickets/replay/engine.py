"""Deciding past tickets again under a changed rulebook. It needs no model, and writes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.language.codes import CODES
from firstread.rules.rulebook import FORCED, Rulebook
from firstread.tickets.events import SYSTEM, Received, apply
from firstread.tickets.ledger import RecordedTicket
from firstread.tickets.repeats import RepeatCount, Repeats, window_start
from firstread.tickets.replay.report import Replay
from firstread.tickets.ticket import Case, ForcedQueue, Ticket, decide_again

_THEMES_NAMED = 5


def replay(
    tickets: Iterable[RecordedTicket], changed: Rulebook, against: Rulebook | None = None
) -> Replay:
    """Return what `changed` would move, compared with `against` or else with what was recorded.

    It holds one ticket at a time, unless a longer repeat window needs them all for counting.
    """
    spec, old = changed.spec, against.spec if against else None
    result, caveats, gained = Replay(spec, old), _Caveats(spec, old), Counter[int]()
    if old and _has_longer_window(spec, old):
        tickets = list(tickets)
        gained = _repeats_gained(spec, old, [each.ticket for each in tickets])
    for place, recorded in enumerate(tickets):
        ticket, before, forced = recorded.ticket, recorded, None
        if not against and ticket.decision.rule == FORCED.id:
            forced = ForcedQueue(ticket.decision.queue, "")
        case = _likeliest_case(against or changed, recorded, forced)
        if against:
            before = _decided(against, ticket, case, _count_within(against.spec, ticket))
        if recorded.new_reading:
            case = replace(case, reading=recorded.new_reading)
        count = _count_within(spec, ticket) + gained[place]
        result.add(before, _decided(changed, ticket, case, count, forced))
        caveats.add(recorded)
    result.notes += caveats.notes()
    return result


def _decided(
    rulebook: Rulebook, ticket: Ticket, case: Case, count: int, forced: ForcedQueue | None = None
) -> RecordedTicket:
    """Receive the case anew, so its clock is worked out afresh, and keep what else still binds."""
    event = Received(SYSTEM, case.received, case.under(rulebook.spec), RepeatCount(count))
    again = apply(None, event, rulebook)
    if forced or ticket.suggestion:
        again = replace(
            again, forced=forced, suggestion=ticket.suggestion, escalations=ticket.escalations
        )
        again = decide_again(again, rulebook)
    return RecordedTicket(again)


def _likeliest_case(
    rulebook: Rulebook, recorded: RecordedTicket, forced: ForcedQueue | None
) -> Case:
    """Fill in the fields that a line lacked, with the values that best explain its decision."""
    ticket, tried = recorded.ticket, []
    if not recorded.missing:
        return ticket.case
    for case in _possible_cases(rulebook, recorded):
        again = _decided(rulebook, ticket, case, ticket.repeat_count, forced)
        if not any(distance := _distance(recorded, again)):
            return case
        tried.append((distance, case))
    return min(tried, key=lambda each: each[0])[1]


def _possible_cases(rulebook: Rulebook, recorded: RecordedTicket) -> Iterator[Case]:
    """Yield the case with each combination of values for its missing fields, likeliest first."""
    spec, case, missing = rulebook.spec, recorded.ticket.case, recorded.missing
    reading, record = case.reading, case.record
    plans, families = [record.plan], [record.families]
    channels, doubts = [case.channel], [reading.unreadable]
    if "plan" in missing:
        plans = [*dict.fromkeys([spec.default_plan, *spec.plans]), None]
    elif "known_customer" in missing and record.plan == spec.default_plan:
        plans.append(None)
    if "device_family" in missing:
        stated = reading.facts.get(spec.device_fact or "")
        families += [(family,) for family in spec.devices]
        families.sort(key=lambda each: each != (stated,))
    if "channel" in missing:
        channels += _named_in_rules(rulebook, "channel")
    languages = [case.language]
    if "language" in missing:
        languages += [code for code in _named_in_rules(rulebook, "language") if code in CODES]
    if "unreadable" in missing and not recorded.ticket.decision.priority:
        doubts.append("the reader could not read it")
    if "suspected" in missing:
        flags = recorded.flags or ()
        suspected = tuple(value for value, watch in spec.watched.items() if watch.flag in flags)
        reading = replace(reading, suspected=suspected)
    for doubt, channel, language, family, plan in product(
        doubts, channels, languages, families, plans
    ):
        yield replace(
            case,
            channel=channel,
            language=language,
            reading=replace(reading, unreadable=doubt),
            record=replace(record, plan=plan, families=family),
        )


def _named_in_rules(rulebook: Rulebook, key: str) -> list[str]:
    tests = (clause.choices[key] for clause in rulebook.clauses if key in clause.choices)
    return list(dict.fromkeys(format_value(value) for test in tests for value in test.values))


def _distance(recorded: RecordedTicket, again: RecordedTicket) -> tuple[float, ...]:
    was, now, flags = recorded.ticket.decision, again.ticket.decision, recorded.flags
    return (
        was.queue != now.queue,
        was.priority != now.priority,
        0 if flags is None else len(flags.symmetric_difference(again.flags or ())),
        abs(was.sla_hours - (now.sla_hours or 0)) if was.sla_hours else 0,
        recorded.due_at not in (None, again.due_at),
        was.rule not in ("", now.rule),
    )


def _count_within(spec: DeskSpec, ticket: Ticket) -> int:
    """Return the recorded count, less the earlier tickets that this desk's window leaves out.

    Only the latest of them are listed, so the count stands unless one of those is too old.
    """
    if spec.repeat_window_days is None:
        return 1
    if not ticket.priors:
        return ticket.repeat_count
    start = window_start(spec, ticket.case.received)
    inside = sum(prior.received >= start for prior in ticket.priors)
    return ticket.repeat_count if inside == len(ticket.priors) else inside + 1


def _has_longer_window(changed: DeskSpec, old: DeskSpec) -> bool:
    new_days, old_days = changed.repeat_window_days, old.repeat_window_days
    return new_days is not None and (old_days is None or new_days > old_days)


def _repeats_gained(changed: DeskSpec, old: DeskSpec, tickets: Sequence[Ticket]) -> Counter[int]:
    """Return, by each ticket's index, how many of the others only the longer window reaches."""
    longer, shorter, gained = Repeats(changed), Repeats(old), Counter[int]()
    for place, ticket in sorted(enumerate(tickets), key=lambda each: each[1].case.received):
        case = ticket.case
        key = case.certain_serial, case.theme(old), case.received, case.id
        gained[place] = longer.count(*key, listed=0).count - shorter.count(*key, listed=0).count
        if occurrence := ticket.occurrence(old):
            longer.add(*occurrence)
            shorter.add(*occurrence)
    return gained


class _Caveats:
    """Collects the notes on what a replay could not know."""

    def __init__(self, changed: DeskSpec, old: DeskSpec | None) -> None:
        self._changed, self._old = changed, old
        self._themes = frozenset(changed.main.domain)
        self._missing: Counter[tuple[str, ...]] = Counter()
        self._gone: Counter[str] = Counter()
        self._versions: set[str] = set()
        self._was_read_again = False

    def add(self, recorded: RecordedTicket) -> None:
        self._versions.add(recorded.ticket.desk_version)
        self._was_read_again |= recorded.new_reading is not None
        if recorded.missing:
            self._missing[recorded.missing] += 1
        reading = recorded.new_reading or recorded.ticket.case.reading
        theme = reading.facts.get(self._changed.main_fact)
        if theme not in self._themes:
            self._gone[format_value(theme)] += 1

    def notes(self) -> Iterator[str]:
        changed, old = self._changed, self._old
        if self._missing:
            names = ", ".join(dict.fromkeys(name for each in self._missing for name in each))
            yield (
                f"{self._missing.total():,} of the lines lack some of: {names}. Each was given"
                " the values that best explain its recorded decision, so a change that depends"
                " on them may move more tickets than are shown."
            )
        if self._gone:
            names = ", ".join(theme[:80] for theme, _ in self._gone.most_common(_THEMES_NAMED))
            yield (
                f"{self._gone.total():,} of the tickets have a {changed.main_fact} that this desk"
                f" lacks ({names}), and count as not saying."
            )
        if old and not self._was_read_again and _reads_differently(changed, old):
            yield (
                "The desk's facts or reader differ, but each ticket kept its reading."
                " `firstread replay --read-again` shows that part of the change."
            )
        if old and _has_longer_window(changed, old):
            yield "The longer repeat window counts only the tickets that are in this replay."
        if not old and len(self._versions) > 1:
            yield (
                f"The tickets were decided under {len(self._versions):,} versions of the desk, so"
                " earlier changes show too. `--against` leaves those out."
            )


def _reads_differently(changed: DeskSpec, old: DeskSpec) -> bool:
    parts = {"facts", "watched", "dismissals", "reader"}
    return changed.model_dump(include=parts) != old.model_dump(include=parts)
