"""The languages that firstread can tell apart, by ISO 639-1 code."""

from firstread.errors import format_value

ENGLISH = "en"

_COMMON = """
    ar Arabic, cs Czech, da Danish, de German, el Greek, en English, es Spanish, fa Persian,
    fi Finnish, fr French, he Hebrew, hi Hindi, hu Hungarian, id Indonesian, it Italian,
    ja Japanese, ko Korean, nl Dutch, no Norwegian, pl Polish, pt Portuguese, ro Romanian,
    ru Russian, sv Swedish, th Thai, tr Turkish, uk Ukrainian, vi Vietnamese, zh Chinese
"""
_OTHERS = """
    af Afrikaans, am Amharic, az Azerbaijani, be Belarusian, bg Bulgarian, bn Bengali, bs Bosnian,
    ca Catalan, cy Welsh, et Estonian, eu Basque, ga Irish, gl Galician, gu Gujarati, ha Hausa,
    hr Croatian, ht Haitian Creole, hy Armenian, ig Igbo, is Icelandic, ka Georgian, kk Kazakh,
    km Khmer, kn Kannada, ku Kurdish, ky Kyrgyz, lb Luxembourgish, lo Lao, lt Lithuanian,
    lv Latvian, mk Macedonian, ml Malayalam, mn Mongolian, mr Marathi, ms Malay, mt Maltese,
    my Burmese, ne Nepali, or Odia, pa Punjabi, ps Pashto, si Sinhala, sk Slovak, sl Slovenian,
    so Somali, sq Albanian, sr Serbian, sw Swahili, ta Tamil, te Telugu, tg Tajik, tl Tagalog,
    ur Urdu, uz Uzbek, xh Xhosa, yo Yoruba, zu Zulu
"""


def _names(listed: str) -> dict[str, str]:
    return {entry[:2]: entry[3:] for entry in map(str.strip, listed.split(","))}


# Where a short text could be in either, one of these is taken before its rarer neighbour.
COMMON = frozenset(_names(_COMMON))
NAMES = dict(sorted((_names(_COMMON) | _names(_OTHERS)).items()))
CODES = tuple(NAMES)


def describe_bad_code(written: object) -> str:
    """Return a message that `written` is none of the codes, with the one that was likely meant."""
    shown = format_value(written)[:80]
    start = shown.casefold().replace("_", "-").partition("-")[0]
    for code, name in NAMES.items():
        if start in (code, name.casefold()):
            return f"unknown language {shown!r}; write {code!r} for {name}"
    return f"unknown language {shown!r}; expected one of these codes: {', '.join(CODES)}"
