"""Split: a theme whose tickets are two groups."""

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
from firstread.review.themes import additions, signals
from firstread.review.themes.additions import NewTheme
from firstread.review.themes.clusters import Mask, bisect, is_stark, mean_within, sees
from firstread.review.themes.quotes import Quotable, matches, occurrences
from firstread.review.themes.signals import Reader, Signal, Terms, spread
from firstread.review.tickets import PastTicket
from firstread.review.verdicts import Assessment, Kind, Measure, Proposal, Verdict
from firstread.util.statistics import Rate

_CONTRAST_OF_WORDS = 4
LEAST_SHARE = 0.15
_LEAST_SHARE_BOUND = 0.1
_ONE_VALUE = 0.85
_FEWEST_WORDINGS = 3
_MOSTLY_ALIKE = 0.45
_OUTCOMES = {Signal.ANSWERS, Signal.SEVERITY}


@dataclass(frozen=True)
class Division:
    sides: tuple[list[PastTicket], list[PastTicket]]
    signals: tuple[Signal, ...]


def divisions(
    tickets: Sequence[PastTicket], readers: Mapping[Signal, Reader], least: int
) -> Iterator[Division]:
    """Each signal in turn draws a line, and the others say whether they see it too."""

    @cache
    def view(signal: Signal) -> Floats:
        return signals.likeness([readers[signal](ticket) for ticket in tickets])

    for drawn_by in readers:
        # Words are costly, and their own line helps only where each side has several answers.
        if drawn_by is Signal.WORDS and not (
            Signal.ANSWERS in readers and _varies(view(Signal.ANSWERS))
        ):
            continue
        if not (line := bisect(view(drawn_by))) or not _both_count(*line, least):
            continue
        seen = {signal: sees(view(signal), *line, signal is drawn_by) for signal in readers}
        agreed = list(compress(seen, seen.values()))
        if drawn_by is Signal.WORDS and Signal.ANSWERS not in agreed:
            continue
        first, second = (list(compress(tickets, side)) for side in line)
        division = Division((first, second), tuple(agreed))
        if len(agreed) >= 2 and (_OUTCOMES & set(agreed) or _is_clear_cut(division, view, *line)):
            yield division


def _is_clear_cut(
    division: Division, view: Callable[[Signal], Floats], first: Mask, second: Mask
) -> bool:
    """The runner-up is read from the words, so in any theme the two go together somewhat."""
    return (
        all(mean_within(view(Signal.RUNNER_UP), side) >= _ONE_VALUE for side in (first, second))
        and all(len(set(map(signals.words, side))) >= _FEWEST_WORDINGS for side in division.sides)
        and is_stark(view(Signal.WORDS), first, second, _CONTRAST_OF_WORDS)
    )


def _varies(likeness: Floats) -> bool:
    present = likeness.diagonal() > 0
    return bool(present.any()) and mean_within(likeness, present) < _MOSTLY_ALIKE


def _both_count(first: Mask, second: Mask, least: int) -> bool:
    """A few stray tickets are no group, however many tickets there are."""
    smaller = Rate(int(min(first.sum(), second.sum())), int((first | second).sum()))
    bound, _ = smaller.interval or (0, 0)
    return smaller.count >= max(least, LEAST_SHARE * smaller.of) and bound > _LEAST_SHARE_BOUND


_SAMPLE = 120
# With fewer in the month, earlier months help to tell a pattern from chance.
_PLENTY = 60
_OTHERS_SAMPLE = 1_000
_LEAST_LEAD = 0.4
_SHARE_TO_MOVE = 0.3
_CLEAR_LEAD = 0.25


def find_division(
    spec: DeskSpec, months: Sequence[Month], answer: Reader, theme: str, floor: int
) -> Division | None:
    if len(latest := _undivided(spec, months[0], theme)) < 2 * floor:
        return None
    grades = {id(ticket): months[0].revealed(ticket) for ticket in latest}
    samples = [latest]
    if len(latest) < _PLENTY:
        earlier = [(t, month) for month in months[1:] for t in _undivided(spec, month, theme)]
        grades |= {id(ticket): month.revealed(ticket) for ticket, month in earlier}
        samples += [[*latest, *(t for t, _ in earlier)][:_SAMPLE]] if earlier else []
    usual = Counter(ticket.priority for ticket in latest).most_common(1)[0][0]

    def severity(ticket: PastTicket) -> Terms:
        """An exception that the rules already grade rightly is no news."""
        grade = grades[id(ticket)]
        return signals.label(None if grade == ticket.priority != usual else grade)

    readers: dict[Signal, Reader] = {
        Signal.ANSWERS: answer,
        Signal.SEVERITY: severity,
        Signal.RUNNER_UP: signals.runner_up,
        Signal.WORDS: signals.words,
    }
    current = set(map(id, latest))
    for tickets in samples:
        for division in divisions(tickets, readers, floor):
            # A theme of many small matters, each with its own answer, is just a broad theme.
            agreed = {signal: readers[signal] for signal in division.signals}
            if next(divisions(max(division.sides, key=len), agreed, 2), None):
                return None
            if all(sum(id(t) in current for t in side) >= floor for side in division.sides):
                return division
    return None


