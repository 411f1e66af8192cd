"""Telling a card that was typed into an id or a serial from an id that only looks like one."""

import re

from firstread.masking.context import Cue, cue_before
from firstread.masking.issuers import is_common_card
from firstread.masking.text import FoldedText

_UNBROKEN = re.compile(r"(?P<prefix>[a-z][-_:#/]?)?(?<!\d)(?P<digits>\d{13,20}+)(?!\d)")
# "CID-4821" and "PIN 2040" are ordinary ids.
_CODE_LABEL = re.compile(r"cid|csc|cv[a-z]|pin")


def without_own_numbers(key: str) -> str:
    """Return what is left of a key to search for secrets, without the numbers that systems issue.

    Those are unbroken, and have letters before them or a length or prefix that few cards have.
    """
    plain = FoldedText(key).plain

    def judged(number: re.Match[str]) -> str:
        is_named_card = cue_before(plain, number.start("digits")) is Cue.CARD
        is_bare_card = not number["prefix"] and is_common_card(number["digits"])
        return number[0] if is_named_card or is_bare_card else "x"

    return _CODE_LABEL.sub("x", _UNBROKEN.sub(judged, plain))
