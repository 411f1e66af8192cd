"""Splitting a theme whose tickets fall into two groups."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

from firstread.desk.editor import Edit, Put, Remove
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.readers.local.word_model import Floats
from firstread.review.periods import Month
from firstread.review.themes import edits, signals
from firstread.review.themes.edits import NewTheme
from firstread.review.themes.signals import Extractor, Signal
from firstread.review.tickets import PastTicket
from firstread.review.verdicts import Assessment, Proposal, Verdict, VerdictKind
from firstread.topics.clusters import Mask, bisect, is_well_separated, mean_within, separates
from firstread.topics.names import name_of
from firstread.topics.quotes import SafeText, matches, occurrences
from firstread.topics.terms import Terms, sample_of
from firstread.util.statistics import Rate

_CONTRAST_OF_WORDS = 4
MIN_SIDE_SHARE = 0.15
_LEAST_SHARE_BOUND = 0.1
_ONE_VALUE = 0.85
_FEWEST_WORDINGS = 3
_MOSTLY_ALIKE = 0.45
_OUTCOMES = {Signal.ANSWERS, Signal.SEVERITY}

_SAMPLE = 120
# With fewer in the month, earlier months help to tell a pattern from chance.
_PLENTY = 60
_OTHERS_SAMPLE = 1_000
_LEAST_LEAD = 0.4
_SHARE_TO_MOVE = 0.3
_CLEAR_LEAD = 0.25


@dataclass(frozen=True)
class Partition:
    """Two groups of a theme's tickets, and the signals that tell them apart."""

    sides: tuple[list[PastTicket], list[PastTicket]]
    signals: tuple[Signal, ...]


def find_partition(
    spec: DeskSpec, months: Sequence[Month], answer: Extractor, theme: str, floor: int
) -> Partition | None:
    """Return two groups of at least `floor` tickets in this theme, if signals agree on them."""
    if len(latest := _candidates(spec, months[0], theme)) < 2 * floor:
        return None
    grades = {id(ticket): months[0].revealed(ticket) for ticket in latest}
    samples = [latest]
    if len(latest) < _PLENTY:
        earlier = [(t, month) for month in months[1:] for t in _candidates(spec, month, theme)]
        grades |= {id(ticket): month.revealed(ticket) for ticket, month in earlier}
        samples += [[*latest, *(t for t, _ in earlier)][:_SAMPLE]] if earlier else []
    usual = Counter(ticket.decision.priority for ticket in latest).most_common(1)[0][0]

    def severity(ticket: PastTicket) -> Terms:
        """Return the revealed grade, unless it is an exception that the rules already handle."""
        grade = grades[id(ticket)]
        return signals.label(None if grade == ticket.decision.priority != usual else grade)

    extractors: dict[Signal, Extractor] = {
        Signal.ANSWERS: answer,
        Signal.SEVERITY: severity,
        Signal.RUNNER_UP: signals.runner_up,
        Signal.WORDS: signals.words,
    }
    current = set(map(id, latest))
    for tickets in samples:
        for partition in partitions(tickets, extractors, floor):
            # A theme of many small topics, each with its own answer, is just a broad theme.
            agreed = {signal: extractors[signal] for signal in partition.signals}
            if next(partitions(max(partition.sides, key=len), agreed, 2), None):
                return None
            if all(sum(id(t) in current for t in side) >= floor for side in partition.sides):
                return partition
    return None


