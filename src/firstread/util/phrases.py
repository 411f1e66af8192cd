"""Match phrases: whole words, in any case.

A trailing `*` stands for any ending, and `...` for a few other words of the same sentence.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from firstread.util.text import split_sentences, split_words

GAP = "..."
GAP_WORDS = 4
# Stands between sentences in a list of words.
STOP = ""

# Each word of a phrase, and whether any ending may follow it.
_Pattern = list[tuple[str, bool]]


class Match(NamedTuple):
    """A phrase that was found, and the slice of the word list that it covers."""

    phrase: str
    start: int
    end: int


def words_with_stops(text: str) -> list[str]:
    """Return the words that a `PhraseSet` searches, with `STOP` after each sentence."""
    sentences = split_sentences(text, wrapped=True)
    return [word for sentence in sentences for word in (*split_words(sentence), STOP)]


def parse_phrase(phrase: str) -> _Pattern:
    """Parse a phrase into its words and gaps. The result is empty if it has no words."""
    pattern: _Pattern = []
    for chunk in phrase.replace("…", GAP).replace(GAP, f" {GAP} ").split():
        if chunk == GAP and pattern and pattern[-1][0] != GAP:
            pattern.append((GAP, False))
        words = split_words(chunk)
        pattern += [(word, False) for word in words[:-1]]
        pattern += [(word, chunk.endswith("*")) for word in words[-1:]]
    return pattern[:-1] if pattern and pattern[-1][0] == GAP else pattern


@dataclass(slots=True)
class _Node:
    """A node of the trie of phrases."""

    exact: dict[str, "_Node"] = field(default_factory=dict)
    stems: dict[str, "_Node"] = field(default_factory=dict)
    stem_lengths: set[int] = field(default_factory=set)
    phrases: list[str] = field(default_factory=list)

    def after(self, word: str) -> list["_Node"]:
        nodes = [self.exact[word]] if word in self.exact else []
        for length in self.stem_lengths:
            if length <= len(word) and word[:length] in self.stems:
                nodes.append(self.stems[word[:length]])
        return nodes


class PhraseSet:
    """Finds many phrases in one pass over a text's words."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._root = _Node()
        for phrase in dict.fromkeys(phrases):
            node = self._root
            for word, is_stem in parse_phrase(phrase):
                if is_stem:
                    node.stem_lengths.add(len(word))
                node = (node.stems if is_stem else node.exact).setdefault(word, _Node())
            node.phrases.append(phrase)
        # Most words start none, and are passed over with one lookup.
        self._started_by = lru_cache(maxsize=2**14)(self._root.after)

    def find(self, words: Sequence[str]) -> Iterator[Match]:
        """Yield every match, overlapping ones included, in the order in which they end."""
        # Each match under way: its start, its node, and, in a gap, how many words it may yet try.
        active: list[tuple[int, _Node, int]] = []
        for position, word in enumerate(words):
            if not (active or self._started_by(word)):
                continue
            if word == STOP:
                active = [(start, node, tries) for start, node, tries in active if not tries]
                continue
            waiting, active = [*active, (position, self._root, 0)], []
            for start, node, tries in waiting:
                if tries > 1:
                    active.append((start, node, tries - 1))
                for child in self._started_by(word) if node is self._root else node.after(word):
                    active.append((start, child, 0))
                    if GAP in child.exact:
                        active.append((start, child.exact[GAP], GAP_WORDS + 1))
                    for phrase in child.phrases:
                        yield Match(phrase, start, position + 1)

    def occurs_in(self, words: Sequence[str]) -> bool:
        return next(self.find(words), None) is not None
