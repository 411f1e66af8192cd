"""Splitting and normalizing text, done the same way for every reader and rule."""

import re
import unicodedata

# Thai, kana and Han are written without spaces, so each character stands as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_WORD_OR_STOP = re.compile(rf"({_WORD.pattern})|[.!?;:,\n][\W_]*")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff\u2019\u2018\u02bc]")
_FULL_STOP = r"(?<=[.!?])\s+|(?<=[。！？])"
_STOP_OR_LINE_BREAK = re.compile(rf"{_FULL_STOP}|\n")
_STOP_OR_BLANK_LINE = re.compile(rf"{_FULL_STOP}|\n[ \t\r]*\n")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def split_words(text: str) -> list[str]:
    """Return lower-case words without accents or apostrophes, so "Won't" becomes "wont"."""
    return _WORD.findall(_normalize(text))


def split_words_and_stops(text: str) -> list[str]:
    """Return the words as `split_words` does, with an empty string where a clause ends."""
    return _WORD_OR_STOP.findall(_normalize(text))


def split_sentences(text: str, *, wrapped: bool = False) -> list[str]:
    """Return the sentences of a text, stripped and with their punctuation.

    A line break ends a sentence too, unless the text may be `wrapped` in mid-sentence, as mail
    often is. Then only a blank line does.
    """
    end = _STOP_OR_BLANK_LINE if wrapped else _STOP_OR_LINE_BREAK
    return [sentence for part in end.split(text) if (sentence := part.strip())]


def normalize_name(name: str) -> str:
    """Return a name without case or punctuation: "MX-40" and "mx 40" both give "mx40"."""
    return "".join(split_words(name))


def pluralize(count: int, noun: str) -> str:
    """Return "1 ticket" or "1,200 tickets", for a noun whose plural only adds an s."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def storable(text: str) -> str:
    """Return the text without NULs and lone surrogates, which a database would refuse."""
    return _UNSTORABLE.sub("", text)


def _normalize(text: str) -> str:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return text.casefold().replace("'", "")