def split(
    desk: DeskFolder, month: Month, theme: str, partition: Partition, taken: set[str]
) -> Assessment:
    """Propose the split, and add the new theme's id to `taken`."""
    spec = desk.spec
    staying, leaving = _staying_and_leaving(spec, theme, partition)
    evidence = {"signals": list(map(str, partition.signals)), "sides": [len(staying), len(leaving)]}
    reason = (
        f"its {' and '.join(partition.signals)} agree on two groups,"
        f" of {len(staying)} and {len(leaving)} tickets"
    )
    verdict = Verdict(theme=theme, verdict=VerdictKind.SPLIT, reason=reason, evidence=evidence)
    texts, kept = [ticket.text for ticket in leaving], [ticket.text for ticket in staying]
    rest = [t for other, tickets in month.by_theme.items() if other != theme for t in tickets]
    elsewhere = [ticket.text for ticket in sample_of(rest, _OTHERS_SAMPLE)]
    phrases = _phrases(texts, kept, elsewhere)
    if _coverage(phrases, leaving) - _coverage(phrases, staying) < _LEAST_LEAD:
        reason += ", but no phrase tells them apart, so no reader could"
        return Assessment([replace(verdict, reason=reason)])
    name = name_of(texts, [*kept, *elsewhere]) or phrases[0]
    child = NewTheme(edits.in_desks_style(spec, name, taken), phrases, leaving)
    taken.add(child.id)
    # Phrases of the parent that only the leaving side uses would tie with the new theme's.
    old = spec.main.values[theme].phrases
    theirs, ours = occurrences(old, texts), occurrences(old, kept)
    least = max(2, _SHARE_TO_MOVE * len(texts))
    moved = [each for each in dict.fromkeys(old) if theirs[each] >= least and not ours[each]]
    proposal = Proposal(
        kind="split",
        theme=theme,
        others=(child.id,),
        summary=edits.split_summary(child.id, theme),
        plan=lambda now: list(_edits(spec, now, month, theme, child, moved)),
        examples=child.rows(spec) if desk.tables("examples") else (),
        evidence={**evidence, "phrases": phrases, "tickets": [ticket.id for ticket in leaving]},
    )
    return Assessment([verdict], [proposal])


def _candidates(spec: DeskSpec, month: Month, theme: str) -> Sequence[PastTicket]:
    """Return a sample of the theme's tickets, less those that a past split or merge moved."""
    # One that is recalled from a tally has no id, and no words or answer to compare.
    tickets = [ticket for ticket in month.by_theme.get(theme, []) if ticket.id]
    answered = [ticket for ticket in tickets if ticket.outcome]
    sample = sample_of(answered if len(answered) >= _PLENTY else tickets, _SAMPLE)
    gone = [p for v in spec.main.values.values() if v.split_from == theme for p in v.phrases]
    found = matches(gone, [ticket.text for ticket in sample])
    return [t for t, has in zip(sample, found, strict=True) if not has and t.theme == theme]


def _staying_and_leaving(
    spec: DeskSpec, theme: str, partition: Partition
) -> list[list[PastTicket]]:
    """Order the sides. The one that fits the theme's phrases stays, or else the larger."""
    sides = sorted(partition.sides, key=len, reverse=True)
    larger, smaller = (_coverage(spec.main.values[theme].phrases, side) for side in sides)
    return sides[::-1] if smaller > larger + _CLEAR_LEAD else sides


def _coverage(phrases: Sequence[str], tickets: Sequence[PastTicket]) -> float:
    return sum(map(bool, matches(phrases, [ticket.text for ticket in tickets]))) / len(tickets)


def _phrases(texts: Sequence[str], kept: Sequence[str], elsewhere: Sequence[str]) -> list[str]:
    """Choose the new theme's phrases, above all avoiding those that match the side that stays."""
    weighty = [*kept] * 5
    return SafeText(texts).phrases(
        [*weighty, *sample_of(elsewhere, 5 * len(texts))], stop_words=True
    )


