"""Choosing which heading is which column, by its name and by a sample of its cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from firstread.tables.columns import Columns
from firstread.tables.contents import CONTENTS, Contents
from firstread.tables.helpdesks import is_log_entry
from firstread.tables.rows import is_blank
from firstread.util.text import normalize_name, split_words

Sample = Sequence[Sequence[object]]
Choice = dict[str, list[int]]

_CELLS_JUDGED = 20
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_'’]")


class Candidates:
    """The headings that could be each column, the likeliest first.

    The first whose cells fit is taken. If none does, the first that we know by name is.
    """

    def __init__(self, columns: Columns, header: Sequence[object], *, hinted: bool = False) -> None:
        """With `hinted`, cells alone are not enough: an unknown heading needs a telling word."""
        self._columns, self._header = columns, header
        self._named = columns.named(header)
        taken = {at for found in self._named.values() for positions in found for at in positions}
        mapped = set(map(normalize_name, columns.renames.values()))
        unknown = {
            at: "\n".join(split_words(_WORD_BREAK.sub(" ", heading)))
            for at, heading in enumerate(header)
            if at not in taken and isinstance(heading, str) and 0 < len(heading) < 200
            if normalize_name(heading) not in mapped
        }
        self._open: dict[str, tuple[Contents, list[int], list[int]]] = {}
        for column in columns.synonyms:
            contents = CONTENTS.get("label" if columns.is_label(column) else column)
            if contents and not self._is_settled(column):
                allowed = [at for at, words in unknown.items() if not contents.never.search(words)]
                hints = [at for at in allowed if contents.hints.search(unknown[at])]
                if weak := contents.weak_hints:
                    hints += [at for at in allowed if at not in hints and weak.search(unknown[at])]
                others = [] if hinted else [at for at in allowed if at not in hints]
                self._open[column] = contents, hints, others

    def choose(self, sample: Sample, *, is_whole: bool = False) -> Choice:
        """Return each column's positions. `is_whole` says that the sample is all of the table."""
        choice = {column: found[0] for column, found in self._named.items()}
        for column, (_, hints, others) in self._open.items():
            named = self._named.get(column, ())
            if not (hints or others or len(named) > 1 or (named and column == "body")):
                continue
            if column == "body" and named and _are_log_entries(_cells(sample, named[0])):
                del choice[column]
            used = {at for other, places in choice.items() if other != column for at in places}
            fitting = (each for each in self._fitting(column, sample) if each[0] not in used)
            is_open = column not in choice or self._is_doubtful(column, sample, is_whole)
            if is_open and (best := next(fitting, None)):
                choice[column] = best
            if column == "from" and column in choice:
                # A ticket from a stranger may have its address in a column of its own.
                choice[column] = choice[column] + _complement(sample, choice[column], fitting)
        return choice

    def _is_settled(self, column: str) -> bool:
        """Whether the heading is mapped, or is our own name, which only "From" does not prove."""
        if self._columns.is_mapped(column):
            return True
        if column == "from" or column not in self._named:
            return False
        heading = normalize_name(str(self._header[self._named[column][0][0]]))
        return column == "id" or heading in (normalize_name(column), "label")

    def _is_doubtful(self, column: str, sample: Sample, is_whole: bool) -> bool:
        """Whether the cells speak against the heading that has the best name."""
        cells = _cells(sample, self._named[column][0])
        if self._columns.is_label(column):
            # A sorted table starts with one label, so only all of it can show that it has no other.
            return column == "label" and is_whole and len(cells) < min(2, len(sample))
        if not cells:
            return column == "from"
        return 2 * sum(map(self._open[column][0].fits, cells)) < len(cells)

    def _fitting(self, column: str, sample: Sample) -> Iterator[list[int]]:
        contents, hints, others = self._open[column]
        for positions in (*self._named.get(column, ()), *([at] for at in hints)):
            cells = _cells(sample, positions)
            if 2 * sum(map(contents.fits, cells)) > len(cells) and self._suits(column, cells):
                yield positions
        if is_telling := contents.is_telling:
            found = [
                at
                for at in others
                if 2 * sum(map(is_telling, cells := _cells(sample, [at]))) > len(cells)
            ]
            # Between two headings that say nothing, only the operator can choose.
            if len(found) == 1:
                yield found

    def _suits(self, column: str, cells: list[str]) -> bool:
        if not self._columns.is_label(column):
            return column != "body" or not _are_log_entries(cells)
        if column in self._columns.required:
            return len(cells) > 1
        return all(normalize_name(cell) in self._columns.labels for cell in cells)


def _cells(sample: Sample, positions: list[int]) -> list[str]:
    """Return the first few different cells under a heading, as text."""
    cells = (row[at] for row in sample for at in positions if at < len(row))
    texts = (str(c).strip() for c in cells if not (is_blank(c) or isinstance(c, list | dict)))
    return list(islice(dict.fromkeys(texts), _CELLS_JUDGED))


def _complement(sample: Sample, chosen: list[int], others: Iterator[list[int]]) -> list[int]:
    """Return the first of `others` that fills gaps in the chosen column and never differs."""
    lacking = [row for row in sample if not _cells([row], chosen)]
    for other in others if lacking else ():
        if _cells(lacking, other) and all(len(_cells([r], chosen + other)) < 2 for r in sample):
            return other
    return []


def _are_log_entries(cells: list[str]) -> bool:
    return bool(cells) and all(map(is_log_entry, cells))
