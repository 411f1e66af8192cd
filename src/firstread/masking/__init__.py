"""Masking payment secrets in text, while leaving every other character as it was."""

import re
from collections import Counter

from firstread.masking.cards import find_cards, find_glued_cards
from firstread.masking.codes import find_codes
from firstread.masking.ibans import find_ibans
from firstread.masking.identifiers import blank_identifiers
from firstread.masking.keys import without_own_numbers
from firstread.masking.markup import has_markup_signs
from firstread.masking.pieces import find_pieces
from firstread.masking.text import CODE_MASK, PIECE_MASK, FoldedText
from firstread.masking.tracks import find_tracks

_HAS_THREE_DIGITS = re.compile(r"(?:\D*+\d){3}")
_LONG_NUMBER = re.compile(r"\d(?:\D{0,16}+\d){8}")
_CODE_SIZED = re.compile(r"(?<!\d)\d{3,6}(?!\d)")
_MASK = re.compile(
    r"\[(?:(?:track data, )?(?:card|IBAN) ending \w{4}|(?:code|PIN|digits) removed)\]"
)
# Not those of a time or a date.
_DIGITS = re.compile(r"(?<!\d)(?<!\d[:/])\d++(?![:/]\d)")
_MASK_OR_DIGITS = re.compile(f"{_MASK.pattern}|{_DIGITS.pattern}")
# Real text settles in two or three. The cap keeps time linear whatever the input.
_MOST_PASSES = 8

# Tracks and IBANs contain what looks like a card. A bare code is known by the mask before it.
_ALL_FINDERS = (find_tracks, find_ibans, find_cards, find_glued_cards, find_pieces, find_codes)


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


def mask_pieces(whole: str, joined: str, masked_joined: str) -> str:
    """Mask in `whole` the digits that showed as a secret only once its lines were `joined`."""
    if joined == masked_joined:
        return whole
    left = Counter(_DIGITS.findall(_MASK.sub("", masked_joined)))
    gone = Counter(_DIGITS.findall(_MASK.sub("", joined))) - left
    return _MASK_OR_DIGITS.sub(lambda found: PIECE_MASK if found[0] in gone else found[0], whole)


def has_mask(text: str) -> bool:
    return _MASK.search(text) is not None


def key_has_secret(key: str) -> bool:
    """Return whether an id or a serial holds a card, track data or an IBAN."""
    if not _LONG_NUMBER.search(key):
        return False
    rest = without_own_numbers(key)
    return mask(rest) != rest


def _mask_once(text: str) -> str:
    folded = FoldedText(text, displayed=True)
    masked = _mask_folded(folded, displayed=True)
    if masked == text and not has_markup_signs(text):
        return text
    # A secret may also stand inside a tag, or be named by one.
    written = FoldedText(masked)
    return masked if written.plain == folded.plain else _mask_folded(written, displayed=False)


def _mask_folded(folded: FoldedText, *, displayed: bool) -> str:
    visible = blank_identifiers(folded.plain)
    for find in _ALL_FINDERS if _LONG_NUMBER.search(folded.plain) else (find_pieces, find_codes):
        # Nothing has the shape of a track by chance, wherever it stands.
        if secrets := list(find(folded.plain if find is find_tracks else visible)):
            folded = FoldedText(folded.without(secrets), displayed=displayed)
            visible = blank_identifiers(folded.plain)
    return folded.original
