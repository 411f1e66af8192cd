"""Deciding, for each theme, between a split, a merge, retirement and no change."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property, partial

from firstread.desk.folder import DeskFolder
from firstread.errors import format_value
from firstread.review.periods import Month
from firstread.review.themes.create import create
from firstread.review.themes.merge import Pair, find_pairs, merge
from firstread.review.themes.retire import intake_reason, retire
from firstread.review.themes.signals import Signal, distinctive_answer
from firstread.review.themes.split import MIN_SIDE_SHARE, find_partition, split
from firstread.review.verdicts import Assessment, Verdict, VerdictKind, below_minimum

_LEAST_GROUP = 2


class ThemeAnalysis:
    def __init__(
        self, desk: DeskFolder, months: Sequence[Month], used_ids: Collection[str] = ()
    ) -> None:
        """`months` are newest first. `used_ids` are those of themes that the desk once had."""
        self._desk, self._months, self._month = desk, months, months[0]
        spec = desk.spec
        answer = distinctive_answer(self._month.by_theme.values())
        self._find = partial(find_partition, spec, months, answer)
        self._partition = cache(partial(self._find, floor=spec.review.floors.split_side))
        self._taken = {*used_ids, *map(format_value, spec.main.domain), *spec.queues, spec.refusal}
        self._taken.update(*(month.unknown_themes for month in months))

    def of(self, theme: str) -> Assessment:
        """Assess whether this theme should be split, merged or retired."""
        spec, month = self._desk.spec, self._month
        if len(month.by_theme[theme]) < spec.review.floors.theme_tickets:
            return retire(spec, self._months, theme)
        partition, pair = self._partition(theme), self._pairs.get(theme)
        if not partition and not pair:
            return self._nearly_split(theme)
        if not month.intake_worked:
            return _undecided(theme, f"it is not split or merged, {intake_reason(month)}")
        if pair and (divided := [t for t in (pair.leaving, pair.staying) if self._partition(t)]):
            both = f"merging {pair.leaving} with {pair.staying} and splitting {divided[0]}"
            return _undecided(theme, f"the signals are for both {both}")
        if partition:
            return split(self._desk, month, theme, partition, self._taken)
        return merge(month, pair) if pair and pair.leaving == theme else Assessment()

    def unclassified(self) -> Assessment:
        """Assess whether the unclassified tickets call for new themes."""
        return create(self._desk, self._month, self._taken)

    def _nearly_split(self, theme: str) -> Assessment:
        """Report a split that lacks only enough tickets on one side."""
        floor = self._desk.spec.review.floors.split_side
        # In a larger theme, a side under the floor is too small a share to be a group at all.
        if floor <= _LEAST_GROUP or len(self._month.by_theme[theme]) * MIN_SIDE_SHARE >= floor:
            return Assessment()
        partition = self._find(theme, _LEAST_GROUP)
        if not partition or Signal.WORDS not in partition.signals:
            return Assessment()
        if (have := min(map(len, partition.sides))) >= floor:
            return Assessment()
        what = "tickets needed on each side of a split"
        return Assessment([below_minimum(theme, have, floor, what)])

    @cached_property
    def _pairs(self) -> dict[str, Pair]:
        pairs = find_pairs(self._desk.spec, self._month)
        return {theme: pair for pair in pairs for theme in (pair.leaving, pair.staying)}


def _undecided(theme: str, reason: str) -> Assessment:
    return Assessment([Verdict(theme=theme, verdict=VerdictKind.NOT_ENOUGH, reason=reason)])
