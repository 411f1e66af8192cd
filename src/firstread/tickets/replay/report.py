"""What a replay moved: counts and examples, as JSON and as text for the terminal and board."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from firstread.desk.schema import DeskSpec
from firstread.rules.rulebook import Decision
from firstread.tickets.ledger import RecordedTicket
from firstread.util.serialization import to_json_value
from firstread.util.text import pluralize

EXAMPLES = 3
_SHOWN_CHARACTERS = 100
KINDS = ("queues", "priorities", "costly_dispatches", "clocks", "flags")
_COUNTS = (
    *("tickets", "moved", "queues", "newly_refused", "priorities", "raised", "lowered"),
    *("costly_before", "costly_after", "costly_added", "costly_removed"),
    *("clocks", "sooner", "later", "flags"),
)
Side = str | float | None


@dataclass(frozen=True, slots=True)
class Example:
    old: RecordedTicket
    new: RecordedTicket

    @property
    def id(self) -> str:
        return self.new.ticket.case.id

    @property
    def text(self) -> str:
        """The start of the ticket's text, on one line."""
        text = " ".join(self.new.ticket.case.thread[: _SHOWN_CHARACTERS * 2].split())
        return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"

    @property
    def after(self) -> Decision:
        return self.new.ticket.decision


@dataclass(slots=True)
class Move:
    """The tickets that would go from one queue, priority or clock to another, or change a flag."""

    before: Side
    after: Side
    count: int = 0
    examples: list[Example] = field(default_factory=list)


class Replay:
    """The result of a replay, which grows as each ticket is added."""

    def __init__(self, changed: DeskSpec, against: DeskSpec | None) -> None:
        self.changed, self.against = changed, against
        self.counts = Counter(dict.fromkeys(_COUNTS, 0))
        """Only numbers, so they can be stored where a customer's words cannot."""
        self.notes: list[str] = []
        """What the replay could not know."""
        self._moves: dict[str, dict[tuple[Side, Side], Move]] = {kind: {} for kind in KINDS}

    def moves(self, kind: str) -> list[Move]:
        """Return the moves of one of the `KINDS`, largest first."""
        return sorted(self._moves[kind].values(), key=lambda move: -move.count)

    def add(self, old: RecordedTicket, new: RecordedTicket) -> None:
        counts, before, after = self.counts, old.ticket.decision, new.ticket.decision
        was_costly = (self.against or self.changed).is_costly(before.queue)
        is_costly = self.changed.is_costly(after.queue)
        counts["tickets"] += 1
        counts["costly_before"] += was_costly
        counts["costly_after"] += is_costly
        found: list[tuple[str, Side, Side]] = []
        if before.queue != after.queue:
            counts["queues"] += 1
            counts["newly_refused"] += bool(before.priority and not after.priority)
            found.append(("queues", before.queue, after.queue))
        if before.priority != after.priority:
            counts["priorities"] += 1
            if steps := self._steps_up(before.priority, after.priority):
                counts["raised" if steps > 0 else "lowered"] += 1
            found.append(("priorities", before.priority, after.priority))
        if is_costly != was_costly or (is_costly and before.queue != after.queue):
            counts["costly_added"] += is_costly
            counts["costly_removed"] += was_costly
            found.append(("costly_dispatches", before.queue, after.queue))
        if delay := _delay(old, new):
            counts["clocks"] += 1
            counts["later" if delay > 0 else "sooner"] += 1
            found.append(("clocks", before.sla_hours, after.sla_hours))
        had, has = old.flags, new.flags
        if had is not None and has is not None and had != has:
            counts["flags"] += 1
            found += [("flags", flag, None) for flag in sorted(had - has)]
            found += [("flags", None, flag) for flag in sorted(has - had)]
        counts["moved"] += bool(found)
        for kind, was, now in found:
            move = self._moves[kind].setdefault((was, now), Move(was, now))
            move.count += 1
            if len(move.examples) < EXAMPLES:
                move.examples.append(Example(old, new))

    def _steps_up(self, before: str | None, after: str | None) -> int:
        """Return how many steps the priority rose. A refusal has none, so it counts as 0."""
        if not (before and after):
            return 0
        new, old = self.changed.priorities, (self.against or self.changed).priorities
        for order in (new, old):
            if before in order and after in order:
                return order.index(before) - order.index(after)
        return old.index(before) - new.index(after) if before in old else 0


def _delay(old: RecordedTicket, new: RecordedTicket) -> float:
    """Return how much later it is due. A new calendar moves the due time but not the hours."""
    if old.due_at and new.due_at and (due := new.due_at - old.due_at):
        return due.total_seconds()
    before, after = old.ticket.decision.sla_hours, new.ticket.decision.sla_hours
    return after - before if before and after else 0


@dataclass(frozen=True, slots=True)
class Line:
    before: str
    after: str
    count: int
    examples: list[Example]


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    summary: str
    lines: list[Line]


def as_json(replay: Replay) -> dict[str, object]:
    counts = replay.counts
    return {
        "desk_version": replay.changed.version,
        "against_version": replay.against.version if replay.against else None,
        "tickets": counts["tickets"],
        "moved": counts["moved"],
        "counts": dict(counts),
        **{kind: [_move(move) for move in replay.moves(kind)] for kind in KINDS},
        "notes": replay.notes,
    }


def headline(replay: Replay) -> str:
    total, moved = replay.counts["tickets"], replay.counts["moved"]
    if not total:
        return "There are no past tickets to replay."
    tickets = pluralize(total, "ticket")
    return f"{moved:,} of {tickets} would move." if moved else f"Nothing would move, of {tickets}."


def sections(replay: Replay) -> Iterator[Section]:
    """Yield a section for each kind of move that occurred."""
    summaries = {
        "queues": "{queues:,} moved, {newly_refused:,} of them to a refusal",
        "priorities": "{priorities:,} changed: {raised:,} raised, {lowered:,} lowered",
        "costly_dispatches": "from {costly_before:,} to {costly_after:,}:"
        " {costly_added:,} added, {costly_removed:,} saved",
        "clocks": "{sooner:,} due sooner, {later:,} due later",
        "flags": "{flags:,} changed",
    }
    for kind in KINDS:
        if lines := [_line(kind, move) for move in replay.moves(kind)]:
            title = kind.replace("_", " ").capitalize()
            yield Section(title, summaries[kind].format_map(replay.counts), lines)


def _line(kind: str, move: Move) -> Line:
    before, after = _side(kind, move.before), _side(kind, move.after)
    if before == after:
        after += ", due at another time"
    return Line(before, after, move.count, move.examples)


def _side(kind: str, side: Side) -> str:
    if side is None:
        return "no flag" if kind == "flags" else "refused"
    return side if isinstance(side, str) else f"{side:g} h"


def _move(move: Move) -> dict[str, object]:
    examples = [
        {
            "id": each.id,
            "received": to_json_value(each.new.ticket.case.received),
            "text": each.text,
            "before": _routing(each.old),
            "after": _routing(each.new),
        }
        for each in move.examples
    ]
    return {"from": move.before, "to": move.after, "count": move.count, "examples": examples}


def _routing(recorded: RecordedTicket) -> dict[str, object]:
    decision, flags = recorded.ticket.decision, recorded.flags
    return {
        "queue": decision.queue,
        "priority": decision.priority,
        "sla_hours": decision.sla_hours,
        "due_at": to_json_value(recorded.due_at),
        "flags": None if flags is None else sorted(flags),
        "rule": decision.rule or None,
        "priority_rule": decision.priority_rule,
    }
