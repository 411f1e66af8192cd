"""The checks that a proposal must pass: locks and hand edits, the judge, and a replay."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.judge.finding import Finding
from firstread.judge.judge import judge_finding
from firstread.judge.verdict import Outcome
from firstread.review.changes import (
    RULE_SECTIONS,
    Change,
    rule_block,
    rules_edited,
    theme_block,
    themes_edited,
)
from firstread.review.drafts import Draft
from firstread.review.periods import Month, Window
from firstread.review.tickets import PastTicket
from firstread.review.verdicts import Proposal
from firstread.tickets.ledger import RecordedTicket
from firstread.tickets.replay.engine import replay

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


def judge_proposal(spec: DeskSpec, proposal: Proposal, window: Window) -> dict[str, str]:
    """Return the judge's verdict as at the window's end, so that a late review is not stale."""
    measure, subject = proposal.measure, proposal.theme[:100]
    counts = {"numerator": measure.count, "denominator": measure.of}
    finding = {
        "id": f"review-{window.month}",
        "subject": subject,
        "stance": "holds",
        "claim": {"metric": measure.metric, "op": measure.op, "threshold": measure.threshold},
        "evidence": {"subject": subject, "observed_at": window.end, "metric": measure.metric}
        | counts,
    }
    verdict = judge_finding(Finding.model_validate(finding), window.end, spec.judge, spec.zone)
    return {key: str(getattr(verdict, key)) for key in ("outcome", "reason", "basis", "detail")}


def require_concur(judged: dict[str, str]) -> None:
    if judged["outcome"] != Outcome.CONCUR:
        raise InputError(f"the judge did not concur: {judged['outcome']}, {judged['reason']}")


def check_replay(
    old: Draft, new: Draft, proposal: Proposal, months: Sequence[Month]
) -> dict[str, int]:
    """Return a replay's counts, or raise InputError if the change moves more than it should."""
    spec, themes = old.spec, {proposal.theme, *proposal.others}
    queue_locks = {rule.id for rule in spec.queue_rules if rule.locked}
    priority_locks = {rule.id for rule in spec.priority_rules if rule.locked}
    meant, guarded, others = list[RecordedTicket](), list[RecordedTicket](), list[PastTicket]()
    earlier = (t for month in months[1:] for t in month.tickets if t.id in proposal.becomes)
    for ticket in (*months[0].tickets, *(earlier if proposal.becomes else ())):
        if ticket.id not in proposal.becomes and spec.current_theme(ticket.theme) not in themes:
            others.append(ticket)
            continue
        decision, reading = ticket.decision, None
        if theme := proposal.becomes.get(ticket.id):
            facts = {**ticket.case.reading.facts, spec.main_fact: theme}
            reading = replace(ticket.case.reading, facts=facts, confidence=1, unreadable=None)
        is_locked = decision.priority_rule in priority_locks or (
            decision.rule in queue_locks and not proposal.rule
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