def split(
    desk: DeskFolder, month: Month, theme: str, division: Division, taken: set[str]
) -> Assessment:
    """Adds the id that it gives out to `taken`."""
    spec = desk.spec
    staying, leaving = _staying_and_leaving(spec, theme, division)
    evidence = {"signals": list(map(str, division.signals)), "sides": [len(staying), len(leaving)]}
    reason = (
        f"its {' and '.join(division.signals)} agree on two groups,"
        f" of {len(staying)} and {len(leaving)} tickets"
    )
    verdict = Verdict(theme=theme, verdict=Kind.SPLIT, reason=reason, evidence=evidence)
    texts, kept = [ticket.text for ticket in leaving], [ticket.text for ticket in staying]
    rest = [t for other, tickets in month.by_theme.items() if other != theme for t in tickets]
    phrases = _phrases(texts, kept, [ticket.text for ticket in spread(rest, _OTHERS_SAMPLE)])
    if _covered(phrases, leaving) - _covered(phrases, staying) < _LEAST_LEAD:
        reason += ", but no phrase tells them apart, so no reader could"
        return Assessment([replace(verdict, reason=reason)])
    child = NewTheme(additions.id_from(phrases, taken), phrases, leaving)
    taken.add(child.id)
    # Phrases of the parent that only the leaving side uses would tie with the new theme's.
    old = spec.main.values[theme].phrases
    theirs, ours = occurrences(old, texts), occurrences(old, kept)
    least = max(2, _SHARE_TO_MOVE * len(texts))
    moved = [each for each in dict.fromkeys(old) if theirs[each] >= least and not ours[each]]
    sample = len(staying) + len(leaving)
    line = (spec.review.floors.split_side - 0.5) / sample
    everyone = month.by_theme[theme]
    found = matches(phrases, [ticket.text for ticket in everyone])
    proposal = Proposal(
        kind="split",
        theme=theme,
        others=(child.id,),
        summary=f"Split {child.id} from {theme}.",
        plan=lambda now: list(_edits(spec, now, month, theme, child, moved)),
        examples=child.rows(spec) if desk.tables("examples") else (),
        measure=Measure(
            "share_on_the_smaller_side", ">", line, min(map(len, division.sides)), sample
        ),
        evidence={**evidence, "phrases": phrases, "tickets": [ticket.id for ticket in leaving]},
        becomes={t.id: child.id for t, has in zip(everyone, found, strict=True) if has},
    )
    return Assessment([verdict], [proposal])


def _undivided(spec: DeskSpec, month: Month, theme: str) -> Sequence[PastTicket]:
    """A sample, without the tickets that an earlier split or merge has already dealt with."""
    # One that is recalled from a tally has no id, and no words or answer to compare.
    tickets = [ticket for ticket in month.by_theme.get(theme, []) if ticket.id]
    answered = [ticket for ticket in tickets if ticket.outcome]
    sample = spread(answered if len(answered) >= _PLENTY else tickets, _SAMPLE)
    gone = [p for v in spec.main.values.values() if v.split_from == theme for p in v.phrases]
    found = matches(gone, [ticket.text for ticket in sample])
    return [t for t, has in zip(sample, found, strict=True) if not has and t.theme == theme]


def _staying_and_leaving(spec: DeskSpec, theme: str, division: Division) -> list[list[PastTicket]]:
    """The id stays with the side that its phrases describe, or else with the larger."""
    sides = sorted(division.sides, key=len, reverse=True)
    larger, smaller = (_covered(spec.main.values[theme].phrases, side) for side in sides)
    return sides[::-1] if smaller > larger + _CLEAR_LEAD else sides


def _covered(phrases: Sequence[str], tickets: Sequence[PastTicket]) -> float:
    return sum(map(bool, matches(phrases, [ticket.text for ticket in tickets]))) / len(tickets)


def _phrases(texts: Sequence[str], kept: Sequence[str], elsewhere: Sequence[str]) -> list[str]:
    """Above all they must not fit the side that stays, whose examples they would take."""
    weighty = [*kept] * 5
    return Quotable(texts).phrases([*weighty, *spread(elsewhere, 5 * len(texts))], everyday=True)


def _edits(
    was: DeskSpec, spec: DeskSpec, month: Month, parent: str, child: NewTheme, moved: Sequence[str]
) -> Iterator[Edit]:
    """`was` is the desk as this review found it, and `spec` as it has since made it."""
    about = f"Tickets about {child.subject}, which were once part of {parent}."
    phrases = list(dict.fromkeys([*child.phrases, *moved]))
    yield replace(child, phrases=phrases).entry(spec, month, about, split_from=parent)
    listed = spec.main.values[parent].phrases
    if len(moved) < len(set(listed)):
        path = (*additions.theme_path(spec, parent), "phrases")
        yield from (Remove((*path, n)) for n in reversed(range(len(listed))) if listed[n] in moved)
    # Every rule about the parent holds for the new theme too, or its exceptions would be lost.
    for path, clause in additions.clauses_naming(spec, parent):
        choice = clause.choices[spec.main_fact]
        values = [*choice.values, child.id]
        yield Put((*path, spec.main_fact), {"not": values} if choice.negated else values)
    usual, graded = additions.usual_route(spec, parent)
    if not usual:
        return
    queue = usual.queue
    corrected = [ticket for ticket in child.tickets if ticket.sent_to != ticket.queue]
    for sent, votes in additions.destinations(spec, corrected).most_common(1):
        if 2 * votes > len(child.tickets) and sent != queue:
            queue = sent
            yield additions.queue_rule(spec, child.id, parent, sent, "people moved them there")
    grade = additions.usual_grade(spec, month, child.tickets)
    given = Counter(ticket.priority for ticket in child.tickets).most_common(1)[0][0]
    # A side that was graded rightly must not follow its parent to the other side's new grade.
    _, before = additions.usual_route(was, parent)
    is_kept = grade == given and not (before and before.priority == given)
    if grade and graded and grade != graded.priority and not is_kept:
        yield from additions.grade_rule(spec, child.id, parent, queue, grade)
