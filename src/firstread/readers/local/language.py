"""Language identification, for a ticket and for a desk's examples."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING

from firstread.readers.local.word_model import Lookup

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# A text whose words the examples mostly have is in their language, and needs no identifier.
_FAMILIAR_COVERAGE = 0.7
_PLAIN_COVERAGE = 0.8
# Misspelt and terse text looks like many languages, so ours must be all but ruled out.
_RULED_OUT = 0.01
_MIN_PROBABILITY = 0.2
_NO_LANGUAGE = "zxx"
_MIN_SHARE_OF_EXAMPLES = 0.02
_EXAMPLES_SAMPLED = 600
_MAX_CHARACTERS = 2_000


def foreign_language(text: str, lookup: Lookup, known: Collection[str]) -> str | None:
    """Return the code of the text's language if it is clearly not a `known` one, else None."""
    if not known or lookup.coverage >= _FAMILIAR_COVERAGE:
        return None
    ranked = _rank(text)
    language, probability = ranked[0]
    ours = sum(probability for language, probability in ranked if language in known)
    plain = ours < _RULED_OUT and probability >= _MIN_PROBABILITY and language != _NO_LANGUAGE
    return language if plain else None


def is_clearly_in(languages: Collection[str], text: str, lookup: Lookup) -> bool:
    """Return whether the text is clearly in one of `languages`. In doubt, it is not."""
    # Familiar words do not settle it, since a spam model learns foreign words from foreign spam.
    ours = sum(probability for language, probability in _rank(text) if language in languages)
    if lookup.coverage >= _PLAIN_COVERAGE:
        return ours >= _MIN_PROBABILITY
    return lookup.coverage >= _FAMILIAR_COVERAGE / 2 and ours >= 0.5


def languages_of(texts: Sequence[str]) -> tuple[str, ...]:
    """Return the codes of the languages that a fair share of `texts` is in."""
    sample = texts[:: len(texts) // _EXAMPLES_SAMPLED + 1]
    likeliest = (_rank(text)[0] for text in sample)
    counts = Counter(language for language, probability in likeliest if probability >= 0.5)
    # Training needs the memory, and most runs never meet another language.
    _identifier.cache_clear()
    least = counts.total() * _MIN_SHARE_OF_EXAMPLES
    return tuple(sorted(language for language, count in counts.items() if count >= least))


def _rank(text: str) -> list[tuple[str, float]]:
    ranked: list[tuple[str, float]] = _identifier().rank(text[:_MAX_CHARACTERS].lower())
    return ranked


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
