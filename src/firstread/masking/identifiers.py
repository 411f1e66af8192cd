"""Links, paths and the numbers in code and logs, which may pass for a card or a code by chance."""

import re

from firstread.masking.context import CARD_WORD, EXPIRY

_IN_LINK = r"""[^\s<>"'`()\[\]{}|,]"""
_NAME = r"[a-z][\w.-]{0,63}+"
_LINK = re.compile(
    rf"""(?: (?<![a-z]) (?:https?|s?ftp|file|wss?|s3|gs):// | (?<![\w.-]) (?:
            www\. | (?:[\w-]{{1,63}}+\.){{1,6}} (?:com|org|net|io|dev|app|gov|edu|uk|de|fr) /
          | (?<![/\\]) (?: /{_NAME}/ | {_NAME}/{_NAME}/ (?=[\w-]{{0,64}}+[/.][a-z]) | [a-z]:\\ ) )
        | (?<=[./~]) /{_NAME}/ | \?(?={_NAME}=) | (?<![\w.&;-]) (?={_NAME}=[\w.-]{{0,64}}+&\w)
    ) (?:(?!:\d{{13}}){_IN_LINK})++""",
    re.VERBOSE,
)
_PAYMENT_NAME = re.compile(
    rf"{CARD_WORD}(?:s|n[a-z]*)?(?![a-z])|(?<!dis)card|cv[vc2]|iban|(?:credit|debit)=|track[12]|%[\da-f]{2}pan|[a-z]{3}pan(?<!span)="
    r"|(?<![\w-])(?:(?:acct|account)_?)?num(?:ber)?=",
    re.VERBOSE,
)
# A parameter, or a segment of a path with the segment of digits after it.
_LINK_FIELD = re.compile(r"[^?&;#/\\]++(?:[/\\]\d[\d-]*+(?![a-z]))*+")
_ENDS_AS_CARD_DETAILS = re.compile(rf"\d{{13}}/{EXPIRY}/\d{{3,4}}\Z")
_CODE_FIELD = re.compile(r"(?:cid|csc|pin)=")
# Groups of four stay in sight, since no system writes its ids as a card is printed.
_LINK_TOKEN = re.compile(r"[a-z]++|\d{5,}+")

_TOKEN = re.compile(
    r"""(?<![a-z\d]) (?:
        [\da-f]{8} (?:-[\da-f]{4}){3} -[\da-f]{12}          # UUID
      | (?=\d*+[a-f]) [\da-f]{32,}+                         # hash
      | 0x[\da-f]++                                         # memory address
      | 0\.\d++ (?:e[-+]?\d++)?                             # fraction
      | (?<![./]) \d{1,3}\.\d{5,17}+ (?!\.\d) (?:e[-+]?\d++)?
      | -\d{17,}+                                           # 64-bit integer
      | (?<![^\n]) 0[\dx][\da-f]{2,14}:? (?:[ ]{1,2}[\da-f]{4}){7,8} # line of a hex dump
    ) (?![a-z\d])""",
    re.VERBOSE,
)
_VALUE = re.compile(r"(?<!\d)\d{13,}+")
_VARIABLE_WORD = (
    r"(?:u?id|seed|hash|time|timestamp|ts|[nmu]s|size|bytes|offset|nonce|addr|ptr|task|job|build"
    r"|run|trace|span|session|thread|shape|dims?|count|length)"
)
# Quotes, an underscore or an equals sign show that a program wrote the name, and not a person.
_VARIABLE = re.compile(
    rf"""(?: ["'\[_] {_VARIABLE_WORD} ["']? [ ]?[:=] | (?<![a-z]) {_VARIABLE_WORD} [ ]?= )
    [ ]? ["'(\[]? \Z""",
    re.VERBOSE,
)
_REACH = 24
# Quick tests that rule out most tickets. A token with no digit has nothing to hide.
_LINK_SIGN = re.compile(r"[/\\=]")
_TOKEN_SIGN = re.compile(
    r"\d(?:\.\d|x|[\da-f-]{6}|[\da-f]{2,14}:? {1,2}[\da-f]{4})|\d(?<=[\da-f-]{7})"
)


def blank_identifiers(text: str) -> str:
    """Hide from the finders what is no secret, whatever its digits. Offsets do not move."""
    if _LINK_SIGN.search(text) or "www." in text:
        text = _LINK.sub(_blank_link, text)
    if _TOKEN_SIGN.search(text):
        text = _VALUE.sub(_blank_value, _TOKEN.sub(_blank, text))
    return text


def _blank(found: re.Match[str]) -> str:
    return "x" * len(found[0])


def _blank_value(value: re.Match[str]) -> str:
    before = value.string[max(0, value.start() - _REACH) : value.start()]
    return (
        _blank(value) if _VARIABLE.search(before) and not _PAYMENT_NAME.search(before) else value[0]
    )


def _blank_link(link: re.Match[str]) -> str:
    """Hide a link, except for the fields whose names say that they hold payment data."""
    has_payment_field = False

    def judged(field: re.Match[str]) -> str:
        nonlocal has_payment_field
        name = re.split(r"\d{5}", field[0], maxsplit=1)[0]
        if _PAYMENT_NAME.search(name) or _ENDS_AS_CARD_DETAILS.search(field[0]):
            has_payment_field |= "=" in name
            return field[0].replace("+", " ")
        if has_payment_field and _CODE_FIELD.match(name):
            return field[0]
        return _LINK_TOKEN.sub(_blank, field[0])

    return _LINK_FIELD.sub(judged, link[0])
