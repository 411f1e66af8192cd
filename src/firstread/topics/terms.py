"""A text as the set of its stems, and the similarity of such sets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import log
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from firstread.readers.local.word_model import Floats
from firstread.util.text import is_letters, split_words

Terms = frozenset[str]
_Item = TypeVar("_Item")

# Words that any ticket to any desk may have: grammar, greetings and "please call me".
STOP_WORDS = frozenset(Path(__file__).with_name("everyday.txt").read_text("utf-8").split())
MOST_CHARACTERS = 1_500
_ENDINGS = ("ing", "ed", "es", "s", "e")
_STEM_LETTERS = 6
# As if there were this many more texts, so that among a handful no word is very rare.
_PRIOR_TEXTS = 20


@lru_cache(maxsize=2**16)
def term_of(word: str) -> str:
    """Return the word's stem, or "" for a stop word or a number."""
    if word in STOP_WORDS or not is_letters(word) or (len(word) == 1 and word.isascii()):
        return ""
    ending = next((e for e in _ENDINGS if word.endswith(e) and len(word) > len(e) + 2), "")
    return word.removesuffix(ending)[:_STEM_LETTERS]


def terms_of(text: str) -> Terms:
    return frozenset(filter(None, map(term_of, split_words(text[:MOST_CHARACTERS]))))


def count_terms(texts: Iterable[Terms]) -> Counter[str]:
    return Counter(term for terms in texts for term in terms)


def idf(counts: Mapping[str, int], texts: int, term: str) -> float:
    return log((texts + _PRIOR_TEXTS) / (counts.get(term, 0) + 1))


def cosine_matrix(texts: Sequence[Terms], weights: Mapping[str, float] | None = None) -> Floats:
    """Return the cosine of each pair. A text with no terms scores 0, even with itself."""
    # Sorted, so that sums, and with them ties, come out the same in every process.
    listed = [sorted(terms) for terms in texts]
    columns: dict[str, int] = {}
    places = [columns.setdefault(term, len(columns)) for terms in listed for term in terms]
    rows = np.repeat(np.arange(len(texts)), [len(terms) for terms in listed])
    values = np.array([weights[term] if weights else 1 for term in columns], np.float32)[places]
    values /= np.sqrt(np.bincount(rows, values**2, len(texts)))[rows]
    matrix = csr_array((values, (rows, places)), (len(texts), len(columns) + 1))
    cosines: Floats = (matrix @ matrix.T).toarray()
    return cosines


def sample_of(items: Sequence[_Item], most: int) -> Sequence[_Item]:
    """Return at most `most` items, in order, chosen at random with a fixed seed."""
    if len(items) <= most:
        return items
    return [items[n] for n in np.sort(np.random.default_rng(0).choice(len(items), most, False))]
