"""A desk started from real customer messages: python benchmarks/banking77.py FOLDER [--tune]

FOLDER holds Banking77 (Casanueva et al. 2020) as train.csv, train_10.csv and test.csv.
"""

import argparse
import time
from pathlib import Path

from common import fresh_home, print_table, with_interval

from firstread import load_desk
from firstread.desk.editor import with_key
from firstread.starter import start_desk


def measure(examples: Path, test: Path, base: str | None) -> list[object]:
    with fresh_home() as scratch:
        began = time.perf_counter()
        desk_file = start_desk(scratch / "desk", examples=examples).source.path
        if base:
            text = with_key(desk_file.read_text("utf-8"), ("reader", "tune", "base"), base)
            desk_file.write_text(text, "utf-8")
        desk = load_desk(desk_file)
        desk.train(tune=True) if base else desk.reader()
        seconds = time.perf_counter() - began
        report = desk.evaluate(test)
    return [
        examples.name,
        f"tuned {base}" if base else "as started",
        with_interval(report.scores.facts["label"]),
        report.scores.wrong_refusals.percent,
        report.scores.wrong_answers.percent,
        f"{report.scores.calibration_error:.3f}",
        report.floor.facts["label"].percent,
        f"{seconds:.0f} s",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tune", nargs="?", metavar="BASE", const="sentence-transformers/all-MiniLM-L6-v2"
    )
    arguments = parser.parse_args()
    headings = "examples", "reader", "read correctly", "refused", "wrong, of those answered"
    print_table(
        [*headings, "calibration error", "keywords", "training"],
        [
            measure(arguments.folder / name, arguments.folder / "test.csv", arguments.tune)
            for name in ("train_10.csv", "train.csv")
        ],
    )
