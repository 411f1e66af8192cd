"""Past tickets through a changed rulebook. It needs no model, and writes nothing."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, product

from firstread.desk.schema import DeskSpec
from firstread.errors import spell
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.reading import Value
from firstread.rules.clock import due_at
from firstread.rules.rulebook import FORCED, Rulebook, decide_for_all
from firstread.tickets.repeats import window_start
from firstread.tickets.replay.decided import DecidedTicket, Ruling
from firstread.tickets.replay.report import Replay
from firstread.tickets.ticket import Case
from firstread.util.progress import Progress
from firstread.util.text import fold


def ruling_on(
    rulebook: Rulebook, case: Case, repeat_count: int, forced_queue: str | None = None
) -> Ruling:
    case = case.under(rulebook.spec)
    reading, record = case.reading, case.record
    if forced_queue:
        decision = rulebook.decide(
            reading,
            record,
            text=case.text,
            channel=case.channel,
            repeat_count=repeat_count,
            forced_queue=forced_queue,
        )
    else:
        decision = decide_for_all(rulebook, reading, record, case.text, case.channel, repeat_count)
    due = due_at(rulebook.spec, decision.plan, case.received, decision.due_hours)
    return Ruling.of(decision, due)


def completed(rulebook: Rulebook, ticket: DecidedTicket, forced_queue: str | None = None) -> Case:
    """The case that, under these rules, comes nearest to what was recorded."""
    if not ticket.missing:
        return ticket.case
    tried = []
    for case in _possible_cases(rulebook, ticket):
        ruling = ruling_on(rulebook, case, ticket.repeat_count, forced_queue)
        if not any(distance := _distance(ticket.recorded, ruling)):
            return case
        tried.append((distance, case))
    return min(tried, key=lambda each: each[0])[1]


def _possible_cases(rulebook: Rulebook, ticket: DecidedTicket) -> Iterator[Case]:
    """The likeliest first."""
    spec, case, missing = rulebook.spec, ticket.case, ticket.missing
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
        tests = (clause.choices.get("channel") for clause in rulebook.clauses)
        channels += dict.fromkeys(spell(value) for test in tests if test for value in test.values)
    if "unreadable" in missing and not ticket.recorded.priority:
        doubts.append("the reader could not read it")
    if "suspected" in missing:
        flags = ticket.recorded.flags or ()
        suspected = tuple(value for value, watch in spec.watched.items() if watch.flag in flags)
        reading = replace(reading, suspected=suspected)
    for doubt, channel, family, plan in product(doubts, channels, families, plans):
        yield replace(
            case,
            channel=channel,
            reading=replace(reading, unreadable=doubt),
            record=replace(record, plan=plan, families=family),
        )


def _distance(recorded: Ruling, ruling: Ruling) -> tuple[float, ...]:
    return (
        recorded.queue != ruling.queue,
        recorded.priority != ruling.priority,
        0 if recorded.flags is None else len(recorded.flags ^ (ruling.flags or frozenset())),
        abs(recorded.sla_hours - (ruling.sla_hours or 0)) if recorded.sla_hours else 0,
        recorded.due_at not in (None, ruling.due_at),
        recorded.rule not in (None, ruling.rule),
    )


def count_within(spec: DeskSpec, ticket: DecidedTicket) -> int:
    """Only the latest priors are listed, so the count stands unless one of those is too old."""
    if spec.repeat_window_days is None:
        return 1
    if not ticket.priors:
        return ticket.repeat_count
    start = window_start(spec, ticket.case.received)
    inside = sum(prior >= start for prior in ticket.priors)
    return ticket.repeat_count if inside == len(ticket.priors) else inside + 1


def is_longer(changed: DeskSpec, old: DeskSpec) -> bool:
    new_days, old_days = changed.repeat_window_days, old.repeat_window_days
    return new_days is not None and (old_days is None or new_days > old_days)


class EarlierPriors:
    """The tickets that a longer window reaches, and the old one did not."""

    def __init__(self, changed: DeskSpec, old: DeskSpec, tickets: Iterable[DecidedTicket]) -> None:
        self._changed, self._old = changed, old
        self._times: dict[tuple[str, Value], list[float]] = defaultdict(list)
        for ticket in tickets:
            if ticket.recorded.priority and (key := self._key(ticket))[0]:
                self._times[key].append(ticket.case.received.timestamp())
        for times in self._times.values():
            times.sort()

    def count(self, ticket: DecidedTicket) -> int:
        times, received = self._times.get(self._key(ticket), ()), ticket.case.received
        had_none = self._old.repeat_window_days is None
        start = window_start(self._changed, received)
        end = received if had_none else window_start(self._old, received)
        return bisect_left(times, end.timestamp()) - bisect_left(times, start.timestamp())

    def _key(self, ticket: DecidedTicket) -> tuple[str, Value]:
        case = ticket.case
        return fold(case.certain_serial or ""), case.reading.facts.get(self._old.main_fact)


_THEMES_NAMED = 5


def replay(
    tickets: Iterable[DecidedTicket], changed: Rulebook, against: Rulebook | None = None
) -> Replay:
    """Compares with what was recorded or, given `against`, with what those rules would do.

    It holds one ticket at a time, unless a longer repeat window has it count among them all.
    """
    spec, old = changed.spec, against.spec if against else None
    result, doubts, earlier = Replay(spec, old), _Doubts(spec, old), None
    if old and is_longer(spec, old):
        tickets = list(tickets)
        earlier = EarlierPriors(spec, old, tickets)
    for ticket in tickets:
        recorded, forced = ticket.recorded, None
        if not against and recorded.rule == FORCED.id and recorded.queue in spec.queues:
            forced = recorded.queue
        case = completed(against or changed, ticket, forced)
        before = (
            ruling_on(against, case, count_within(against.spec, ticket)) if against else recorded
        )
        count = count_within(spec, ticket) + (earlier.count(ticket) if earlier else 0)
        if ticket.new_reading:
            case = replace(case, reading=ticket.new_reading)
        result.add(case, before, ruling_on(changed, case, count, forced))
        doubts.add(ticket)
    result.notes += doubts.notes()
    return result


class _Doubts:
    """What makes a replay less than the whole truth."""

    def __init__(self, changed: DeskSpec, old: DeskSpec | None) -> None:
        self._changed, self._old = changed, old
        self._themes = frozenset(changed.main.domain)
        self._missing: Counter[tuple[str, ...]] = Counter()
        self._gone: Counter[str] = Counter()
        self._versions: set[str | None] = set()
        self._was_read_again = False

    def add(self, ticket: DecidedTicket) -> None:
        self._versions.add(ticket.desk_version)
        self._was_read_again |= ticket.new_reading is not None
        if ticket.missing:
            self._missing[ticket.missing] += 1
        theme = (ticket.new_reading or ticket.case.reading).facts.get(self._changed.main_fact)
        if theme not in self._themes:
            self._gone[spell(theme)] += 1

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
        if old and is_longer(changed, old):
            yield "The longer repeat window reaches only priors that are among these tickets."
        if not old and len(self._versions) > 1:
            yield (
                f"The tickets were decided under {len(self._versions):,} versions of the desk, so"
                " earlier changes show too. `--against` leaves those out."
            )


def _reads_differently(changed: DeskSpec, old: DeskSpec) -> bool:
    parts = {"facts", "watched", "dismissals", "reader"}
    return changed.model_dump(include=parts) != old.model_dump(include=parts)


_BATCH = 256


def read_again(
    tickets: Iterable[DecidedTicket], reader: Reader, progress: Progress
) -> Iterator[DecidedTicket]:
    """A person's correction stands, and so does the reading of a ticket with no text."""
    remaining = iter(tickets)
    while batch := list(islice(remaining, _BATCH)):
        readings = iter(reader.read([_message(each) for each in batch if _is_open(each)]))
        for ticket in batch:
            reading = next(readings) if _is_open(ticket) else None
            if isinstance(reading, Failure):
                progress.skipped(str(reading))
            else:
                yield replace(ticket, new_reading=reading)


def _is_open(ticket: DecidedTicket) -> bool:
    return bool(ticket.case.text) and not ticket.is_corrected


def _message(ticket: DecidedTicket) -> Message:
    case = ticket.case
    return Message(
        case.id,
        case.id,
        case.received,
        body=case.text,
        channel=case.channel,
        record=case.record,
        labels={**case.reading.facts, "confidence": case.reading.confidence},
    )
