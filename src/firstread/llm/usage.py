"""The daily cap, the record of calls and the cache of answers, shared by every process."""

import json
import sqlite3
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from pathlib import Path

from firstread.failures.state import State
from firstread.reading import Call, Tokens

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


class UsageLog:
    """The LLM's tables in the shared state file."""

    def __init__(self, path: Path | None = None) -> None:
        self._state = State(_SCHEMA, path)

    def take_request(self, now: datetime, cap: int) -> bool:
        """Count one request against the day's cap, and return whether it may be sent.

        It is counted before it is sent, so that no crash or race can pass the cap.
        """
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
        """Return each model's totals from `start` up to, but not including, `end`."""
        query = (
            "SELECT model, count(*), sum(input), sum(output), sum(cost), count(cost)"
            " FROM llm_calls WHERE at >= ? AND at < ? GROUP BY model ORDER BY model"
        )
        with self._state.reading() as db:
            return [
                Spending(*row) for row in db.execute(query, (start.timestamp(), end.timestamp()))
            ]

    def remember(self, now: datetime, key: str, call: Call) -> None:
        """Cache an answer. Its reply must hold none of the model's free text."""
        stored = json.dumps(
            [call.model, call.reply, call.seconds, call.tokens and astuple(call.tokens)]
        )
        with self._state.transaction() as db:
            db.execute("REPLACE INTO llm_answers VALUES (?, ?, ?)", (key, now.timestamp(), stored))
            db.execute(
                "DELETE FROM llm_answers WHERE at < ?", ((now - _ANSWERS_KEPT_FOR).timestamp(),)
            )

    def forget_answers(self) -> int:
        """Delete all cached answers, and return how many there were.

        One ticket's answer cannot be found: its key depends on settings that may since have
        changed.
        """
        with self._state.reading() as db:
            count = db.execute("DELETE FROM llm_answers").rowcount
            db.execute("VACUUM")
            return count

    def cached_answers(self, keys: list[str]) -> dict[str, Call]:
        query = "SELECT key, call FROM llm_answers WHERE key IN (SELECT value FROM json_each(?))"
        with self._state.reading() as db:
            return {
                key: _parse_call(stored) for key, stored in db.execute(query, (json.dumps(keys),))
            }


def _parse_call(stored: str) -> Call:
    try:
        model, reply, seconds, tokens = json.loads(stored)
        json.loads(reply)
        return Call(model, reply, seconds, tokens and Tokens(*tokens), None, from_cache=True)
    except (ValueError, TypeError):
        raise sqlite3.DataError("a cached answer is damaged") from None
