"""Measure what footers and banners change: python benchmarks/boilerplate.py [FOLDER]

The folder holds boilerplate.jsonl and own_words.jsonl. Both folders in data/parts are
model-written. Design with the help of `development`, and leave `test`, the default, for the end.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from common import DATA, eval_rows, out_of, print_table, with_interval

from firstread import Routing, load_desk
from firstread.data import DESK_NAMES
from firstread.util.statistics import Rate


def rows_of(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def outcome(routing: Routing) -> tuple[object, ...]:
    return routing.status, routing.queue, routing.priority, routing.suspected


def share(results: list[bool]) -> Rate:
    return Rate(sum(results), len(results))


def score_routings(name: str, wrappers: list[dict[str, Any]], each_gets: int = 12) -> None:
    """Each ticket comes from a stranger, alone, so that recurrence is no help."""
    desk = load_desk(name)
    changed: dict[str, list[bool]] = defaultdict(list)
    held = 0
    for number, row in enumerate(eval_rows(name)):
        subject, body = row.get("subject", ""), row["body"]
        plain = desk.route(body, subject=subject)
        for turn in range(each_gets):
            wrapper = wrappers[(number + turn * len(wrappers) // each_gets) % len(wrappers)]
            text = "\n\n".join(filter(None, (wrapper["before"], body, wrapper["after"])))
            wrapped = desk.route(text, subject=subject)
            changed[wrapper["kind"]].append(outcome(wrapped) != outcome(plain))
            held += wrapped.status == "held" != plain.status
    changed["all"] = [each for results in changed.values() for each in results]
    print(f"{name}: {held} held for their boilerplate")
    rows = [(kind, out_of(share(r)), with_interval(share(r))) for kind, r in changed.items()]
    print_table(("boilerplate", "routings changed", "share"), rows)


def score_own_words(messages: list[dict[str, Any]]) -> None:
    desk = load_desk("payments")
    kept: dict[str, list[bool]] = defaultdict(list)
    dropped: dict[str, list[bool]] = defaultdict(list)
    for row in messages:
        text = desk.route(row["text"], reader="keywords").text or ""
        for kind in (row["kind"], "all"):
            kept[kind] += [words in text for words in row["keeps"]]
            dropped[kind] += [words not in text for words in row["drops"]]
    rows = [
        (kind, out_of(share(kept[kind])), out_of(share(dropped[kind]))) for kind in sorted(kept)
    ]
    print_table(("message", "own words kept", "boilerplate cut"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA / "parts" / "test")
    folder = parser.parse_args().folder
    for desk_name in DESK_NAMES:
        score_routings(desk_name, rows_of(folder / "boilerplate.jsonl"))
    score_own_words(rows_of(folder / "own_words.jsonl"))
