"""Merging two themes that are one in practice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from math import sqrt

import numpy as np

from firstread.desk.editor import Put
from firstread.desk.schema import DeskSpec
from firstread.readers.local.word_model import Floats
from firstread.review.periods import Month
from firstread.review.themes import edits, signals
from firstread.review.themes.signals import Extractor, Signal
from firstread.review.tickets import PastTicket
from firstread.review.verdicts import Assessment, Proposal, Verdict, VerdictKind
from firstread.topics.terms import Terms, sample_of
from firstread.util.statistics import Rate

_SAMPLE = 60
_LEAST_ROWS = 3
_MOST_ROWS = 2_000
_LEAST_OVERLAP = 0.75
_STANDARD_ERRORS = 3

_LEAST_RUNNER_UP = 0.6


class Overlap:
    """Tests whether two themes' tickets are as similar to each other as to their own.

    The other themes are the baseline, since an answer that every theme shares shows nothing.
    """

    def __init__(self, themes: Mapping[str, Sequence[PastTicket]], extract: Extractor) -> None:
        self._themes, self._extract = themes, extract

    def holds(self, one: str, other: str) -> bool:
        if one not in self._rows or other not in self._rows:
            return False
        a, b = (list(self._rows).index(theme) for theme in (one, other))
        mine, theirs = self._rows[one], self._rows[other]
        if mine[:, b].mean() < _LEAST_OVERLAP * min(mine[:, a].mean(), theirs[:, b].mean()):
            return False
        rest = [n for n in range(len(self._rows)) if n not in (a, b)]
        both = np.concatenate([mine[:, rest], theirs[:, rest]])
        # The median theme, so that three of a kind do not hide one another.
        usual = float(np.median(both.mean(axis=0))) if rest else 0
        across = np.concatenate([mine[:, b], theirs[:, a]]) - usual
        within = max(mine[:, a].mean() + theirs[:, b].mean(), 0) / 2 - usual
        noise = _STANDARD_ERRORS * across.std() / sqrt(len(across) / 2)
        return bool(across.mean() > max(noise, _LEAST_OVERLAP * within, usual / 5, 0.005))

    @cached_property
    def _rows(self) -> dict[str, Floats]:
        """For each theme's sampled tickets, the mean similarity to each theme's tickets."""
        most = max(_LEAST_ROWS, min(_SAMPLE, _MOST_ROWS // len(self._themes)))
        samples = {
            theme: rows
            for theme, tickets in self._themes.items()
            if len(rows := _present(tickets, self._extract, most)) >= _LEAST_ROWS
        }
        if not samples:
            return {}
        similarity = signals.similarity([row for rows in samples.values() for row in rows])
        np.fill_diagonal(similarity, 0)
        sizes = np.array([len(rows) for rows in samples.values()])
        starts, own = sizes.cumsum() - sizes, np.eye(len(samples)).repeat(sizes, axis=0)
        means = np.add.reduceat(similarity, starts, axis=1) / (sizes - own)
        return dict(zip(samples, np.split(means, starts[1:]), strict=True))


def _present(tickets: Sequence[PastTicket], extract: Extractor, most: int) -> list[Terms]:
    sample = sample_of(tickets, 5 * most)
    mixed = (ticket for start in range(5) for ticket in sample[start::5])
    return list(islice(filter(None, map(extract, mixed)), most))


@dataclass(frozen=True)
class Pair:
    leaving: str
    staying: str
    signals: tuple[Signal, ...]


def find_pairs(spec: DeskSpec, month: Month) -> list[Pair]:
    """Return the pairs to merge, best first. No theme is in more than one."""
    floor = spec.review.floors.theme_tickets
    themes = {
        theme: tickets
        for theme, tickets in month.by_theme.items()
        if len(tickets) >= floor and not spec.main.values[theme].retired
    }
    if len(themes) < 2:
        return []
    seconds = {theme: _runners_up(spec, tickets) for theme, tickets in themes.items()}
    answers, words = Overlap(themes, signals.answer), Overlap(themes, signals.words)
    found = []
    for one, other in combinations(themes, 2):
        agreed = [Signal.ANSWERS] * answers.holds(one, other)
        # With two themes, each is the other's runner-up for want of a third.
        if len(spec.themes) > 2 and other in seconds[one] and one in seconds[other]:
            agreed.append(Signal.RUNNER_UP)
        if agreed and (
            signals.share_phrases(signals.shared_phrases(spec, one, other))
            or words.holds(one, other)
        ):
            agreed.append(Signal.PHRASES)
        if len(agreed) >= 2:
            leaving, staying = sorted((one, other), key=lambda t: _claim_to_stay(spec, month, t))
            found.append(Pair(leaving, staying, tuple(agreed)))
    return list(_disjoint(sorted(found, key=lambda pair: -len(pair.signals))))


def merge(month: Month, pair: Pair) -> Assessment:
    leaving, staying = pair.leaving, pair.staying
    sizes = [len(month.by_theme[theme]) for theme in (leaving, staying)]
    evidence = {"signals": list(map(str, pair.signals)), "sizes": sizes}
    reason = f"it and {staying} agree in {' and '.join(pair.signals)}"
    proposal = Proposal(
        kind="merge",
        theme=leaving,
        others=(staying,),
        summary=f"Merge {leaving} into {staying}.",
        plan=lambda spec: [Put((*edits.theme_path(spec, leaving), "merged_into"), staying)],
        evidence=evidence,
    )
    verdict = Verdict(
        theme=leaving, verdict=VerdictKind.MERGE, into=staying, reason=reason, evidence=evidence
    )
    return Assessment([verdict], [proposal])


def _runners_up(spec: DeskSpec, tickets: Sequence[PastTicket]) -> set[str | None]:
    """Return the theme that most of the tickets have as runner-up, if that beats chance."""
    seconds = (ticket.case.reading.runner_up for ticket in tickets)
    counts = Counter(theme for theme in seconds if theme is not None)
    chance = 1 / max(2, len(spec.themes) - 1)
    return {
        spec.current_theme(theme)
        for theme, count in counts.most_common(1)
        if count >= _LEAST_RUNNER_UP * counts.total()
        and (bounds := Rate(count, counts.total()).interval)
        and bounds[0] > chance
    }


def _claim_to_stay(spec: DeskSpec, month: Month, theme: str) -> tuple[bool, int, int]:
    """Return a sort key: a watched theme stays, or else the one with more rules, or the larger."""
    rules = len(list(edits.clauses_naming(spec, theme)))
    return theme in spec.watched, rules, len(month.by_theme[theme])


def _disjoint(pairs: Sequence[Pair]) -> Iterator[Pair]:
    busy: set[str] = set()
    for pair in pairs:
        if busy.isdisjoint(themes := (pair.leaving, pair.staying)):
            busy.update(themes)
            yield pair
