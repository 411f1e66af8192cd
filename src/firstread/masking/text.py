"""The masks, and the normalized text in which secrets are searched for."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from firstread.masking.markup import as_displayed

CODE_MASK = "[code removed]"
PIECE_MASK = "[digits removed]"
PIN_MASK = "[PIN removed]"
# How a masked card looks once folded.
CARD_MASK_PATTERN = r"\[card[ ]ending[ ]\d{4}\]"

_UNUSUAL = re.compile(r"[^\n\r -~]")
_ENTITY = re.compile(r"&(?:amp;)?#\w{1,7};")
_INVISIBLE = "\0"
_FILLER = "\u200b"
_INVISIBLE_CATEGORIES = {"Cf", "Mn", "Me"}
_LOOKALIKES = {
    **dict.fromkeys("\t\u2800\u3164", " "),
    **dict.fromkeys("\v\f\x85\u2028\u2029", "\n"),
    **dict.fromkeys("−⁃˗ｰ─", "-"),
    **dict.fromkeys("·•∙⋅・。◦‣▪●", "."),
    **dict.fromkeys("⁄∕", "/"),
    "’": "'",
}


class Secret(NamedTuple):
    """A span of folded text, and the mask that replaces it."""

    start: int
    end: int
    mask: str


def last_four_mask(kind: str, number: str) -> str:
    """Return a mask that keeps the last four characters, such as "[card ending 1111]"."""
    return f"[{kind} ending {number[-4:].upper()}]"


class FoldedText:
    """A text beside its plain form: lower case, ASCII digits and spaces, nothing invisible."""

    def __init__(self, original: str, *, displayed: bool = False) -> None:
        """With `displayed`, the plain form has no markup either."""
        self.original = original
        shown = as_displayed(original, _FILLER) if displayed else original
        folded = _UNUSUAL.sub(lambda found: _fold(found[0]), shown).lower()
        # For each dropped character, the offset in the plain form at which it stood.
        self._dropped = [
            found.start() - earlier for earlier, found in enumerate(re.finditer(_INVISIBLE, folded))
        ]
        # In a link, the digits of an encoded space would otherwise join the number after it.
        self.plain = folded.replace(_INVISIBLE, "").replace("%20", "   ")

    def without(self, secrets: Iterable[Secret]) -> str:
        """Return the original, with each secret found in the plain form replaced by its mask."""
        pieces: list[str] = []
        copied = 0
        for secret in sorted(secrets):
            start = self._original_offset(secret.start)
            if start >= copied:
                pieces += self.original[copied:start], secret.mask
                copied = self._original_offset(secret.end - 1) + 1
                # The last digit may itself be written as an entity.
                if entity := _ENTITY.match(self.original, copied - 1):
                    copied = entity.end()
        return "".join(pieces) + self.original[copied:]

    def _original_offset(self, offset: int) -> int:
        return offset + bisect_right(self._dropped, offset)


@lru_cache(maxsize=8192)
def _fold(character: str) -> str:
    """Return a character's plain form. It is always one character, so offsets carry over."""
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    category = unicodedata.category(character)
    if category in _INVISIBLE_CATEGORIES:
        return _INVISIBLE
    if category == "Nd":
        return str(int(character))
    if category == "Zs":
        return " "
    if category == "Pd":
        return "-"
    base = unicodedata.normalize("NFKD", character)[0]
    # Superscripts and fractions decompose to digits, but nobody types a card in them.
    return base if base.isascii() and not base.isdigit() else character
