"""What a model's tokens cost, from the operator's FIRSTREAD_HOME/rates.csv."""

import logging
import math
import re
from dataclasses import dataclass

from firstread.errors import InputError
from firstread.reading import Tokens
from firstread.settings import home
from firstread.tables.columns import Columns
from firstread.tables.rows import Row
from firstread.tables.table import Table, TableOptions

_COLUMNS = Columns(
    {
        "model": ("model name",),
        "input": ("input price", "prompt"),
        "output": ("output price", "completion"),
        "cached_input": ("cache read", "cached"),
        "cache_write": (),
    },
    required=("model", "input", "output"),
)
_log = logging.getLogger("firstread.llm")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class Prices:
    """The price of a million tokens of each kind, in the operator's currency."""

    input: float
    output: float
    cached_input: float
    cache_write: float

    def cost(self, tokens: Tokens) -> float:
        fresh = tokens.input - tokens.cached_input - tokens.cache_write
        cached = tokens.cached_input * self.cached_input + tokens.cache_write * self.cache_write
        return (fresh * self.input + cached + tokens.output * self.output) / 1e6


def prices_of(model: str) -> Prices | None:
    """Return a model's prices, or None if it has none. Raises InputError for a doubtful row."""
    if not (path := home() / "rates.csv").exists():
        return None
    place, found = "", None
    try:
        for row in Table(path, _COLUMNS, TableOptions()):
            place = f":{row.place}"
            row.check()
            if row.text("model").casefold() == model.casefold():
                usual = _price(row, "input")
                cached = (_price(row, name, usual) for name in ("cached_input", "cache_write"))
                prices = Prices(usual, _price(row, "output"), *cached)
                if found not in (None, prices):
                    raise InputError("this model is listed twice, with different prices")
                found = prices
    except InputError as error:
        raise InputError(f"{path}{place}: {str(error).partition('; name it')[0]}") from None
    if not found:
        _log.warning("%s has no row for %s, so its cost is not recorded.", path, model)
    return found


def _price(row: Row, column: str, default: float = math.nan) -> float:
    written = (row.name(column) or "").strip("$£€ \u00a0")
    if _THOUSANDS_OR_DECIMALS.fullmatch(written):
        raise InputError(f"{column} {written!r} can be read two ways; write it without a comma")
    try:
        price = float(written.replace(",", ".") or default)
    except ValueError:
        price = math.nan
    if not 0 <= price < math.inf:
        shown = row.text(column)[:20]
        raise InputError(f"{column} should be the price of a million tokens, not {shown!r}")
    return price
