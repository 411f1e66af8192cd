"""The checks of a change, besides the judge's: locks and hand edits, and a replay."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.review.changes import (
    RULE_SECTIONS,
    Change,
    rule_block,
    rules_edited,
    theme_block,
    themes_edited,
)
from firstread.review.drafts import Draft
from firstread.review.periods import Month
from firstread.review.tickets import PastTicket
from firstread.tickets.ledger import RecordedTicket
from firstread.tickets.replay.engine import replay
from firstread.topics.quotes import matches

# This many tickets of other themes are replayed, to check that a change leaves them alone.
_UNRELATED_SAMPLE = 300


def objections(spec: DeskSpec, change: Change, edited: Collection[str] = ()) -> Iterator[str]:
    """Yield each reason to leave this change to a person. `edited` names hand-edited blocks."""
    rules = [("priority_rules", change.rule)] if change.rule else []
    rules += rules_edited(change.edits)
    locked = {
        (part, rule.id) for part in RULE_SECTIONS for rule in getattr(spec, part) if rule.locked
    }
    yield from (f"rule {id} is locked" for part, id in rules if (part, id) in locked)
    themes = [change.theme, *change.others, *themes_edited(change.edits)]
    yield from (f"{theme} is watched" for theme in themes if theme in spec.watched)
    blocks = [rule_block(*rule) for rule in rules]
    blocks += [rule_block("priority_rules", id) for id in change.added_ids()]
    blocks += map(theme_block, themes)
    yield from (f"a person edited {b} since the last review" for b in blocks if b in edited)


def check_replay(old: Draft, new: Draft, change: Change, month: Month) -> dict[str, int]:
    """Return a replay's counts, or raise InputError if the change moves more than it should."""
    spec, themes = old.spec, {change.theme, *change.others}
    becomes = _read_anew(change, month)
    queue_locks = {rule.id for rule in spec.queue_rules if rule.locked}
    priority_locks = {rule.id for rule in spec.priority_rules if rule.locked}
    meant, guarded, others = list[RecordedTicket](), list[RecordedTicket](), list[PastTicket]()
    for ticket in month.tickets:
        if ticket.id not in becomes and spec.current_theme(ticket.theme) not in themes:
            others.append(ticket)
            continue
        decision, reading = ticket.decision, None
        if theme := becomes.get(ticket.id):
            facts = {**ticket.case.reading.facts, spec.main_fact: theme}
            reading = replace(ticket.case.reading, facts=facts, confidence=1, unreadable=None)
        is_locked = decision.priority_rule in priority_locks or (
            decision.rule in queue_locks and not change.rule
        )
        (guarded if is_locked else meant).append(RecordedTicket(ticket.first, new_reading=reading))
    sample = [
        RecordedTicket(ticket.first) for ticket in others[:: len(others) // _UNRELATED_SAMPLE + 1]
    ]
    if replay(sample, new.rulebook, old.rulebook).counts["moved"]:
        raise InputError("a replay shows that it would move other themes' tickets too")
    kept = replay(guarded, new.rulebook, old.rulebook).counts
    has_locked_queue = any(each.ticket.decision.rule in queue_locks for each in guarded)
    if kept["priorities"] or (kept["queues"] and has_locked_queue):
        raise InputError("a replay shows that it would move tickets that a locked rule decides")
    counts = replay(meant, new.rulebook, old.rulebook).counts
    counts.update(kept)
    if counts["newly_refused"]:
        raise InputError(f"a replay shows that {counts['newly_refused']:,} more would be refused")
    return dict(counts)


def _read_anew(change: Change, month: Month) -> dict[str, str]:
    """Return the theme that a reader would give each of these ticket ids after the change."""
    tickets = month.by_theme.get(change.theme, [])
    if change.kind == "merge":
        return {ticket.id: change.others[0] for ticket in tickets}
    if change.kind == "split":
        found = matches(change.new_phrases, [ticket.text for ticket in tickets])
        return {t.id: change.others[0] for t, has in zip(tickets, found, strict=True) if has}
    cited = change.evidence.get("tickets", ()) if change.new_theme else ()
    return dict.fromkeys(cited, change.theme)
