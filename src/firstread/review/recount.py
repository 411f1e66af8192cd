"""What must be true of the tickets for a change to be right, counted from the tickets themselves.

This is the judge's evidence. It reads what a change does, and none of the review's figures.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Literal

import numpy as np

from firstread.desk.schema import DeskSpec
from firstread.review.changes import Change
from firstread.review.periods import Month
from firstread.review.themes import signals
from firstread.review.themes.signals import Extractor
from firstread.review.tickets import PastTicket
from firstread.review.votes import OVER, UNDER, floor_for, rule_today
from firstread.rules.rulebook import Rulebook
from firstread.topics.quotes import matches
from firstread.topics.terms import Terms, count_terms, sample_of, term_of, terms_of
from firstread.util.statistics import Rate
from firstread.util.text import split_words

_SHARE_WITH_ONE_WORD = 0.6
_TIMES_AS_COMMON = 3
_SHARE_IN_ONE_QUEUE = 0.8
_LEAST_SHARE_ROUTED = 0.2
# A new topic has died down, or found a theme, once it is refused under this part as often.
_STILL_COMING = 0.25
_LEAST_SIDE = 0.05
# If two groups do not differ, half of their tickets are more like the other by chance.
_TOLD_APART, _MISTAKEN = 0.65, 0.25
_SAMPLE, _OTHERS_SAMPLE = 60, 1_000
_TIE = 1e-4

_NOT_ONE_MATTER = "nothing shows that its tickets are about one matter"
_NOWHERE_TO_GO = "people's routing of its tickets does not show where it goes"


@dataclass(frozen=True)
class Measure:
    """So many of the `whole` have the `quality`. The share must compare so with the threshold."""

    rate: Rate
    whole: str
    quality: str
    op: Literal[">", ">=", "<="]
    threshold: float
    floor: int = 0
    """The fewest that must have it."""


@dataclass(frozen=True)
class Claim:
    """It holds if `need` of its measures do."""

    measures: Sequence[Measure]
    need: int = 1
    doubt: str | None = None
    """Set if a lead may make the change without this claim: why it then waits for one."""


def months_counted(spec: DeskSpec, change: Change) -> int:
    """Return how many months a change is about, counting back from its own."""
    if change.kind == "retire":
        return spec.review.floors.empty_months
    return len(change.evidence.get("months", ())) or 1


class Recount:
    """The claims on which one change rests. `old` and `new` are the rules without and with it."""

    def __init__(self, old: Rulebook, new: Rulebook, change: Change, months: Sequence[Month]):
        self._old, self._new, self._change, self._months = old, new, change, months
        self._spec, self._floors = old.spec, old.spec.review.floors

    def reviewed(self) -> list[Claim]:
        """Return the claims, counted over the months that the change is about."""
        return list(self._claims(self._months[: months_counted(self._spec, self._change)]))

    def since(self) -> list[Claim]:
        """Return the same claims, counted over the tickets that have come since."""
        return list(self._claims([self._months[0].since]))

    def _claims(self, months: Sequence[Month]) -> Iterator[Claim]:
        match self._change.kind:
            case "raise" | "lower" | "condition":
                return self._regrading(months)
            case "retire":
                return self._retirement(months)
            case "merge":
                return self._merger(months[0])
            case "split":
                return self._split(months[0])
            case "create":
                return self._queueing(months[0]) if self._change.rule else self._creation(months[0])

    def _regrading(self, months: Sequence[Month]) -> Iterator[Claim]:
        settings = self._spec.review
        moves = [move for month in months for move in self._moves(month)]
        direction = OVER if self._change.lowers else UNDER
        proved = Rate.among(min(moved * direction, miss * direction) > 0 for moved, miss in moves)
        quality = f"proved {'more' if direction == UNDER else 'less'} urgent than they were graded"
        whole, floor = "tickets with an outcome that it regrades", floor_for(settings, direction)
        yield Claim([Measure(proved, whole, quality, ">", settings.tolerance, floor)])

    def _moves(self, month: Month) -> Iterator[tuple[int, int]]:
        """Yield the steps by which the change raises a ticket, and by which its outcome would."""
        rank = self._spec.priorities.index
        for ticket in month.by_theme.get(self._change.theme, ()):
            given, revealed = ticket.decision.priority, month.revealed(ticket)
            if given and revealed and (now := self._new_grade(ticket, month)) and now != given:
                yield rank(given) - rank(now), rank(given) - rank(revealed)

    def _new_grade(self, ticket: PastTicket, month: Month) -> str | None:
        """Return the grade under the change, unless the ticket's own is already out of date."""
        change, given, was = self._change, ticket.decision, rule_today(self._old, ticket)
        is_on_record = not ticket.id or ticket.first.desk_version == month.desk_version
        if is_on_record and given.priority_rule == change.rule != (was and was.id):
            # A tally, or another program's line, lacks something that the rule tests.
            is_moved = given.priority == change.evidence.get("from")
            return (
                change.evidence["to"] if is_moved and "condition" not in change.evidence else None
            )
        now = rule_today(self._new, ticket) if was and was.priority == given.priority else None
        return now.priority if now else None

    def _retirement(self, months: Sequence[Month]) -> Iterator[Claim]:
        theme = self._change.theme
        themes = (self._spec.current_theme(t.theme) for month in months for t in month.tickets)
        rate = Rate.among(each == theme for each in themes)
        yield Claim([Measure(rate, "tickets", f"were about {theme}", "<=", 0)])

    def _merger(self, month: Month) -> Iterator[Claim]:
        pair = self._change.theme, self._change.others[0]
        sides = [month.by_theme.get(theme, []) for theme in pair]
        rest = [t for theme, found in month.by_theme.items() if theme not in pair for t in found]
        second = Rate.among(
            self._spec.current_theme(runner_up) == other
            for side, other in zip(sides, reversed(pair), strict=True)
            for ticket in side
            if (runner_up := ticket.case.reading.runner_up) is not None
        )
        answers, words = (_mistaken(sides, rest, each) for each in (signals.answer, signals.words))
        whole, alike = "tickets compared", "as like the other theme's as their own theme's"
        wording = Measure(words, whole, f"have words {alike}", ">", _MISTAKEN)
        if signals.share_phrases(shared := signals.shared_phrases(self._spec, *pair)):
            wording = Measure(shared, "phrases in the shorter list", "are in both", ">=", 0.5)
        measures = [
            Measure(answers, "answered tickets compared", f"got answers {alike}", ">", _MISTAKEN),
            Measure(second, "tickets with a runner-up", "had the other theme as it", ">", 0.5),
            wording,
        ]
        yield Claim(measures, need=2)

    def _split(self, month: Month) -> Iterator[Claim]:
        sides = self._sides(month)
        smaller = Rate(min(map(len, sides)), sum(map(len, sides)))
        whole, quality = f"tickets of {self._change.theme}", "fall in the smaller group"
        yield Claim([Measure(smaller, whole, quality, ">", _LEAST_SIDE, self._floors.split_side)])
        extractors: dict[str, Extractor] = {
            "an answer": signals.answer,
            "an outcome": lambda ticket: signals.label(month.revealed(ticket)),
            "a runner-up": signals.runner_up,
        }
        quality = "fit their own group better by it"
        yield Claim(
            [
                Measure(
                    _told_apart(sides, each), f"compared with {what}", quality, ">", _TOLD_APART
                )
                for what, each in extractors.items()
            ]
        )
        yield self._one_matter
        queue = self._change.new_queue
        fitting = Rate.among(
            (t.sent_to or t.decision.queue) == (queue or t.decision.queue) for t in sides[0]
        )
        quality = f"went to {queue}" if queue else "stayed in the queue that the rules gave"
        measure = Measure(fitting, "tickets that it takes", quality, ">=", _SHARE_IN_ONE_QUEUE)
        yield Claim([measure], doubt=_NOWHERE_TO_GO)

    def _sides(self, month: Month) -> list[list[PastTicket]]:
        """Return the theme's tickets that have the new theme's phrases, and then the rest."""
        tickets = month.by_theme.get(self._change.theme, [])
        taken = set(map(id, self._with_phrases(tickets)))
        return [[t for t in tickets if (id(t) in taken) == side] for side in (True, False)]

    def _creation(self, month: Month) -> Iterator[Claim]:
        floor, reviewed = self._floors.new_theme, self._months[0]
        tickets = self._cluster if month is reviewed else self._with_phrases(month.unclassified)
        usual = len(self._cluster) / max(1, len(reviewed.tickets))
        rate, quality = Rate(len(tickets), len(month.tickets)), "were about it, and got no theme"
        yield Claim([Measure(rate, "tickets", quality, ">", _STILL_COMING * usual, floor)])
        yield self._one_matter
        floor = max(floor, ceil(_LEAST_SHARE_ROUTED * len(tickets)))
        yield Claim([self._routing(tickets, _SHARE_IN_ONE_QUEUE, floor)], doubt=_NOWHERE_TO_GO)

    def _queueing(self, month: Month) -> Iterator[Claim]:
        """A theme that was made with no queue is given one."""
        theme = self._change.theme
        tickets = [t for t in month.unclassified if self._spec.current_theme(t.theme) == theme]
        yield Claim([self._routing(tickets, 0.5, self._floors.new_theme)])
        yield Claim([self._routing(tickets, _SHARE_IN_ONE_QUEUE, 0)], doubt=_NOWHERE_TO_GO)

    def _routing(self, tickets: Sequence[PastTicket], share: float, floor: int) -> Measure:
        queue = self._change.new_queue
        sent = Rate.among(t.sent_to == queue for t in tickets if t.sent_to in self._spec.queues)
        return Measure(
            sent, "tickets on it that people have routed", f"went to {queue}", ">=", share, floor
        )

    @cached_property
    def _cluster(self) -> list[PastTicket]:
        """Those of the tickets that a new theme cites which really are without a theme."""
        cited = set(self._change.evidence.get("tickets", ()))
        return [ticket for ticket in self._months[0].unclassified if ticket.id in cited]

    @cached_property
    def _one_matter(self) -> Claim:
        """Tickets on one matter share a word that is rare elsewhere. A mixed pile shares none."""
        month = self._months[0]
        tickets = self._sides(month)[0] if self._change.kind == "split" else self._cluster
        inside = set(map(id, tickets))
        others = sample_of([t for t in month.tickets if id(t) not in inside], _OTHERS_SAMPLE)
        ours, theirs = (count_terms(terms_of(t.text) for t in each) for each in (tickets, others))
        scale = _TIMES_AS_COMMON * len(tickets) / max(1, len(others))
        # Only the words of its phrases, which are known to identify nobody.
        words = {term_of(w): w for phrase in self._change.new_phrases for w in split_words(phrase)}
        telling = [term for term in words if ours[term] > scale * theirs[term]]
        best = max(telling, key=ours.__getitem__, default=None)
        rate = Rate(ours[best] if best else 0, len(tickets))
        word = f"“{words[best]}”, a word" if best else "a word"
        quality = f"share {word} that is rare in other tickets"
        measure = Measure(rate, "tickets that it is made from", quality, ">", _SHARE_WITH_ONE_WORD)
        return Claim([measure], doubt=_NOT_ONE_MATTER)

    def _with_phrases(self, tickets: Sequence[PastTicket]) -> list[PastTicket]:
        found = matches(self._change.new_phrases, [ticket.text for ticket in tickets])
        return [ticket for ticket, phrases in zip(tickets, found, strict=True) if phrases]


