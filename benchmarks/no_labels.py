"""Starting with no labels: python benchmarks/no_labels.py FOLDER [DESK ...]

A desk is started from its labels' names, and then from those and its training file's texts without
their labels. The data set's labels then stand for a lead's, on the tickets that `suggest` picks.
"""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from common import fresh_home, print_table
from real_desks import Split, firstread, read_rows, save_tickets, score, splits

DESKS = "banking77-all", "complaints", "chat-mattress", "chat-games"
MOST_UNLABELLED = 4_000
ROUNDS = 4
# A fifth of a smaller desk's tickets.
MOST_LABELS = 200


def stages(split: Split, scratch: Path) -> Iterator[tuple[str, Path]]:
    """Yield each desk with what it has learnt from."""
    rows = read_rows(split.train)
    (names := scratch / "names.txt").write_text("\n".join(sorted({row["label"] for row in rows})))
    firstread("init", desk := scratch / f"{split.name}-names", "--themes", names)
    yield "names", desk

    rows = random.Random(0).sample(rows, min(len(rows), MOST_UNLABELLED))
    tickets = save_tickets(rows, scratch / "unlabelled.jsonl")
    firstread("init", desk := scratch / split.name, "--themes", names, "--tickets", tickets)
    yield f"and {len(rows):,} unlabelled", desk

    count = min(MOST_LABELS, len(rows) // 5) // ROUNDS
    for turn in range(ROUNDS):
        lines = firstread("suggest", "--desk", desk, "--count", count, "--format", "jsonl")
        asked = map(json.loads, lines.split("\n")[:-1])
        answers = (json.dumps(row | {"label": rows[int(row["id"])]["label"]}) for row in asked)
        (desk / f"examples-{turn}.jsonl").write_text("\n".join(answers))
    yield f"and {count * ROUNDS} labels", desk


def main(folder: Path, names: list[str], scratch: Path) -> None:
    table = []
    for split in splits(folder):
        for stage, desk in stages(split, scratch) if split.name in names else ():
            s = score(read_rows(*split.tests), desk)
            shares = (f"{each:.1%}" for each in (s.accuracy, s.routed_rightly, s.refused))
            table.append([split.name, stage, *shares, f"{s.calibration_error:.3f}"])
            print(*table[-1], sep=" | ", file=sys.stderr)
    headings = "desk", "learnt from", "accuracy", "routed rightly", "refused", "calibration error"
    print_table(headings, table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("desks", nargs="*", default=DESKS)
    arguments = parser.parse_args()
    with fresh_home() as scratch:
        main(arguments.folder, arguments.desks, scratch)
