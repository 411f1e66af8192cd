"""Applying people's recent corrections to tickets in nearly the same words, with no training.

A correction reaches only a like ticket on which the reader repeats the mistake or is unsure, and
only if most of the like tickets that people checked agree with it. So a wrong one does little harm,
and correcting the next ticket back undoes it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from firstread.desk.schema import DeskSpec
from firstread.message import Failure, Flag, Message
from firstread.readers.base import Reader
from firstread.reading import Facts, Reading, Value
from firstread.util.text import split_words

Grams = NDArray[np.uint32]

# The least cosine between two tickets' grams, and how much more it takes to overrule a sure reader.
_ALIKE, _MORE_IF_SURE = 0.5, 0.3
# The nearest tickets vote on a correction, unless they are this much less alike than its own.
_VOTERS, _VOTERS_REACH = 9, 0.2
_GRAM_LETTERS = 4
_MAX_CHARACTERS = 2_000
# Below the first confidence a theme is a guess, and above the second it needs no help.
_UNSURE, _SURE = 0.5, 0.8


@dataclass(frozen=True)
class Checked:
    """A ticket that a person corrected or confirmed."""

    grams: Grams
    facts: Facts
    """Those that the person vouched for."""
    stated: Collection[str] = ()
    """The names of those that they set themselves."""
    rejected: Collection[tuple[str, Value]] = ()
    """The facts and values that they replaced."""


Neighbour = tuple[float, Checked]


def grams_of(text: str) -> Grams:
    """Return the hashes of the runs of letters in a text's words, leaving out numbers and codes.

    A long word has more of them, and so counts for more than "the" does, in any language.
    """
    words = {f" {word} " for word in split_words(text[:_MAX_CHARACTERS])}
    grams = {
        word[start : start + _GRAM_LETTERS]
        for word in words
        if not any(map(str.isdigit, word))
        for start in range(max(len(word) - _GRAM_LETTERS, 0) + 1)
    }
    return np.unique(np.array([crc32(gram.encode()) for gram in grams], np.uint32))


class Memory:
    """One or more checked tickets, oldest first, with an index of their grams."""

    def __init__(self, tickets: Sequence[Checked]) -> None:
        self._tickets = tickets
        self._sizes = np.array([len(each.grams) for each in tickets])
        grams = np.concatenate([each.grams for each in tickets])
        order = grams.argsort()
        self._grams = grams[order]
        self._owners = np.arange(len(tickets)).repeat(self._sizes)[order]

    def like(self, text: str) -> list[Neighbour]:
        """Return the like tickets with their cosines, nearest first, and then newest."""
        grams = grams_of(text)
        starts = self._grams.searchsorted(grams)
        counts = self._grams.searchsorted(grams, "right") - starts
        # Every place from each start to its end.
        places = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
        shared = np.bincount(self._owners[places], minlength=len(self._sizes))
        cosines = shared / np.sqrt(np.maximum(self._sizes * len(grams), 1))
        rows = np.flatnonzero(cosines >= _ALIKE)
        nearest = rows[cosines[rows].argsort(kind="stable")][::-1][:_VOTERS]
        return [(float(cosines[row]), self._tickets[row]) for row in nearest.tolist()]


class CorrectedReader:
    """Another reader, with corrections applied. A reading that they change is flagged."""

    def __init__(self, spec: DeskSpec, reader: Reader, memory: Memory) -> None:
        self._spec, self._reader, self._memory = spec, reader, memory
        self.name = reader.name

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        return [
            self._corrected(message.text, reading) if isinstance(reading, Reading) else reading
            for message, reading in zip(messages, self._reader.read(messages), strict=True)
        ]

    def _corrected(self, text: str, reading: Reading) -> Reading:
        main = self._spec.main_fact
        # No correction of another ticket may hide a watched value, whether read or suspected.
        if (was := reading.facts[main]) in self._spec.watched or reading.is_too_early:
            return reading
        neighbours = self._memory.like(text)
        found = {
            name: correction
            for name in reading.facts
            if (correction := self._correction_of(name, reading, neighbours))
        }
        if not found:
            return reading
        facts = {**reading.facts, **{name: each.facts[name] for name, (_, each) in found.items()}}
        if main in found:
            confidence = round(max(_SURE, found[main][0]), 4)
            reading = replace(reading, confidence=confidence, unreadable=None)
        if facts[main] != was:
            reading = replace(reading, runner_up=was, relied_on=())
        return replace(
            reading,
            facts=facts,
            suspected=tuple(value for value in reading.suspected if value != facts[main]),
            all_right=None,
            flags=(*reading.flags, Flag.LIKE_A_CORRECTED_TICKET),
        )

    def _correction_of(
        self, name: str, reading: Reading, neighbours: Sequence[Neighbour]
    ) -> Neighbour | None:
        """Return the nearest ticket whose correction of one fact applies to a reading."""
        read, confidence = reading.facts[name], reading.confidence
        for cosine, ticket in neighbours:
            if name not in ticket.stated or cosine < _ALIKE + _MORE_IF_SURE * confidence:
                continue
            value = ticket.facts[name]
            is_in_doubt = confidence < (_SURE if read == value else _UNSURE)
            if (name, read) in ticket.rejected or (name == self._spec.main_fact and is_in_doubt):
                votes = [
                    other.facts[name] == value
                    for near, other in neighbours
                    if name in other.facts and near >= cosine - _VOTERS_REACH
                ]
                if 2 * sum(votes) > len(votes):
                    return cosine, ticket
        return None
