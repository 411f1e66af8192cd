"""Numbers as they were written. In binary, 0.3 is not three tenths and 0.30 has no last zero."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import BeforeValidator, Field

_WRITTEN = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,4})?) ?(%?)", re.I | re.ASCII)


_MOST_DIGITS = 60


# A value that passed through a 32-bit float has many digits, of which about seven are right.
_FLOAT_ERROR = Fraction(1, 10**6)


def _as_written(number: object) -> Decimal:
    text = str(number).strip() if isinstance(number, str | int | float | Decimal) else ""
    if len(text) > 2 * _MOST_DIGITS or not (found := _WRITTEN.fullmatch(text)):
        raise ValueError("expected a finite number, such as 31 or 0.2")
    exact = Decimal(found[1]).scaleb(-2) if found[2] else Decimal(found[1])
    if max(len(exact.as_tuple().digits), abs(exact.adjusted())) > _MOST_DIGITS:
        raise ValueError(f"the number is past the limit of {_MOST_DIGITS} digits")
    return exact


Number = Annotated[Decimal, BeforeValidator(_as_written)]


Count = Annotated[Decimal, Field(ge=0), BeforeValidator(_as_written)]


def rounds_to(exact: Fraction, stated: Decimal) -> bool:
    """Whether `stated` is `exact`, to as many decimals as it shows."""
    decimals = max(0, -int(stated.as_tuple().exponent))
    if stated in (0, 1):
        # These say "none" and "all". Nobody means 0 as a rounding of 31%.
        decimals = max(decimals, 2)
    allowance = max(Fraction(1, 2 * 10**decimals), exact * _FLOAT_ERROR)
    return abs(exact - Fraction(stated)) <= allowance


def shown(number: Fraction) -> str:
    return str(number) if number.denominator == 1 else f"{float(number):.6g}"
