"""Following a theme from an earlier version of the desk to what it is called today."""

from functools import cached_property, lru_cache
from itertools import pairwise

from firstread.desk.schema import DeskSpec, ValueSpec
from firstread.reading import Facts, Value
from firstread.server.desks.models import DeskVersion
from firstread.server.desks.versions import rulebook_of


class Lineage:
    """The versions that led to a desk. They are read only for a theme that it no longer lists."""

    def __init__(self, spec: DeskSpec) -> None:
        self._spec = spec
        self._followed: dict[Value, Value] = {}

    def theme(self, value: Value) -> Value:
        """Return what a reader gives today for an earlier theme. A removed one is unchanged."""
        if value not in self._followed:
            is_listed = value in self._spec.main.domain or not isinstance(value, str)
            self._followed[value] = self._spec.read_as(value if is_listed else self._follow(value))
        return self._followed[value]

    def facts(self, facts: Facts) -> dict[str, Value]:
        """Return facts that were stated earlier, without any that the desk has lost."""
        spec, today = self._spec, dict(facts)
        if spec.main_fact in today:
            today[spec.main_fact] = self.theme(today[spec.main_fact])
        return {
            name: value
            for name, value in today.items()
            if name in spec.facts and value in spec.facts[name].domain
        }

    def descends_from(self, earlier: DeskSpec) -> bool:
        """Return whether half of a version's themes live on. If not, it was another desk."""
        if earlier.main_fact != self._spec.main_fact:
            return False
        themes = [value for value in earlier.themes if value != earlier.main.unknown]
        return 2 * sum(self.theme(value) in self._spec.main.domain for value in themes) >= len(
            themes
        )

    def _follow(self, value: Value) -> Value:
        """Go back to the last version that listed a theme, and then forward a version at a time."""
        specs = [self._spec]
        for version in self._newest_first:
            specs.insert(0, spec_of(version))
            if value in specs[0].main.values:
                break
        theme = str(value)
        for before, after in pairwise(specs):
            if not (successor := _successor(theme, before, after)):
                return value
            theme = successor
        return theme

    @cached_property
    def _newest_first(self) -> list[str]:
        return list(DeskVersion.objects.order_by("-first_served").values_list("pk", flat=True))


@lru_cache(maxsize=256)
def spec_of(version: str) -> DeskSpec:
    return rulebook_of(version).spec


def _successor(theme: str, before: DeskSpec, after: DeskSpec) -> str | None:
    """Return the theme that takes another's tickets from one version to the next, if any does."""
    if theme in after.main.values:
        return theme
    if not (was := before.main.values.get(theme)):
        return None
    new = [each for each in after.themes if each not in before.themes]
    candidates = [
        before.current_theme(theme),
        # These two undo a split and a renaming, as a restore does.
        was.split_from,
        *(each for each in new if before.current_theme(each) == theme),
    ]
    twins = [each for each in new if _is_described_alike(was, after.main.values[each])]
    if len(twins) == 1:
        candidates += twins
    elif theme in before.themes and 2 * len(new) <= len(after.themes) == len(before.themes):
        in_its_place = after.themes[before.themes.index(theme)]
        if in_its_place in new and after.main.values[in_its_place] == was:
            candidates.append(in_its_place)
    return next((each for each in candidates if each and each in after.main.values), None)


def _is_described_alike(one: ValueSpec, other: ValueSpec) -> bool:
    pairs = (one.description, other.description), (one.phrases, other.phrases)
    return any(first and first == second for first, second in pairs)