def _edits(
    was: DeskSpec, spec: DeskSpec, month: Month, parent: str, child: NewTheme, moved: Sequence[str]
) -> Iterator[Edit]:
    """Yield the split's edits. `was` is the desk before this review, and `spec` is it now."""
    about = f"Tickets about {child.subject}, which were once part of {parent}."
    phrases = list(dict.fromkeys([*child.phrases, *moved]))
    yield replace(child, phrases=phrases).entry(spec, month, about, split_from=parent)
    listed = spec.main.values[parent].phrases
    if len(moved) < len(set(listed)):
        path = (*edits.theme_path(spec, parent), "phrases")
        yield from (Remove((*path, n)) for n in reversed(range(len(listed))) if listed[n] in moved)
    # Every rule about the parent holds for the new theme too, or its exceptions would be lost.
    for path, clause in edits.clauses_naming(spec, parent):
        choice = clause.choices[spec.main_fact]
        values = [*choice.values, child.id]
        yield Put((*path, spec.main_fact), {"not": values} if choice.negated else values)
    usual, graded = edits.usual_route(spec, parent)
    if not usual:
        return
    queue = usual.queue
    corrected = [ticket for ticket in child.tickets if ticket.sent_to != ticket.decision.queue]
    for sent, votes in edits.destinations(spec, corrected).most_common(1):
        if 2 * votes > len(child.tickets) and sent != queue:
            queue = sent
            yield edits.queue_rule(spec, child.id, parent, sent, "people moved them there")
    grade = edits.usual_grade(spec, month, child.tickets)
    given = Counter(ticket.decision.priority for ticket in child.tickets).most_common(1)[0][0]
    # A side that was graded rightly must not follow its parent to the other side's new grade.
    _, before = edits.usual_route(was, parent)
    is_kept = grade == given and not (before and before.priority == given)
    if grade and graded and grade != graded.priority and not is_kept:
        yield from edits.grade_rule(spec, child.id, parent, queue, grade)


def partitions(
    tickets: Sequence[PastTicket], extractors: Mapping[Signal, Extractor], least: int
) -> Iterator[Partition]:
    """Bisect the tickets by each signal in turn, and yield the cuts that others agree with."""

    @cache
    def matrix(signal: Signal) -> Floats:
        return signals.similarity([extractors[signal](ticket) for ticket in tickets])

    for source in extractors:
        # Cutting by words is slow, and helps only where each side has several answers.
        if source is Signal.WORDS and not (
            Signal.ANSWERS in extractors and _varies(matrix(Signal.ANSWERS))
        ):
            continue
        if not (cut := bisect(matrix(source))) or not _both_large_enough(*cut, least):
            continue
        seen = {signal: separates(matrix(signal), *cut, signal is source) for signal in extractors}
        agreed = list(compress(seen, seen.values()))
        if source is Signal.WORDS and Signal.ANSWERS not in agreed:
            continue
        first, second = (list(compress(tickets, side)) for side in cut)
        partition = Partition((first, second), tuple(agreed))
        if len(agreed) >= 2 and (_OUTCOMES & set(agreed) or _is_clear_cut(partition, matrix, *cut)):
            yield partition


def _is_clear_cut(
    partition: Partition, matrix: Callable[[Signal], Floats], first: Mask, second: Mask
) -> bool:
    """Return whether words and runner-up suffice. They always correlate, so the bar is high."""
    return (
        all(mean_within(matrix(Signal.RUNNER_UP), side) >= _ONE_VALUE for side in (first, second))
        and all(len(set(map(signals.words, side))) >= _FEWEST_WORDINGS for side in partition.sides)
        and is_well_separated(matrix(Signal.WORDS), first, second, _CONTRAST_OF_WORDS)
    )


def _varies(similarity: Floats) -> bool:
    present = similarity.diagonal() > 0
    return bool(present.any()) and mean_within(similarity, present) < _MOSTLY_ALIKE


def _both_large_enough(first: Mask, second: Mask, least: int) -> bool:
    """Return whether the smaller side is a real share of the tickets, and not a few strays."""
    smaller = Rate(int(min(first.sum(), second.sum())), int((first | second).sum()))
    bound, _ = smaller.interval or (0, 0)
    return smaller.count >= max(least, MIN_SIDE_SHARE * smaller.of) and bound > _LEAST_SHARE_BOUND
