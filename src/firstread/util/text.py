"""Text as words and sentences, the same for every reader and rule."""

import re
import unicodedata

# Thai, kana and Han are written without spaces, so each character stands as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_WORD_OR_STOP = re.compile(rf"({_WORD.pattern})|[.!?;:,\n][\W_]*")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff\u2019\u2018\u02bc]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def split_words(text: str) -> list[str]:
    """Lower-case words, without accents or apostrophes: "Won't" and "wont" are one word."""
    return _WORD.findall(_plain(text))


def split_words_and_stops(text: str) -> list[str]:
    """As `split_words`, with an empty string wherever a clause ends."""
    return _WORD_OR_STOP.findall(_plain(text))


def _plain(text: str) -> str:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return text.casefold().replace("'", "")


def split_sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def fold(name: str) -> str:
    """A name without its case and punctuation: "MX-40", "mx 40" and "Mx40" fold alike."""
    return "".join(split_words(name))


def counted(count: int, noun: str) -> str:
    """For a noun whose plural only adds an s: "1 ticket", "1,200 tickets"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)
