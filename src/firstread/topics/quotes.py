"""The customers' words that may be written into a desk: shared ones that identify nobody."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from firstread.topics.terms import MOST_CHARACTERS, STOP_WORDS, term_of
from firstread.util.phrases import PhraseSet, words_with_stops
from firstread.util.text import POINTS, SIGNS, split_words

_MOST_PHRASES = 20
_FEW_PHRASES = 6
_LONGEST_PHRASE = 3
_LONGEST_WORD = 24
_LEAST_SHARE = 0.04
_LEAST_PRECISION = 0.7
_NAME = r"[^\W\d]{1,30}"
# What names a person or a place even in lower case, and whatever has a digit or was masked.
_PERSONAL = re.compile(
    rf"""(?ix)
      (?<!\S) \S*? (?: @ | \d | :// | www\. | \w\.(?:com|org|net|co|io)\b ) \S*
    | \b x{{2,}} \b
    | \[ [^\]\n]{{0,40}} \]
    | \b {_NAME}\ (?:street|st|road|rd|lane|avenue|ave|crescent|terrace|ltd)\b (?:,\ {_NAME})?
    | \b (?:name\ is|mrs?|ms|dr|regards|sincerely)\b [.,]? \s* {_NAME} (?:\ {_NAME})?
    | \b (?:thanks|cheers)\b ,? \s* {_NAME} (?:\ {_NAME})? \W*\Z
    | \A (?:dear|hi|hello)\ {_NAME} (?:\ {_NAME})? (?=[,\n])
    """
)
_TOKEN = re.compile(rf"[^\W\d_](?:['’]?[^\W\d_]|[{SIGNS}{POINTS}])*+")
_ACRONYM = re.compile(r"(?<=[a-z] )[A-Z]{2,5}(?=s?\b)")
_BREAK = re.compile(r"[.!?;:,\n()]")


class SafeText:
    """A group's texts, without names, addresses and numbers.

    A word is taken for a name unless someone wrote it in lower case, or as an acronym.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        cleaned = [_PERSONAL.sub(".", text[:MOST_CHARACTERS]) for text in texts]
        plain = {
            word
            for text in cleaned
            for token in (*filter(_has_no_capital, _TOKEN.findall(text)), *_ACRONYM.findall(text))
            for word in split_words(token)
        }
        self._plain = {word for word in plain if len(word) <= _LONGEST_WORD}
        self._runs = [list(self._runs_of(text)) for text in cleaned]

    def phrases(
        self, others: Sequence[str], weight: float = 1, *, stop_words: bool = False
    ) -> list[str]:
        """Return the phrases that cover most of these texts and fewest of `others`.

        Each of `others` counts as `weight` texts. With `stop_words`, a pair such as "how do" is
        allowed too.
        """
        shared = self.shared(stop_words=stop_words)
        elsewhere = occurrences(list(shared), others)
        precision = {p: len(t) / (len(t) + weight * elsewhere[p] + 1) for p, t in shared.items()}
        chosen: list[str] = []
        covered: set[int] = set()

        def gain(phrase: str) -> float:
            texts = shared[phrase]
            return (
                (len(texts - covered) + len(texts) / 5)
                * precision[phrase] ** 2
                * _shape_weight(phrase)
            )

        while precision and len(chosen) < _MOST_PHRASES:
            best = max(precision, key=gain)
            if len(chosen) >= _FEW_PHRASES and shared[best] <= covered:
                break
            chosen.append(best)
            covered |= shared[best]
            # Phrases that overlap could be joined up into the sentence that they came from.
            precision = {
                phrase: share
                for phrase, share in precision.items()
                if share >= _LEAST_PRECISION and set(best.split()).isdisjoint(phrase.split())
            }
        return chosen

    def shared(self, *, stop_words: bool = False) -> dict[str, set[int]]:
        """Return each phrase that several of the texts have, with their numbers."""
        holders: dict[str, set[int]] = defaultdict(set)
        for number, runs in enumerate(self._runs):
            for phrase in (phrase for run in runs for phrase in _phrases_in(run, stop_words)):
                holders[phrase].add(number)
        least = min(len(self._runs), max(2, _LEAST_SHARE * len(self._runs)))
        return {phrase: texts for phrase, texts in holders.items() if len(texts) >= least}

    def fragments(self) -> list[str]:
        """Return each text as sorted pieces of its shared words, to use as a training example.

        The pieces are no longer than a phrase. Single words would hide no more, and teach much
        less.
        """
        texts = [[word for run in runs for word in run] for runs in self._runs]
        counts = Counter(term for words in texts for term in set(map(term_of, words)))
        kept = ([w for w in words if w in STOP_WORDS or counts[term_of(w)] > 1] for words in texts)
        return [", ".join(sorted(_pieces(words))) for words in kept]

    def _runs_of(self, text: str) -> Iterator[list[str]]:
        for clause in _BREAK.split(text):
            run: list[str] = []
            for word in (*split_words(clause), ""):
                if word in self._plain or word in STOP_WORDS:
                    run.append(word)
                elif run:
                    yield run
                    run = []


def occurrences(phrases: Sequence[str], texts: Sequence[str]) -> Counter[str]:
    """Count the texts that contain each phrase."""
    return Counter(phrase for found in matches(phrases, texts) for phrase in found)


def matches(phrases: Sequence[str], texts: Sequence[str]) -> list[set[str]]:
    """Return, for each text, the phrases that it contains."""
    if not phrases:
        return [set() for _ in texts]
    finder = PhraseSet(phrases)
    words = (words_with_stops(text[:MOST_CHARACTERS]) for text in texts)
    return [{match.phrase for match in finder.find(each)} for each in words]


def _phrases_in(run: list[str], stop_words: bool) -> Iterator[str]:
    is_content = [bool(term_of(word)) for word in run]
    for start in range(len(run)):
        for end in range(start, min(start + _LONGEST_PHRASE, len(run))):
            ends = is_content[start] + is_content[end]
            # One character of an unspaced script is too little to go on.
            long_enough = end > start or len(run[start]) > 2
            if (ends == 2 and long_enough) or (end == start + 1 and (ends or stop_words)):
                yield " ".join(run[start : end + 1])


def _pieces(words: list[str]) -> Iterator[str]:
    for start in range(0, len(words), _LONGEST_PHRASE):
        yield " ".join(words[start : start + _LONGEST_PHRASE])


def _shape_weight(phrase: str) -> float:
    """Favour two content words, which say more than one and recur more often than three."""
    words = phrase.split()
    if not STOP_WORDS.isdisjoint((words[0], words[-1])):
        return 0.5
    return {1: 1, 2: 1.25}.get(len(words), 0.9)


def _has_no_capital(token: str) -> bool:
    return token == token.lower()
