"""Splitting and normalizing text, done the same way for every reader and rule."""

import re
import unicodedata

# The vowel and tone signs of the scripts that spell with them, all of which `\w` leaves out. It is
# for use inside [ ]. Latin accents and the marks of emoji are not among them.
SIGNS = "".join(
    sign
    for first, last in ((0x0780, 0x1AAF), (0x1B00, 0x1CFF), (0x3099, 0x309A), (0xA800, 0xABFF))
    for sign in map(chr, range(first, last + 1))
    if unicodedata.category(sign).startswith("M")
)
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces, so each character stands as
# a word, with its signs.
_UNSPACED = "\u0e00-\u0eff\u1000-\u103f\u1050-\u108f\u1780-\u17b3\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"[{_UNSPACED}][{SIGNS}]*+|{_LETTER}++(?:[{SIGNS}]++{_LETTER}*+)*+")
# Those of Urdu, Arabic and the Indic scripts.
_OTHER_STOPS = "\u06d4\u061f\u0964\u0965"
_WORD_OR_STOP = re.compile(rf"({_WORD.pattern})|[.!?;:,\n\u060c\u061b{_OTHER_STOPS}][\W_]*")
# The same, and faster, for a text that has only ASCII.
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_ASCII_WORD_OR_STOP = re.compile(r"([a-z0-9]+)|[.!?;:,\n][^a-z0-9]*")
# Most writers leave out the vowel points of Hebrew, Arabic and Syriac, so they count as accents.
POINTS = (
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u0730-\u074a"
)
_ACCENTS = re.compile(f"[\u0300-\u036f{POINTS}\u00ad\u200b-\u200d\u2060\ufeff\u2019\u2018\u02bc]")
_SIGN = re.compile(f"[{SIGNS}]")
_FULL_STOP = rf"(?<=[.!?])\s+|(?<=[.!?][\])\"'”’»])\s+|(?<=[。！？{_OTHER_STOPS}])"
_STOP_OR_LINE_BREAK = re.compile(rf"{_FULL_STOP}|\n")
_STOP_OR_BLANK_LINE = re.compile(rf"{_FULL_STOP}|\n[ \t\r]*\n")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def split_words(text: str) -> list[str]:
    """Return lower-case words without accents or apostrophes, so "Won't" becomes "wont"."""
    text = _normalize(text)
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def split_words_and_stops(text: str) -> list[str]:
    """Return the words as `split_words` does, with an empty string where a clause ends."""
    text = _normalize(text)
    return (_ASCII_WORD_OR_STOP if text.isascii() else _WORD_OR_STOP).findall(text)


def is_letters(word: str) -> bool:
    """Return whether a word has only letters. Unlike `str.isalpha`, it allows vowel signs."""
    return word.isalpha() or _SIGN.sub("", word).isalpha()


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
