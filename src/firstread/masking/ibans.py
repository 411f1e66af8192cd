"""Finding IBANs. The country fixes the length, which separates one from the words after it."""

import re
from collections.abc import Iterator
from functools import cache

from firstread.masking.runs import GAP
from firstread.masking.text import Secret, last_four_mask

_OPENING = re.compile(rf"(?:(?<![a-z\d])|(?<=iban))([a-z]{{2}})(?={GAP}\d ?\d)")
_NAMED = re.compile(r"iban(?:[\s:=#.-]|is|number|no){0,6}\Z")
_REACH = 24
_CHARACTER_KINDS = {"n": r"\d", "a": "[a-z]", "c": r"[a-z\d]"}


def find_ibans(text: str) -> Iterator[Secret]:
    for opening in _OPENING.finditer(text):
        start = opening.start()
        shape = _shape(opening[1])
        if shape and (found := shape.match(text, start)):
            compact = re.sub(r"[^a-z\d]", "", found[0])
            if _has_valid_checksum(compact) or _NAMED.search(text, max(0, start - _REACH), start):
                yield Secret(start, found.end(), last_four_mask("IBAN", compact))


@cache
def _shape(country: str) -> re.Pattern[str] | None:
    """The country's IBAN in any grouping, from the registry's notation (`4!a6!n8!n`)."""
    from stdnum import numdb

    structure = numdb.get("iban").info(country.upper())[0][1].get("bban")
    if structure is None:
        return None
    fields = "".join(
        f"(?:{GAP}{_CHARACTER_KINDS[kind]}){{{count}}}"
        for count, kind in re.findall(r"(\d+)!([nac])", f"2!n{structure}")
    )
    return re.compile(rf"{country}{fields}(?!\d|(?<=[a-z])[a-z])")


def _has_valid_checksum(compact: str) -> bool:
    from stdnum import iban

    return bool(iban.is_valid(compact, check_country=False))
