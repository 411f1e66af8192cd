"""The daily cap, the record of calls and the cache of answers, shared by every process."""

import json
import logging
import math
import re
import sqlite3
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from pathlib import Path

from firstread.errors import InputError
from firstread.failures.state import State
from firstread.reading import Call, Tokens
from firstread.settings import home
from firstread.tables.columns import Columns
from firstread.tables.rows import Row
from firstread.tables.table import Table, TableOptions

_ANSWERS_KEPT_FOR = timedelta(days=90)
_SCHEMA = """
CREATE TABLE IF NOT EXISTS llm_requests (day TEXT PRIMARY KEY, count INT);
CREATE TABLE IF NOT EXISTS llm_calls (
    at REAL, model TEXT, seconds REAL, input INT, output INT, cached_input INT, cache_write INT,
    cost REAL);
CREATE INDEX IF NOT EXISTS llm_calls_by_time ON llm_calls (at);
CREATE TABLE IF NOT EXISTS llm_answers (key TEXT PRIMARY KEY, at REAL, call TEXT);
CREATE INDEX IF NOT EXISTS llm_answers_by_age ON llm_answers (at)
"""


@dataclass(frozen=True, slots=True)
class Spending:
    """One model's calls. A sum is of the calls that gave the figure, and None if none did."""

    model: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    calls_with_cost: int


class Book:
    def __init__(self, path: Path | None = None) -> None:
        self._state = State(_SCHEMA, path)

    def take_request(self, now: datetime, cap: int) -> bool:
        """Counted before it is sent, so that no crash or race can pass the cap."""
        day = now.date().isoformat()
        with self._state.transaction() as db:
            db.execute("INSERT OR IGNORE INTO llm_requests VALUES (?, 0)", (day,))
            take = "UPDATE llm_requests SET count = count + 1 WHERE day = ? AND count < ?"
            return db.execute(take, (day, min(cap, 2**62))).rowcount == 1

    def record(self, now: datetime, call: Call) -> None:
        tokens = astuple(call.tokens) if call.tokens else [None] * 4
        with self._state.transaction() as db:
            row = now.timestamp(), call.model, call.seconds, *tokens, call.cost
            db.execute("INSERT INTO llm_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def spending(self, start: datetime, end: datetime) -> list[Spending]:
        query = (
            "SELECT model, count(*), sum(input), sum(output), sum(cost), count(cost)"
            " FROM llm_calls WHERE at >= ? AND at < ? GROUP BY model ORDER BY model"
        )
        with self._state.reading() as db:
            return [
                Spending(*row) for row in db.execute(query, (start.timestamp(), end.timestamp()))
            ]

    def remember(self, now: datetime, key: str, call: Call) -> None:
        """The reply must already be without any words of the model's own."""
        kept = json.dumps(
            [call.model, call.reply, call.seconds, call.tokens and astuple(call.tokens)]
        )
        with self._state.transaction() as db:
            db.execute("REPLACE INTO llm_answers VALUES (?, ?, ?)", (key, now.timestamp(), kept))
            db.execute(
                "DELETE FROM llm_answers WHERE at < ?", ((now - _ANSWERS_KEPT_FOR).timestamp(),)
            )

    def forget_answers(self) -> int:
        """All of them: a key is a hash of the text with settings that may since have changed."""
        with self._state.reading() as db:
            count = db.execute("DELETE FROM llm_answers").rowcount
            db.execute("VACUUM")
            return count

    def recall(self, keys: list[str]) -> dict[str, Call]:
        query = "SELECT key, call FROM llm_answers WHERE key IN (SELECT value FROM json_each(?))"
        with self._state.reading() as db:
            return {key: _call(kept) for key, kept in db.execute(query, (json.dumps(keys),))}


def _call(kept: str) -> Call:
    try:
        model, reply, seconds, tokens = json.loads(kept)
        json.loads(reply)
        return Call(model, reply, seconds, tokens and Tokens(*tokens), None, from_cache=True)
    except (ValueError, TypeError):
        raise sqlite3.DataError("a cached answer is damaged") from None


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
    """For a million tokens, in the operator's currency."""

    input: float
    output: float
    cached_input: float
    cache_write: float

    def cost(self, tokens: Tokens) -> float:
        fresh = tokens.input - tokens.cached_input - tokens.cache_write
        cached = tokens.cached_input * self.cached_input + tokens.cache_write * self.cache_write
        return (fresh * self.input + cached + tokens.output * self.output) / 1e6


def prices_of(model: str) -> Prices | None:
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
