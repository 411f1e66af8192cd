"""What the words around a long number say that it is. All patterns read folded text."""

import re
from enum import Enum, auto

_MONTH = r"(?:0[1-9]|1[0-2])"
_YEAR = r"(?:20)?[23]\d"
COMPACT_EXPIRY = rf"{_MONTH}{_YEAR}"
EXPIRY = rf"(?:(?:{_MONTH}|[1-9])[ ]?/[ ]?(?:20)?\d\d|{_MONTH}[-.| ]?{_YEAR})"
EXPIRY_LABEL = r"(?:exp[a-z]{0,8}\.?(?:[ ]date)?|valid[ ](?:thru|to|until)|gultig[ ]bis|vence)"

CARD_WORD = r"""(?:
    (?<![a-z\[]) (?<!sim[ ]) (?<!sim-) (?:
        (?:credit|debit|master|bank)?card | cc | pan | visa | amex | american[ ]express | maestro
      | diners | discover | jcb | unionpay | carte(?:[ ]bancaire)? | tarjeta | cartao | carta
      | (?:kredit)?karten? | kaart | kort | karty | карт[аыу]
    ) | 卡号 | カード番号 | 카드[ ]?번호 | البطاقة
)"""
_JOINING_WORDS = r"""(?:
    (?: [\s:=#."'(_-] | number | nummer | numero | num | nbr | no | nr | id | details
      | is | was | ist | est | es | reads ){0,12}
)"""
_NAMED_CARD = re.compile(rf"{CARD_WORD}{_JOINING_WORDS}\Z", re.VERBOSE)
_CARD_NEARBY = re.compile(rf"{CARD_WORD}s?(?![a-z])[^\d\[\]]*\Z", re.VERBOSE)
_CARD_DETAILS_FOLLOW = re.compile(
    rf"[\s,;(]{{1,4}}(?:{EXPIRY_LABEL}[\s:]{{0,3}}{EXPIRY}|cv[vc2]|{_MONTH}/{_YEAR}(?![\d/]))"
)
_NAMED_OTHER = re.compile(
    rf"""(?<![a-z]) (?:
        merchant[ _-]?(?:id|number|no|account)s? | mids? | tids? | terminal[ _]ids?
      | imei(?:sv)?s? | iccids? | imsi | sim(?:[ -]card)? | serials? | s/n | arns?
      | acquirer(?:'s)?[ ]ref(?:erence)?s? | tracking | barcode | ean | amounts | totals
    ) s? {_JOINING_WORDS} (?:are:?[ ])? \Z""",
    re.VERBOSE,
)
# These give way to a valid card: "paid by phone 4111...", "refund this order: 4111...".
_NAMED_LOOSELY = re.compile(
    rf"""(?<![a-z]) (?:order|ref|reference|invoice|merchant|transaction|batch|ticket|case|account)
    {_JOINING_WORDS} \Z""",
    re.VERBOSE,
)
_NAMED_PHONE = re.compile(
    rf"""(?<![a-z\d]) (?: \+\(? | (?:tel|(?:tele)?phone|mobile|fax|whatsapp|call[ ](?:me|us)[ ]on)
    {_JOINING_WORDS} ) \Z""",
    re.VERBOSE,
)
_REACH = 64


class Cue(Enum):
    """What the words before a number call it."""

    NONE = auto()
    CARD = auto()
    CARD_NEARBY = auto()
    PHONE = auto()
    OTHER_NUMBER = auto()


def cue_before(text: str, start: int) -> Cue:
    """Return the cue for the number that begins at `start`."""
    for pattern, cue in (
        (_NAMED_OTHER, Cue.OTHER_NUMBER),
        (_NAMED_CARD, Cue.CARD),
        (_NAMED_PHONE, Cue.PHONE),
        (_NAMED_LOOSELY, Cue.NONE),
        (_CARD_NEARBY, Cue.CARD_NEARBY),
    ):
        if pattern.search(text, max(0, start - _REACH), start):
            return cue
    return Cue.NONE


def card_details_follow(text: str, end: int) -> bool:
    """Return whether an expiry or a security code follows the number that stops at `end`."""
    return _CARD_DETAILS_FOLLOW.match(text, end) is not None
