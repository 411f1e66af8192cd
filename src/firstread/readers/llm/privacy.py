"""Masking contact details before a text goes to an LLM, beyond what intake has masked."""

import re

_PHONE_WORD = r"(?:t|m|ph|tel|telephone|phone|mob|mobile|cell|fax|call|ring|text|whatsapp)"
_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
# Numbers that are something else. They are set aside first, so that a phone number beside one
# neither takes it along nor hides behind it.
_OTHER_NUMBER = re.compile(
    rf"""(
    (?<![\d+])(?<!\d[./,-])(?:
        (?:19|20)\d\d[./-]{_MONTH}[./-]{_DAY}                        # dates
      | {_DAY}[./-]{_DAY}[./-](?:19|20)\d\d | {_DAY}[./]{_DAY}[./]\d\d
      | (?:1?\d?\d|2[0-4]\d|25[0-5])(?:\.(?:1?\d?\d|2[0-4]\d|25[0-5])){{3}}   # an IP address
      | (?:[1-9]\d{{0,2}}(?:[, ]\d{{3}}){{1,4}}|\d{{1,12}})[.,]\d\d  # an amount with pence
    )(?!\d|[./-]\d)
    | (?<!\d)\d\d?:\d\d(?::\d\d)?(?!\d)                              # a time
    | [£$€][ ]?\d{{1,12}}(?:[,. ]\d{{3}}(?!\d))*+(?:[.,]\d\d)?
    | (?<!\d)\d{{16,}}                                               # too long to dial
    | (?<![\d+])(?<!\d[ -])[1-9](?:[ -]?\d){{22}}(?![ -]?\d)         # a reference, in groups
    | \b(?!(?i:{_PHONE_WORD})[\d-])(?:[A-Z]{{1,6}}|[A-Za-z]{{1,4}}\d{{1,3}}(?=-))-?\d[\dA-Z-]*+
    | \b(?i:serial|s/?n|invoice|order)(?i:[ :\#.]{{1,3}}(?:no|number|is))*+[ :\#.]{{0,3}}\d{{6,}}
    )""",
    re.VERBOSE,
)
_DIGITS = re.compile(r"(?:\(?\+ ?\(?|\()?\d(?:[ \t\u00a0\u202f()./\u2010-\u2015-]{0,3}+\d)*+")
_CUE = re.compile(rf"\b(?i:{_PHONE_WORD}(?<=\w\w)(?: (?:me|us|on|at|no|number|is))*)\W{{0,3}}$")
_MIN_DIGITS, _MIN_AFTER_CUE = 9, 6


_DOT = r"(?:\.| ?[(\[]dot[)\]] ?| dot )"
_MAIL = re.compile(
    r"(?<![\w.%+'-])[\w.%+'-]++"
    rf"(?:@| @ (?=[^\W\d])| ?[(\[]at[)\]] ?| at (?=[\w-]+ dot ))[\w-]++(?:{_DOT}[\w-]++)+",
    re.IGNORECASE,
)
_HOUSE = r"(?<![\w£$€.:-])\d{1,5}[A-Za-z]?(?:-\d{1,5})?,? "
_SURE_STREET = "street|st|road|rd|avenue|ave|lane|ln|crescent|terrace|gardens|boulevard|blvd|mews"
# These are everyday words too, so they count only after a name with capitals.
_MAYBE_STREET = "drive|dr|close|way|place|square|court|parade|row|hill|grove|walk|quay|wharf|yard"
_NOT_A_NAME = r"(?!(?:the|a|an|our|my|your|this|that|on|in|at|of|to|by|and|for|from|per|is) )"
_STREET = re.compile(
    rf"{_HOUSE}(?:[A-Z][\w'’.-]{{1,20}} |\d{{1,3}}(?:st|nd|rd|th) ){{1,3}}"
    rf"(?i:{_SURE_STREET}|{_MAYBE_STREET})\b(?<![a-z] (?:way|row))"
    rf"|{_HOUSE}(?i:(?:{_NOT_A_NAME}[a-z'’]{{2,20}} ){{1,2}}(?:{_SURE_STREET}))\b"
    rf"|{_HOUSE}(?i:rue|avenue|boulevard) (?:(?:de|du|des|la|le) )*[\w'’-]+(?: [A-Z][\w-]+)?"
    r"|\b[A-ZÄÖÜ][\w-]{1,30} ?(?i:straße|strasse|str\.|straat|weg|platz) \d{1,4}[a-z]?\b"
    r"|\b(?i:p\.? ?o\.? box) \d+"
)
_POSTCODE = re.compile(
    r"\b[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}\b"
    r"|\b[A-Za-z]{1,2}\d[a-z\d]? ?\d(?!st|nd|rd|th|gb|hr)[abd-hjlnp-uw-z]{2}\b"
    r"|(?<=[a-z], )[A-Z]{2} \d{5}(?:-\d{4})?\b"
)


def without_contacts(text: str) -> str:
    """Replace email addresses, street addresses, postcodes and phone numbers with placeholders."""
    text = _STREET.sub("[address]", _MAIL.sub("[email]", text))
    return _without_phones(_POSTCODE.sub("[postcode]", text))


def _without_phones(text: str) -> str:
    pieces = _OTHER_NUMBER.split(text)
    pieces[::2] = [_DIGITS.sub(_masked, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _masked(found: re.Match[str]) -> str:
    """Mask a run of digits if it is long, or follows a word such as "ring"."""
    digits = sum(map(str.isdecimal, found[0]))
    if digits < _MIN_AFTER_CUE:
        return found[0]
    is_cued = "+" in found[0] or _CUE.search(
        found.string, max(found.start() - 40, 0), found.start()
    )
    return "[phone]" if is_cued or digits >= _MIN_DIGITS else found[0]
