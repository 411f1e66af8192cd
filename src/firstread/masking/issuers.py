"""Telling card numbers from acquirer references and SIM numbers, by their digits."""

import re

from firstread.masking.context import COMPACT_EXPIRY, Cue

SHORTEST_CARD = 13
LONGEST_CARD = 19

# Prefix and length together are what tell a card from an IMEI, an ICCID or a timestamp.
_ISSUED = re.compile(
    r"""
      (?: [3-6]\d | 2[2-7] | 8[12] ) \d{14}                     # most schemes
    | (?: 8600 | 9792 | 9860 | 9704 ) \d{12}                    # Uzcard, Troy, Humo, Napas
    | 3[47] \d{13}                                              # American Express
    | 3[0689] \d{12}                                            # Diners Club
    | 4 (?: \d{12} | \d{18} )                                   # old Visa, V Pay
    | (?: 35 | 36 | 50 | 5[6-8] | 6\d | 81 ) \d{15,17}          # long JCB, UnionPay and others
    | 220[0-4] \d{13,15}                                        # long Mir
    | (?: 5018 | 5020 | 5038 | 5893 | 6304 | 6759 | 676[1-3] ) \d{9,11}  # short Maestro
    """,
    re.VERBOSE,
)

# The ranges of nearly all cards in use, for where nothing but the digits says that it is one.
_COMMON = re.compile(r"(?:4\d|5[0-8]|2[2-7]|6\d|35)\d{14}|3[47]\d{13}")

ICCID_PREFIX = "89"
REFERENCE_LAYOUTS = (
    (4, 4, 4, 4, 4, 3),
    (1, 6, 4, 11, 1),
    (5, 5, 5, 5, 3),
    (4, 4, 4, 4, 4),
    (4, 4, 4, 4, 3),
)

_ACQUIRER_REFERENCE_LENGTH = 23
# A card with its expiry and code is exactly as long as an acquirer reference.
_CARD_DETAILS = (
    re.compile(rf"(\d{{15,16}}){COMPACT_EXPIRY}\d{{3,4}}"),
    re.compile(rf"(?:\d{{3}})?{COMPACT_EXPIRY}(\d{{16}})(?:\d{{3}})?"),
    re.compile(rf"\d{{3}}(\d{{16}}){COMPACT_EXPIRY}"),
)
# A format digit, the acquirer's BIN, a year digit, then the day of the year.
_DAY_OF_YEAR = slice(8, 11)


def has_issuer(digits: str) -> bool:
    """Return whether some card scheme uses this prefix and length."""
    return _ISSUED.fullmatch(digits) is not None


def passes_luhn(digits: str) -> bool:
    from stdnum import luhn

    return bool(luhn.is_valid(digits))


def is_card(digits: str) -> bool:
    return has_issuer(digits) and passes_luhn(digits)


def is_common_card(digits: str) -> bool:
    return _COMMON.fullmatch(digits) is not None and passes_luhn(digits)


def is_reference(digits: str, cue: Cue) -> bool:
    """Return whether the digits are an acquirer reference or an ICCID, and so no card."""
    if cue is Cue.CARD:
        return False
    if len(digits) == _ACQUIRER_REFERENCE_LENGTH:
        return _is_acquirer_reference(digits)
    return len(digits) in {19, 20} and digits.startswith(ICCID_PREFIX) and passes_luhn(digits)


def _is_acquirer_reference(digits: str) -> bool:
    if digits.startswith(("24", "74")):
        return True
    if 1 <= int(digits[_DAY_OF_YEAR]) <= 366 and passes_luhn(digits):
        return True
    readings = (pattern.fullmatch(digits) for pattern in _CARD_DETAILS)
    return not any(reading and is_card(reading[1]) for reading in readings)