def _rows(tickets: Sequence[PastTicket], extract: Extractor) -> list[Terms]:
    return list(
        sample_of(list(filter(None, map(extract, sample_of(tickets, 5 * _SAMPLE)))), _SAMPLE)
    )


def _told_apart(sides: Sequence[Sequence[PastTicket]], extract: Extractor) -> Rate:
    """Count, among as many from each side, the tickets that are more like their own side."""
    first, second = (_rows(side, extract) for side in sides)
    if (fewer := min(len(first), len(second))) < 2:
        return Rate(0, 0)
    similarity = signals.similarity([*first, *second])
    np.fill_diagonal(similarity, np.nan)
    to_first, to_second = (np.nanmean(each, axis=1) for each in np.hsplit(similarity, [len(first)]))
    lead = to_first - to_second
    return Rate(int((lead[:fewer] > _TIE).sum() + (lead[-fewer:] < -_TIE).sum()), 2 * fewer)


def _mistaken(
    sides: Sequence[Sequence[PastTicket]], rest: Sequence[PastTicket], extract: Extractor
) -> Rate:
    """Count the tickets that match the other side as well as their own, and better than others."""
    first, second, others = (_rows(tickets, extract) for tickets in (*sides, rest))
    if (size := min(len(first), len(second))) < 2:
        return Rate(0, 0)
    similarity = signals.similarity([*sample_of(first, size), *sample_of(second, size), *others])
    np.fill_diagonal(similarity, 0)
    count = 0
    for own, other in ((0, size), (size, 0)):
        rows = similarity[own : own + size]
        within, across = rows[:, own : own + size], rows[:, other : other + size]
        usual = rows[:, 2 * size :].mean(axis=1) if others else 0
        is_as_close = across.max(axis=1) >= within.max(axis=1) - _TIE
        count += int((is_as_close & (across.mean(axis=1) > usual + _TIE)).sum())
    return Rate(count, 2 * size)
