"""Measure what footers and banners change: python benchmarks/boilerplate.py

Both test sets are model-written, apart from the corpus that the line classifier learns from.
"""

import json
from collections import defaultdict
from typing import Any

from common import DATA, eval_rows, out_of, print_table, with_interval

from firstread import Routing, load_desk
from firstread.data import DESK_NAMES
from firstread.util.statistics import Rate


def rows_of(name: str) -> list[dict[str, Any]]:
    return list(map(json.loads, (DATA / "parts" / f"{name}.jsonl").read_bytes().splitlines()))


def outcome(routing: Routing) -> tuple[object, ...]:
    return routing.status, routing.queue, routing.priority, routing.suspected


def share(results: list[bool]) -> Rate:
    return Rate(sum(results), len(results))


def score_routings(name: str, each_gets: int = 12) -> None:
    """Each ticket comes from a stranger, alone, so that recurrence is no help."""
    desk, wrappers = load_desk(name), rows_of("boilerplate")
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


def score_own_words() -> None:
    desk = load_desk("payments")
    kept: dict[str, list[bool]] = defaultdict(list)
    dropped: dict[str, list[bool]] = defaultdict(list)
    for row in rows_of("own_words"):
        text = desk.route(row["text"], reader="keywords").text
        for kind in (row["kind"], "all"):
            kept[kind] += [words in text for words in row["keeps"]]
            dropped[kind] += [words not in text for words in row["drops"]]
    rows = [
        (kind, out_of(share(kept[kind])), out_of(share(dropped[kind]))) for kind in sorted(kept)
    ]
    print_table(("message", "own words kept", "boilerplate cut"), rows)


if __name__ == "__main__":
    for desk_name in DESK_NAMES:
        score_routings(desk_name)
    score_own_words()
