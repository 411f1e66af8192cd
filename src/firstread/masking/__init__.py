"""Masking payment secrets in text, while leaving every other character as it was."""

import re

from firstread.masking.cards import find_cards, find_glued_cards
from firstread.masking.codes import find_codes
from firstread.masking.ibans import find_ibans
from firstread.masking.text import CODE_MASK, FoldedText
from firstread.masking.tracks import find_tracks

_HAS_THREE_DIGITS = re.compile(r"(?:\D*+\d){3}")
_LONG_NUMBER = re.compile(r"\d(?:\D{0,16}+\d){8}")
_CODE_SIZED = re.compile(r"(?<!\d)\d{3,6}(?!\d)")
# Real text settles in two or three. The cap keeps time linear whatever the input.
_MOST_PASSES = 8

# Tracks and IBANs contain what looks like a card. A bare code is known by the mask before it.
_ALL_FINDERS = (find_tracks, find_ibans, find_cards, find_glued_cards, find_codes)


def mask(text: str) -> str:
    """Replace card numbers, security codes, PINs, track data and IBANs with plain words.

    The result equals `text` when there was nothing to mask, and masking it again changes nothing.
    """
    if not _HAS_THREE_DIGITS.match(text):
        return text
    # A mask can bring to light a card that was run together with the one it hides.
    for _ in range(_MOST_PASSES):
        masked = _mask_once(text)
        if masked == text:
            break
        text = masked
    return text


def mask_excerpt(excerpt: str, whole: str, masked_whole: str) -> str:
    """Mask a part of `whole`, which may keep a code and have lost the question that named it."""
    masked = mask(excerpt)
    if whole == masked_whole:
        return masked
    gone = set(_CODE_SIZED.findall(whole)) - set(_CODE_SIZED.findall(masked_whole))
    return _CODE_SIZED.sub(lambda found: CODE_MASK if found[0] in gone else found[0], masked)


def _mask_once(text: str) -> str:
    folded = FoldedText(text)
    for find in _ALL_FINDERS if _LONG_NUMBER.search(folded.plain) else (find_codes,):
        if secrets := list(find(folded.plain)):
            folded = FoldedText(folded.without(secrets))
    return folded.original
