"""The signals by which tickets are compared, each as a set of terms, and their similarity."""

import enum
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from math import log
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from firstread.errors import format_value
from firstread.readers.local.word_model import Floats
from firstread.review.grades import placeholder_kind
from firstread.review.tickets import PastTicket
from firstread.util.text import is_letters, normalize_name, split_words

Terms = frozenset[str]
_Item = TypeVar("_Item")

# Words that any ticket to any desk may have: grammar, greetings and "please call me".
STOP_WORDS = frozenset(Path(__file__).with_name("everyday.txt").read_text("utf-8").split())
MOST_CHARACTERS = 1_500
_ENDINGS = ("ing", "ed", "es", "s", "e")
_STEM_LETTERS = 6
# As if there were this many more texts, so that among a handful no word is very rare.
_PRIOR_TEXTS = 20

_MOST_WORDS_IN_A_LABEL = 3
_SAMPLE = 30
_FEWEST = 3
_STOCK_SHARE = 0.1
_STOP_WORD_WEIGHT = 0.5


class Signal(enum.StrEnum):
    ANSWERS = "answers"
    WORDS = "words"
    SEVERITY = "revealed severity"
    RUNNER_UP = "runner-up"
    PHRASES = "shared phrases"


Extractor = Callable[[PastTicket], Terms]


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


def label(value: object) -> Terms:
    return frozenset() if value is None else frozenset([format_value(value)])


def words(ticket: PastTicket) -> Terms:
    """Return the text's terms with its stop words: "how do I" may be all that marks a theme."""
    written = filter(is_letters, split_words(ticket.text[:MOST_CHARACTERS]))
    return frozenset(term_of(word) or word for word in written)


def runner_up(ticket: PastTicket) -> Terms:
    return label(ticket.case.reading.runner_up)


def answer(ticket: PastTicket) -> Terms:
    """Return the answer's terms. A short label or a link is one, so KB-101 is unlike KB-102."""
    text = (ticket.outcome.answer or "")[:MOST_CHARACTERS] if ticket.outcome else ""
    if placeholder_kind(text):
        return frozenset()
    chunks = text.split()
    if len(chunks) <= _MOST_WORDS_IN_A_LABEL:
        return label(normalize_name(text))
    ids = [normalize_name(chunk) for chunk in chunks if _is_an_id(chunk)]
    prose = " ".join(chunk for chunk in chunks if not _is_an_id(chunk))
    return frozenset(
        [*ids, *filter(None, map(term_of, split_words(prose)))] or [normalize_name(text)]
    )


def distinctive_answer(themes: Collection[Sequence[PastTicket]]) -> Extractor:
    """Return `answer`, less the greetings and stock phrases that most themes' answers share."""
    samples = [list(filter(None, map(answer, sample_of(each, _SAMPLE)))) for each in themes]
    samples = [sample for sample in samples if len(sample) >= _FEWEST]
    usual = Counter(
        term
        for sample in samples
        for term, count in count_terms(sample).items()
        if count >= max(2, _STOCK_SHARE * len(sample))
    )
    stock = {term for term, count in usual.items() if count >= max(_FEWEST, len(samples) * 2 / 3)}
    return lambda ticket: (terms := answer(ticket)) - stock or terms


def similarity(rows: Sequence[Terms]) -> Floats:
    """Return IDF-weighted cosines, ignoring terms that only one row has, such as names."""
    counts = count_terms(rows)
    weights = {
        term: idf(counts, len(rows), term) * (_STOP_WORD_WEIGHT if term in STOP_WORDS else 1)
        for term, count in counts.items()
        if count > 1
    }
    return cosine_matrix([frozenset(filter(weights.__contains__, row)) for row in rows], weights)


def _is_an_id(chunk: str) -> bool:
    return "://" in chunk or (not chunk.isalpha() and any(map(str.isdigit, chunk)))
