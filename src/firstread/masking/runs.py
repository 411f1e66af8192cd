"""Runs of digit groups, such as `4111 1111 1111 1111 04/29`, and the possible cards in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from firstread.masking.issuers import LONGEST_CARD, SHORTEST_CARD

# What may stand between two groups: spaces, a mark, a wrap onto a line that may be quoted.
GAP = r"(?: {0,6}+(?:[-ー./_+,*|]{1,2}+ {0,3}+)?+(?:(?:\r?\n|\r){1,2}+[> ]{0,8}+)?+)"

_RUN = re.compile(rf"\d(?:{GAP}\d){{{SHORTEST_CARD - 1},}}+")
_GROUP = re.compile(r"\d+")
_WRAP = "\n"
_RARE_MARKS = frozenset(",+*|")
_USUAL_LAYOUTS = frozenset(
    {(4, 6, 5), (4, 6, 4), (4, 4, 5), (4, 3, 3, 3)}
    | {(4, 4, 4, last) for last in (1, 2, 3, 4, 7)}
    | {(4, 4, 4, 4, last) for last in (1, 2, 3)}
)


class Run:
    """Groups of digits with nothing but gaps between them."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text = text
        found = list(_GROUP.finditer(text, start, end))
        self.groups = [group[0] for group in found]
        self.starts = [group.start() for group in found]
        # marks[i] stands before group i. The two ends of the run have none.
        self.marks = ["", *map(_mark, _GROUP.split(text[start:end])[1:-1]), ""]

    def candidates_from(self, first: int) -> Iterator["Candidate"]:
        """Yield each series of groups from `first` that has as many digits as a card."""
        digits = ""
        for stop in range(first + 1, len(self.groups) + 1):
            digits += self.groups[stop - 1]
            if len(digits) > LONGEST_CARD:
                return
            if len(digits) >= SHORTEST_CARD:
                yield Candidate(self, first, stop, digits)


@dataclass
class Candidate:
    """A possible card: the groups of a run from `first` up to `stop`."""

    run: Run
    first: int
    stop: int
    digits: str

    @property
    def start(self) -> int:
        return self.run.starts[self.first]

    @property
    def end(self) -> int:
        return self.run.starts[self.stop - 1] + len(self.run.groups[self.stop - 1])

    @cached_property
    def layout(self) -> tuple[int, ...]:
        return tuple(map(len, self.run.groups[self.first : self.stop]))

    @cached_property
    def marks(self) -> frozenset[str]:
        return frozenset(self.run.marks[self.first + 1 : self.stop])

    @property
    def has_usual_layout(self) -> bool:
        """Unbroken, or grouped as on the face of a card."""
        if self.marks & _RARE_MARKS:
            return False
        return len(self.layout) == 1 or self.layout in _USUAL_LAYOUTS or self._is_cut_by_wrap

    @property
    def is_evenly_grouped(self) -> bool:
        """Grouped as one number would be, and not as dates, amounts or phone numbers are."""
        if len(self.marks - {_WRAP}) > 1 or self.marks & _RARE_MARKS:
            return False
        leading = self.layout[:-1]
        return len(set(leading)) <= 1 or min(leading) >= 4

    @property
    def is_decimal(self) -> bool:
        """Two unequal groups with a point between them, as a measurement or a timestamp has."""
        return self.marks == {"."} and len(self.layout) == len(set(self.layout)) == 2

    @property
    def _is_cut_by_wrap(self) -> bool:
        """Whether a hard wrap fell inside a group of a usual layout."""
        if _WRAP not in self.marks:
            return False
        cut = self.run.marks.index(_WRAP, self.first + 1) - self.first
        sizes = self.layout
        rejoined = (*sizes[: cut - 1], sizes[cut - 1] + sizes[cut], *sizes[cut + 1 :])
        return rejoined in {(4, 4, 4, 4), (4, 6, 5)}


def find_runs(text: str) -> Iterator[Run]:
    """Yield each run with enough digits for a card."""
    return (Run(text, *found.span()) for found in _RUN.finditer(text))


def _mark(gap: str) -> str:
    return _WRAP if "\n" in gap or "\r" in gap else gap.strip()[:1] or " "
