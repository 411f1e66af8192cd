"""The phrases that tell each label's examples from the rest, for the keywords reader."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from firstread.data import corpus_texts
from firstread.util.text import is_letters, split_words

_PHRASES_PER_LABEL = 40
_LEAST_PRECISION = 0.35
# Beside a large label any word is precise, "the" included. So a phrase must also be rare under
# the other labels, and this many times as common under its own.
_MOST_SHARE_ELSEWHERE = 0.1
_LEAST_LIFT = 2
_EVERYDAY_SHARE = 0.015
_MOST_WORDS = 300


def mine_phrases(examples: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return, for each label, the words and word pairs that best predict it."""
    texts_with: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    everywhere: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for number, (text, label) in enumerate(examples):
        sizes[label] += 1
        words = [word if is_letters(word) else "" for word in split_words(text)[:_MOST_WORDS]]
        pairs = [f"{first} {second}" for first, second in pairwise(words) if first and second]
        for phrase in dict.fromkeys(filter(None, words + pairs)):
            texts_with[label][phrase].add(number)
            everywhere[phrase] += 1
    phrases, everyday = {}, _everyday_words("offtopic") & _everyday_words("requests")
    for label, found in texts_with.items():
        own, others = sizes[label], max(sizes.total() - sizes[label], 1)
        telling = {
            phrase: texts
            for phrase, texts in found.items()
            # What only one customer wrote may be their name, and erasure does not reach a phrase.
            if len(texts) >= min(2, own)
            and not everyday.issuperset(phrase.split())
            and (everywhere[phrase] - len(texts)) / others
            <= min(_MOST_SHARE_ELSEWHERE, len(texts) / own / _LEAST_LIFT)
        }
        phrases[label] = _covering_phrases(telling, everywhere)
    return phrases


def _everyday_words(corpus: str) -> set[str]:
    """Return a corpus's commonest words. In a few rows, chance can tie such a word to a label."""
    texts = corpus_texts(corpus)
    counts = Counter(word for text in texts for word in set(split_words(text)))
    return {word for word, seen in counts.items() if seen >= len(texts) * _EVERYDAY_SHARE}


def _covering_phrases(texts_with: dict[str, set[int]], everywhere: Counter[str]) -> list[str]:
    """Greedily choose precise phrases that together cover the most texts."""
    precision = {
        phrase: share
        for phrase, texts in texts_with.items()
        if (share := len(texts) / (everywhere[phrase] + 1)) > _LEAST_PRECISION
    }
    chosen: list[str] = []
    covered: set[int] = set()

    def gain(phrase: str) -> float:
        texts = texts_with[phrase]
        return (len(texts - covered) + len(texts) / 10) * precision[phrase] ** 2

    while precision and len(chosen) < _PHRASES_PER_LABEL:
        chosen.append(best := max(precision, key=gain))
        covered |= texts_with[best]
        del precision[best]
    return chosen
