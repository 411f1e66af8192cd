"""Proposing a theme for a topic that keeps being refused. `recount` says if it needs a lead."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import cast

from firstread.desk.editor import Edit, Put
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.review.periods import Month
from firstread.review.themes import edits
from firstread.review.themes.edits import NewTheme
from firstread.review.themes.embeddings import TopicSpace
from firstread.review.themes.topics import Group, TopicFinder, vocabulary_of
from firstread.review.tickets import PastTicket
from firstread.review.verdicts import (
    Assessment,
    Proposal,
    Verdict,
    VerdictKind,
    below_minimum,
)
from firstread.topics.names import name_of
from firstread.topics.quotes import SafeText
from firstread.topics.terms import sample_of

_ROUTED_SAMPLE = 2_000
# The reader takes many tickets of a new topic for an old one, and they have its phrases too.
_WEIGHT_OF_ROUTED = 0.25
_MOST_SHORT_REPORTED = 10
_MANY_UNCLASSIFIED = 4
_IDS_SHOWN = 20


def create(desk: DeskFolder, month: Month, taken: set[str]) -> Assessment:
    """Propose new themes, and queues for earlier ones that lack one. Add new ids to `taken`."""
    spec, floor = desk.spec, desk.spec.review.floors.new_theme
    waiting = _waiting_for_a_queue(spec, month)
    has_theme = {ticket.id for tickets in waiting.values() for ticket in tickets}
    unclassified = [ticket for ticket in month.unclassified if ticket.id not in has_theme]
    routed = [ticket for tickets in month.by_theme.values() for ticket in tickets]
    sources = {each for value in spec.main.values.values() for each in value.tickets}
    made, rejected = [], []
    finder = TopicFinder(desk, unclassified, routed)
    for group in finder.groups():
        if any(ticket.id in sources for ticket in group.tickets):
            continue
        found = _propose(desk, month, group, routed, taken, finder.space)
        if isinstance(found, Proposal):
            made.append(found)
        else:
            rejected.append(found)
    verdicts = [_verdict(VerdictKind.NOT_APPLICABLE, _describe(each)) for each in made]
    verdicts += rejected[:_MOST_SHORT_REPORTED]
    if rest := rejected[_MOST_SHORT_REPORTED:]:
        verdicts.append(
            _verdict(VerdictKind.NOT_ENOUGH, f"{len(rest)} smaller clusters fell short too")
        )
    if not made and len(unclassified) >= _MANY_UNCLASSIFIED * floor:
        reason = (
            f"{len(unclassified):,} refused or unclassified tickets, and no cluster makes a theme"
        )
        verdicts.append(_verdict(VerdictKind.NOT_APPLICABLE, reason))
    return Assessment(verdicts, [*made, *_give_queues(spec, month, waiting)])


def _waiting_for_a_queue(spec: DeskSpec, month: Month) -> dict[str, list[PastTicket]]:
    """Return the tickets of each theme that was created before its queue was known."""
    rules = {
        rule.id: choice.values[0]
        for rule in spec.queue_rules
        if rule.queue == spec.refusal and (choice := rule.when[0].choices.get(spec.main_fact))
    }
    waiting = defaultdict(list)
    for ticket in month.unclassified:
        theme = spec.current_theme(ticket.theme)
        if theme and rules.get(ticket.decision.rule) == theme and spec.main.values[theme].added:
            waiting[theme].append(ticket)
    return waiting


def _propose(
    desk: DeskFolder,
    month: Month,
    group: Group,
    routed: Sequence[PastTicket],
    taken: set[str],
    space: TopicSpace | None,
) -> Proposal | Verdict:
    spec, tickets = desk.spec, group.tickets
    if len(tickets) < (floor := spec.review.floors.new_theme):
        what = "alike tickets needed to create a theme"
        return _rejected(tickets, below_minimum(None, len(tickets), floor, what).reason, floor)
    cluster = f"a cluster of {len(tickets):,} tickets makes no theme"
    if group.rejection:
        return _rejected(tickets, f"{cluster}: {group.rejection}")
    sent = edits.destinations(spec, tickets)
    others = [ticket.text for ticket in sample_of(routed, _ROUTED_SAMPLE)]
    sample = [ticket.text for ticket in sample_of(tickets, edits.MOST_EXAMPLES)]
    weight = _WEIGHT_OF_ROUTED * max(1, len(routed) / _ROUTED_SAMPLE) * len(sample) / len(tickets)
    others += [example.text for example in sample_of(vocabulary_of(desk).examples, _ROUTED_SAMPLE)]
    if not (phrases := SafeText(sample).phrases(others, weight)):
        return _rejected(tickets, f"{cluster}: they share no phrase, names and numbers apart")
    name = name_of(sample, others, space.embed if space else None) or phrases[0]
    theme = NewTheme(edits.in_desks_style(spec, name, taken), phrases, tickets)
    taken.add(theme.id)
    fallback = theme.id if _has_a_queue_per_theme(spec) else spec.refusal
    queue = max(sent, key=sent.__getitem__, default=fallback)
    grade = edits.usual_grade(spec, month, tickets)
    return Proposal(
        kind="create",
        theme=theme.id,
        summary=edits.create_summary(theme.id, len(tickets), queue),
        plan=lambda now: list(_edits(now, month, theme, queue, grade)),
        examples=theme.rows(spec) if desk.tables("examples") else (),
        evidence={
            "tickets": [ticket.id for ticket in tickets],
            "phrases": phrases,
            "sent_to": dict(sent),
            "queue": queue,
            "revealed": grade,
        },
    )


def _edits(
    spec: DeskSpec, month: Month, theme: NewTheme, queue: str, grade: str | None
) -> Iterator[Edit]:
    yield theme.entry(spec, month, f"Tickets about {theme.subject}, which no other theme covers.")
    yield from edits.queue_edits(spec, theme.id, theme.id, queue, edits.PEOPLE_SENT)
    if queue != spec.refusal:
        yield from edits.grade_rule(spec, theme.id, theme.id, queue, grade)


def _give_queues(
    spec: DeskSpec, month: Month, waiting: dict[str, list[PastTicket]]
) -> Iterator[Proposal]:
    floor = spec.review.floors.new_theme
    for theme, tickets in waiting.items():
        sent = edits.destinations(spec, tickets)
        for queue, votes in sent.most_common(1):
            if votes >= floor and 2 * votes > sent.total():
                grade, rule = edits.usual_grade(spec, month, tickets), tickets[0].decision.rule
                yield Proposal(
                    kind="create",
                    theme=theme,
                    rule=rule,
                    summary=f"Send {theme} to {queue}, as people did with {votes:,} tickets.",
                    plan=partial(_queue_edits, theme=theme, rule=rule, queue=queue, grade=grade),
                    evidence={"sent_to": dict(sent), "queue": queue, "revealed": grade},
                )


def _queue_edits(
    spec: DeskSpec, theme: str, rule: str, queue: str, grade: str | None
) -> list[Edit]:
    return [
        Put(("queue_rules", rule, "queue"), queue),
        Put(("queue_rules", rule, "because"), edits.PEOPLE_SENT),
        *edits.grade_rule(spec, theme, theme, queue, grade),
    ]


def _has_a_queue_per_theme(spec: DeskSpec) -> bool:
    values = spec.main.values
    return all(t in (*spec.queues, spec.refusal) or values[t].added for t in spec.themes)


def _describe(proposal: Proposal) -> str:
    tickets = cast(list[str], proposal.evidence["tickets"])
    return f"a cluster of {len(tickets):,} tickets may be a new theme"


def _verdict(kind: VerdictKind, reason: str) -> Verdict:
    return Verdict(theme=None, verdict=kind, reason=reason)


def _rejected(tickets: Sequence[PastTicket], reason: str, need: int | None = None) -> Verdict:
    return Verdict(
        theme=None,
        verdict=VerdictKind.NOT_ENOUGH,
        reason=reason,
        have=len(tickets),
        need=need,
        evidence={"tickets": [ticket.id for ticket in tickets[:_IDS_SHOWN]]},
    )
