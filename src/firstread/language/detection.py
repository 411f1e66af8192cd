"""The language of a message, judged by the words that open it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from firstread.language.codes import ENGLISH

# People write their own words first, and paste logs and errors below.
_OPENING_CHARACTERS = 1_000
_WORDS_READ = 24
_CHARACTERS_READ = 200
_WORDS_OF_A_SENTENCE = 3
_FEWEST_LETTERS = 8

# A word of letters alone, which leaves out code, paths, addresses, serial numbers and XXXX masks.
# Some alphabets put no spaces between words, so any run with one of their letters counts.
_WORD = re.compile(
    r"""(?<![^\s,!?])[("'*\[]*+
    (?:([A-Za-z][a-z'-]*+|(?!XX)[A-Z][A-Z']++)[.:;)"'*\]]*+(?![^\s,!?])
      |((?=[!-~]{0,24}?[^\W\x00-\x7f])[^\s,!?]++))""",
    re.VERBOSE,
)
_ONLY_ENGLISH = """
    the and you your with this that have not from were been what when where which how why can't
    cannot could would should does doesn't don't didn't isn't won't it it's its i'm i've our they
    their there please thanks thank any about after but if get got need
"""
_ALSO_ENGLISH = "a an are as at be by can for has i in is my of on or to was we"
_OWN_WORDS, _SHARED_WORDS = frozenset(_ONLY_ENGLISH.split()), frozenset(_ALSO_ENGLISH.split())
_SURELY_ENGLISH = {ENGLISH: 1.0}

# Another language is named only when English is all but ruled out.
_RULED_OUT = 0.02
_UNLIKELY, _LIKELY = 0.25, 0.5
_LEAST_PROBABILITY = 0.3
_LEAST_SHARE_OF_TEXTS = 0.02
_TEXTS_SAMPLED = 600


def language_of(text: str) -> str | None:
    """Return the ISO 639-1 code of the text's language, or None if it is too short to tell."""
    return _judge(text[:_OPENING_CHARACTERS])[0]


def probability_of(languages: Collection[str], text: str) -> float:
    """Return the probability that the text is in one of `languages`.

    It is 1 for a text with too few letters to judge, since nothing speaks against any language.
    """
    found = _judge(text[:_OPENING_CHARACTERS])[1]
    return min(1.0, sum(found.get(code, 0.0) for code in set(languages))) if found else 1.0


def is_in_none_of(languages: Collection[str], text: str) -> bool:
    """Return whether all of `languages` are unlikely, even if the text's own is not clear."""
    return language_of(text) not in languages and probability_of(languages, text) < _UNLIKELY


def languages_of(texts: Sequence[str]) -> tuple[str, ...]:
    """Return the codes of the languages that a fair share of `texts` is in."""
    sample = texts[:: len(texts) // _TEXTS_SAMPLED + 1]
    counts = Counter(language for text in sample if (language := language_of(text)))
    least = counts.total() * _LEAST_SHARE_OF_TEXTS
    return tuple(sorted(language for language, count in counts.items() if count >= least))


# The reader and the rules ask about the same batch of tickets in turn.
@lru_cache(maxsize=1024)
def _judge(opening: str) -> tuple[str | None, Mapping[str, float]]:
    words, first_lines = _words_of(opening)
    found = _weigh(words)
    if _choose(found) in (ENGLISH, None) and first_lines < len(words):
        # A short message may stand above a longer English log. Names and greetings do not count.
        first = words[:first_lines]
        is_sentence = sum(not word.istitle() for word in first) >= 2 or _is_unspaced(first)
        if is_sentence and _choose(own := _weigh(first)) not in (ENGLISH, None):
            found = own
    return _choose(found), found


def _words_of(opening: str) -> tuple[list[str], int]:
    """Return the first words, and how many of them are on the lines that make a first sentence."""
    words: list[str] = []
    first_lines = 0
    for line in opening.splitlines():
        words += [plain or other for plain, other in _WORD.findall(line[:_CHARACTERS_READ])]
        if not first_lines and (len(words) >= _WORDS_OF_A_SENTENCE or _is_unspaced(words)):
            first_lines = len(words)
        if len(words) >= _WORDS_READ:
            break
    return words[:_WORDS_READ], first_lines or len(words)


def _is_unspaced(words: list[str]) -> bool:
    """Whether the last word is rather a sentence, as in Chinese, Japanese or Thai."""
    return bool(words) and len(words[-1].encode(errors="replace")) >= len(words[-1]) + 10


def _weigh(words: list[str]) -> Mapping[str, float]:
    """The names of products, firms and people stay the same in any language, so they go."""
    runs = (list(run) for _, run in groupby(words, _is_capitalised))
    others = [word for run in runs if len(run) == 1 or not _is_capitalised(run[0]) for word in run]
    return _weigh_all(others) or _weigh_all(words)


def _is_capitalised(word: str) -> bool:
    return word.isascii() and word.istitle()


def _weigh_all(words: list[str]) -> Mapping[str, float]:
    text = " ".join(words).lower()
    if _is_plain_english(text):
        return _SURELY_ENGLISH
    if len(text) < (_FEWEST_LETTERS if text.isascii() else 2):
        return {}
    # Plain English, which is most tickets, needs neither the model nor numpy.
    from firstread.language.model import probabilities

    return probabilities(f" {text[:_CHARACTERS_READ]} ")


def _is_plain_english(text: str) -> bool:
    """Whether enough of the words are the small words of English, some of them of no other."""
    words = text.split()
    own = len(_OWN_WORDS.intersection(words))
    small = own + len(_SHARED_WORDS.intersection(words))
    return text.isascii() and 2 * min(own, 2) * small >= len(words) > 0


def _choose(found: Mapping[str, float]) -> str | None:
    if not found:
        return None
    if found[ENGLISH] >= _LIKELY:
        return ENGLISH
    best = max(found, key=found.__getitem__)
    return best if found[ENGLISH] < _RULED_OUT and found[best] >= _LEAST_PROBABILITY else None
