"""The signals by which tickets are compared, each as a set of terms, and their similarity."""

import enum
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.readers.local.word_model import Floats
from firstread.review.grades import placeholder_kind
from firstread.review.tickets import PastTicket
from firstread.topics.terms import (
    MOST_CHARACTERS,
    STOP_WORDS,
    Terms,
    cosine_matrix,
    count_terms,
    idf,
    sample_of,
    term_of,
)
from firstread.util.phrases import parse_phrase
from firstread.util.statistics import Rate
from firstread.util.text import is_letters, normalize_name, split_words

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


def shared_phrases(spec: DeskSpec, *themes: str) -> Rate:
    """Return how many of the shorter of two themes' lists of phrases are in both."""
    one, other = (
        {tuple(word for word, _ in parse_phrase(phrase)) for phrase in spec.main.values[t].phrases}
        for t in themes
    )
    return Rate(len(one & other), min(len(one), len(other)))


def share_phrases(shared: Rate) -> bool:
    return shared.count >= max(2, shared.of / 2)


def _is_an_id(chunk: str) -> bool:
    return "://" in chunk or (not chunk.isalpha() and any(map(str.isdigit, chunk)))
