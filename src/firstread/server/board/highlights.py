"""Marking the words that a reader relied on."""

import re
from collections.abc import Iterator, Sequence

from firstread.util.text import split_words

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_MARKED_CHARACTERS = 20_000


def highlight(text: str, phrases: Sequence[str]) -> list[tuple[str, bool]]:
    """Return the whole text in pieces, each with whether it is part of one of the phrases."""
    pieces, done = [], 0
    for start, end in sorted(_spans(text[:_MARKED_CHARACTERS], phrases)):
        if end > done:
            start = max(start, done)
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [piece for piece in [*pieces, (text[done:], False)] if piece[0]]


def _spans(text: str, phrases: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield where each phrase occurs, ignoring case, accents and apostrophes as readers do."""
    if not phrases:
        return
    found = [(word, match) for match in _WORD.finditer(text) for word in split_words(match[0])]
    words = [word for word, _ in found]
    for phrase in filter(None, map(split_words, phrases)):
        for place, word in enumerate(words):
            if word == phrase[0] and words[place : place + len(phrase)] == phrase:
                yield found[place][1].start(), found[place + len(phrase) - 1][1].end()
