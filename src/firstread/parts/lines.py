"""A text's lines as they were typed, before any mail client wrapped them."""

import re
from dataclasses import dataclass

from firstread.parts.markers import FORWARD_MARK, POSTSCRIPT, bare

_FILLED = re.compile(r"\S[^\n]*+")
# A rule after a sentence was on a line of its own, until an export joined the lines.
_BEFORE_RULE = re.compile(r" (?=[-_=*~]{2})(?<=[.!?] )(?=(?:--|[-_=*~]{3,}+) \S)")
_FENCES = ("```", "~~~")
_ENDINGS = tuple(".!?:。！？>|*")
_LIST_MARKS = tuple("-*#<[|_=•")
# Clients wrap at 72 to 80 columns, and a long word can move the break some way back.
_NARROWEST, _WIDEST, _SHORTEST_WRAPPED = 70, 100, 45


@dataclass(slots=True)
class Line:
    start: int
    end: int
    opens_paragraph: bool
    must_stay: bool
    """A postscript, or what the writer chose to show: code, a quotation or a forwarded mail."""


def split_lines(text: str) -> list[Line]:
    """Return the lines that are not blank, each joined with those that it wraps onto."""
    text = _BEFORE_RULE.sub("\n", text)
    lines: list[Line] = []
    above, in_code, in_forward = "", False, False
    for found in _FILLED.finditer(text):
        start, words = found.start(), found[0].rstrip()
        opens = not lines or text.count("\n", lines[-1].end, start) > 1
        is_fence = words.startswith(_FENCES) and words.count(words[:3]) % 2 == 1
        in_forward = in_forward or bool(FORWARD_MARK.fullmatch(bare(words)))
        is_pasted = in_code or is_fence or in_forward or words[0] == ">"
        in_code ^= is_fence
        must_stay = is_pasted or bool(POSTSCRIPT.match(words))
        if not opens and must_stay <= lines[-1].must_stay and _wraps_onto(above, words):
            lines[-1].end = start + len(words)
        else:
            lines.append(Line(start, start + len(words), opens, must_stay))
        above = words
    return lines


def _wraps_onto(above: str, below: str) -> bool:
    if not _SHORTEST_WRAPPED <= len(above) <= _WIDEST:
        return False
    if above.endswith(_ENDINGS) or below.startswith(_LIST_MARKS):
        return False
    first = below.partition(" ")[0]
    is_full = len(above) + len(first) >= _NARROWEST and len(above) <= 80
    return is_full or (first.isalpha() and first.islower())
