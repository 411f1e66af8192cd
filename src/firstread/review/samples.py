"""Sample tickets of a new theme. The log has only their ids, so they are looked up when shown."""

from collections.abc import Mapping
from typing import NamedTuple

from firstread.review.changes import Change
from firstread.topics.terms import sample_of

_SHOWN = 5
# More are looked up, since some may be erased, or copies of one another.
_LOOKED_UP = 25
_CHARACTERS = 240


class Sample(NamedTuple):
    id: str
    text: str


def sample_ids(change: Change) -> list[str]:
    """Return ids drawn at random. The most typical tickets would hide that a group is mixed."""
    cited = change.evidence.get("tickets", []) if change.new_theme else []
    return list(sample_of(cited, _LOOKED_UP))


def samples_of(change: Change, texts: Mapping[str, str]) -> list[Sample]:
    """Return a few differently worded tickets of the change's theme, from their texts by id."""
    found = {_start_of(texts[id]): id for id in sample_ids(change) if texts.get(id)}
    return [Sample(found[text], text) for text in sample_of(list(found), _SHOWN)]


def _start_of(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _CHARACTERS else line[: _CHARACTERS - 1].rstrip() + "…"
