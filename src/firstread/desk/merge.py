"""Joining two desk files that were changed apart from the same beginning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from ruamel.yaml.error import YAMLError

from firstread.desk.editor import ABSENT, EditError, document_of, name_of
from firstread.desk.names import Document
from firstread.desk.rewrite import rewritten
from firstread.errors import format_value

# A section, and a name in it.
_ENTRY_DEPTH = 2


class Clash(NamedTuple):
    """A part that each side changed in its own way. A side that removed it has ABSENT."""

    path: tuple[str, ...]
    mine: Any
    theirs: Any


class Merge:
    """Both sides' changes together.

    Changes to different keys of one rule or calendar can be sound apart and not together. If the
    result fails `is_sound`, such entries clash as a whole.
    """

    def __init__(
        self, base: str, mine: str, theirs: str, is_sound: Callable[[Document], bool] = bool
    ) -> None:
        self._texts = base, mine, theirs
        documents = [document_of(text) for text in self._texts]
        for deepest in (None, _ENTRY_DEPTH):
            mergers = {side: _Merger(side, deepest) for side in (True, False)}
            self._wanted = {side: each.merged((), *documents) for side, each in mergers.items()}
            self.clashes = mergers[True].clashes
            if all(map(is_sound, self._wanted.values())):
                break

    def text(self, *, prefer_mine: bool) -> str:
        """Return the joined file, with one side's changes where they clash."""
        base, mine, theirs = self._texts
        other, preferred = (theirs, mine) if prefer_mine else (mine, theirs)
        try:
            # Lines are joined first only to keep both sides' comments.
            return rewritten(_joined_lines(base, preferred, other), self._wanted[prefer_mine])
        except (YAMLError, EditError):
            return rewritten(preferred, self._wanted[prefer_mine])


@dataclass
class _Merger:
    prefer_mine: bool
    deepest: int | None
    clashes: list[Clash] = field(default_factory=list)

    def merged(self, path: tuple[str, ...], base: Any, mine: Any, theirs: Any) -> Any:
        if _is_equal(mine, base) or _is_equal(mine, theirs):
            return theirs
        if _is_equal(theirs, base):
            return mine
        if (
            type(mine) is type(theirs)
            and isinstance(mine, dict | list)
            and len(path) != self.deepest
        ):
            start = type(mine)() if base is ABSENT or base is None else base
            sides = _keyed(start, mine, theirs) if type(start) is type(mine) else None
            if sides:
                entries = self._entries(path, *sides, is_ordered=isinstance(mine, list))
                return entries if isinstance(mine, dict) else list(entries.values())
        return self._choose(Clash(path, mine, theirs))

    def _entries(
        self, path: tuple[str, ...], *sides: dict[Any, Any], is_ordered: bool
    ) -> dict[Any, Any]:
        shared = set.intersection(*map(set, sides))
        base, mine, theirs = ([key for key in side if key in shared] for side in sides)
        order = theirs if mine in (base, theirs) or not is_ordered else mine
        if is_ordered and base != mine != theirs != base:
            order = self._choose(Clash((*path, "order"), mine, theirs))
        first, second = (sides[1], sides[2]) if order is mine else (sides[2], sides[1])
        entries = {
            key: self.merged((*path, format_value(key)), *(side.get(key, ABSENT) for side in sides))
            for key in _interleaved(list(first), list(second))
        }
        return {key: value for key, value in entries.items() if value is not ABSENT}

    def _choose(self, clash: Clash) -> Any:
        self.clashes.append(clash)
        return clash.mine if self.prefer_mine else clash.theirs


def _is_equal(one: Any, other: Any) -> bool:
    return type(one) is type(other) and bool(one == other)


def _keyed(*sides: Any) -> list[dict[Any, Any]] | None:
    """Return each side's entries by something that says which is which, if anything does."""
    if isinstance(sides[0], dict):
        return list(sides)
    keyed = [{_identity(item): item for item in side} for side in sides]
    if all(None not in k and len(k) == len(side) for k, side in zip(keyed, sides, strict=True)):
        return keyed
    if len(set(map(len, sides))) == 1:
        return [dict(enumerate(side, 1)) for side in sides]
    return None


def _identity(item: Any) -> str | None:
    """A table's row has no name, and is known by its conditions."""
    is_row = isinstance(item, dict) and "when" in item
    return name_of(item) or (str(item["when"]) if is_row else None)


def _interleaved(first: list[Any], second: list[Any]) -> list[Any]:
    """Return the first's keys, with each of the second's own just above the one that it was."""
    keys, following = list(first), ABSENT
    for key in reversed(second):
        if key not in keys:
            keys.insert(len(keys) if following is ABSENT else keys.index(following), key)
        following = key
    return keys


def _joined_lines(base: str, preferred: str, other: str) -> str:
    """Return the preferred text, with the other's changed lines that are clear of its own."""
    lines = base.splitlines()
    changes = _changed_lines(lines, preferred)
    changes += [
        (start, end, new)
        for start, end, new in _changed_lines(lines, other)
        if all(end < first or last < start for first, last, _ in changes)
    ]
    for start, end, new in sorted(changes, reverse=True):
        lines[start:end] = new
    return "\n".join(lines) + "\n"


def _changed_lines(base: Sequence[str], text: str) -> list[tuple[int, int, list[str]]]:
    lines = text.splitlines()
    return [
        (start, end, lines[first:last])
        for kind, start, end, first, last in SequenceMatcher(None, base, lines).get_opcodes()
        if kind != "equal"
    ]
