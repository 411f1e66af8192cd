"""How much spam each desk holds, and how many people: python benchmarks/spam.py [PATH]

PATH holds desks/issues-* and mail/spamassassin. docs/benchmarks.md has their sources.
"""

import argparse
import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common import DATA, eval_rows, fresh_home, out_of, print_table, with_interval

import firstread
from firstread import data, limits
from firstread.util.statistics import Rate

# Ham is a person's unless its sender's name is that of a feed, a robot or a list's own address.
ROBOT = re.compile(r"(?:rssfeeds|nobody|.*-(?:daemon|robot|admin|request))@")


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


def measure_public(root: Path) -> None:
    issues = []
    for path in sorted(root.glob("desks/issues-*/*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            issues += [row["text"] for row in csv.DictReader(file)]
    rows = [{"body": text, "from": f"p{n}@example.invalid"} for n, text in enumerate(issues)]
    table = []
    for name in data.DESK_NAMES:
        desk = firstread.load_desk(name)
        routed = list(desk.route_many(rows, reader=None if name == "inbox" else "keywords"))
        spam, ham = (
            list(desk.route_many(root / "mail" / "spamassassin" / kind, reader="keywords"))
            for kind in ("spam", "ham")
        )
        people = [each for each in ham if not ROBOT.match(each.sender or "")]
        rates = [
            *(
                Rate.among(each.status == "held" for each in of)
                for of in (spam, people, ham, routed)
            ),
            Rate.among("payment_data_masked" in each.flags for each in routed),
        ]
        critical = Rate.among(each.priority == "critical" for each in routed)
        table.append([name, *map(out_of, rates), out_of(critical) if name == "inbox" else ""])
    headings = ["real spam held", "people's ham held", "all ham held", "issues held"]
    print_table(["desk", *headings, "issues with payment data", "issues critical"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?")
    public = parser.parse_args().path
    csv.field_size_limit(limits.TEXT_CHARACTERS)
    with fresh_home():
        measure()
        if public:
            measure_public(public)
