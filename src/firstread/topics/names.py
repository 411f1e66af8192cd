"""A readable name for a group of tickets, in words that they share and that identify nobody."""

from collections.abc import Callable, Sequence

import numpy as np

from firstread.readers.local.word_model import Floats
from firstread.topics.quotes import SafeText, occurrences
from firstread.topics.terms import sample_of, term_of, terms_of

# Gives each text a unit vector, in a space where distance reflects topic.
Embed = Callable[[Sequence[str]], Floats]

_MOST_TEXTS, _MOST_OTHERS, _MOST_EMBEDDED = 200, 600, 30
_CANDIDATES = 20
_FOR_TWO_WORDS = 1.15
# One word says little, so a second that is nearly as good joins it.
_NEARLY_AS_GOOD = 0.7


def name_of(texts: Sequence[str], others: Sequence[str], embed: Embed | None = None) -> str | None:
    """Return a few words that tell `texts` from `others`, or None if they share none.

    With `embed`, they are also the words whose meaning is closest to that of the texts.
    """
    texts, others = sample_of(texts, _MOST_TEXTS), sample_of(others, _MOST_OTHERS)
    shares = {
        phrase: len(holders) / len(texts)
        for phrase, holders in SafeText(texts).shared().items()
        if term_of(phrase.split()[0]) and term_of(phrase.split()[-1])
    }
    elsewhere = occurrences(list(shares), others)
    # A word that few texts have can still be the best name, so its share counts only weakly.
    merits = {
        phrase: share**1.3 / (share + elsewhere[phrase] / max(len(others), 1))
        for phrase, share in shares.items()
    }
    if not (phrases := sorted(merits, key=lambda phrase: -_weighed(phrase, merits))[:_CANDIDATES]):
        return None
    if embed:
        closeness = embed(phrases) @ embed(sample_of(texts, _MOST_EMBEDDED)).mean(axis=0)
        merits = {
            p: np.sqrt(merits[p]) * max(c, 0) for p, c in zip(phrases, closeness, strict=True)
        }
    best, *rest = sorted(phrases, key=lambda phrase: -_weighed(phrase, merits))
    if " " not in best:
        second = next((each for each in rest if terms_of(each).isdisjoint(terms_of(best))), None)
        if second and _weighed(second, merits) >= _NEARLY_AS_GOOD * merits[best]:
            best = f"{best}, {second}"
    return best.capitalize()


def _weighed(phrase: str, merits: dict[str, float]) -> float:
    return merits[phrase] * (_FOR_TWO_WORDS if " " in phrase else 1)
