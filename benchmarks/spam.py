"""How much spam each built-in desk holds, and how many real tickets from unknown senders."""

import json
from collections.abc import Sequence
from typing import Any

from common import DATA, eval_rows, fresh_home, out_of, print_table, with_interval

import firstread
from firstread import data
from firstread.util.statistics import Rate


def held(desk: firstread.Desk, rows: Sequence[dict[str, Any]]) -> Rate:
    """Only the words are routed, so no sender or record can vouch for a ticket."""
    texts = [{"subject": row.get("subject", ""), "body": row["body"]} for row in rows]
    routings = desk.route_many(texts, reader="keywords")
    return Rate.among(routing.status == "held" for routing in routings)


def measure() -> None:
    with (DATA / "unreadable.jsonl").open(encoding="utf-8") as lines:
        foreign = [row for row in map(json.loads, lines) if row["kind"] == "language"]
    tickets = [eval_rows("payments"), eval_rows("inbox"), foreign]
    table = []
    for name in data.DESK_NAMES:
        desk = firstread.load_desk(name)
        spam = held(desk, eval_rows("junk"))
        mistakes = [out_of(held(desk, rows)) for rows in tickets]
        table.append([name, out_of(spam), with_interval(spam), *mistakes])
    print_table(
        ["desk", "spam held", "share", "payments tickets", "inbox tickets", "other languages"],
        table,
    )


if __name__ == "__main__":
    with fresh_home():
        measure()
