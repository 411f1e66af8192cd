"""Each feature at a usual size and at ten times that: python benchmarks/features.py [WORD]

Every figure is of a whole process. With WORD, only the features whose names have it are timed.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import mkdtemp

import inputs as make
from common import fresh_home, print_table
from inputs import MONTH, Row, save
from processes import Cost, run_firstread, run_python

from firstread import load_desk
from firstread.desk.examples import read_examples
from firstread.starter import start_desk

# The quickest reader, so that it hides nothing of the feature that is being timed.
KEYWORDS = "--reader", "keywords"
JSONL = "--format", "jsonl"
FEW = 1_000

Feature = Callable[[int, Path], Cost]


def routing(
    name: str, *options: str, rows: Callable[[int], Iterable[Row]] = make.tickets
) -> Feature:
    return lambda n, folder: run_firstread("route", save(rows(n), folder / name), *options)


def beside(option: str, table: Callable[[int], Iterable[Row]], rows: Callable) -> Feature:
    def measure(n: int, folder: Path) -> Cost:
        tickets, other = save(rows(FEW), folder / "t.jsonl"), save(table(n), folder / "other.csv")
        return run_firstread("route", tickets, option, other, *KEYWORDS, *JSONL)

    return measure


def library(call: str) -> Feature:
    code = (
        "import firstread, json, pathlib, sys\n"
        f"desk, path = firstread.load_desk(), pathlib.Path(sys.argv[1])\n{call}"
    )
    return lambda n, folder: run_python("-c", code, save(make.tickets(n), folder / "t.jsonl"))


def training(n: int, folder: Path) -> Cost:
    examples = read_examples(load_desk().folder)
    rows = ({"text": e.text, "label": e.facts["issue_category"]} for e in examples)
    chosen = list(rows)[:: len(examples) // n][:n]
    return train_on(chosen, folder)


def train_on(rows: Iterable[Row], folder: Path) -> Cost:
    start_desk(folder / "desk", examples=save(rows, folder / "past.csv"))
    return run_firstread("train", "--desk", folder / "desk")


def scoring(n: int, folder: Path) -> Cost:
    return run_firstread("eval", save(make.tickets(n, gold=True), folder / "gold.jsonl"))


def judging(n: int, folder: Path) -> Cost:
    findings = save(make.findings(n), folder / "findings.jsonl")
    return run_firstread("judge", findings, "--now", "2026-10-01T00:00:00Z", *JSONL)


def on_a_ledger(command: str, *options: str) -> Feature:
    def measure(n: int, folder: Path) -> Cost:
        rows = (row | row.pop("gold")["reading"] for row in make.tickets(n, gold=True))
        lines = (line.to_dict() for line in load_desk().route_each(rows, reader="given"))
        ledger = save(make.with_outcomes(lines), folder / "ledger.jsonl")
        return run_firstread(command, "--desk", "payments", "--ledger", ledger, *options)

    return measure


FEATURES: dict[str, tuple[int, Feature]] = {
    "route": (10_000, routing("t.jsonl", *JSONL)),
    "route, library": (2_000, library("for _ in desk.route_each(path): pass")),
    "route, library, a call each": (
        500,
        library("for row in map(json.loads, path.open()): desk.route(row['body'])"),
    ),
    "route --stream": (500, routing("t.jsonl", "--stream")),
    **{
        f"input, {kind}": (2_000, routing(f"t.{kind}", *KEYWORDS, *JSONL))
        for kind in ("jsonl", "json", "csv", "xlsx")
    },
    "input, mbox": (FEW, routing("t.mbox", *KEYWORDS, *JSONL)),
    "input, folder of eml": (FEW, routing("mail", *KEYWORDS, *JSONL)),
    "output, csv": (2_000, routing("t.jsonl", *KEYWORDS, "--format", "csv")),
    "output, table": (2_000, routing("t.jsonl", *KEYWORDS)),
    "masking": (2_000, routing("t.jsonl", *KEYWORDS, *JSONL, rows=make.with_cards)),
    "matching, by devices": (20_000, beside("--customers", make.devices, make.strangers)),
    "history, by rows": (100_000, beside("--history", make.history, make.tickets)),
    "train, by examples": (300, training),
    "train, in 200 themes": (2_000, lambda n, folder: train_on(make.themed(n, 200), folder)),
    "eval": (FEW, scoring),
    "replay": (5_000, on_a_ledger("replay")),
    "review": (5_000, on_a_ledger("review", "--month", MONTH, "--dry-run")),
    "judge": (10_000, judging),
}


def row_of(name: str, size: int, feature: Feature, scratch: Path) -> list[object]:
    small, large = (feature(n, Path(mkdtemp(dir=scratch))) for n in (size, size * 10))
    print(name, small, large, file=sys.stderr)
    costs = (f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in (small, large))
    return [name, f"{size:,}", *costs, f"{large.seconds / small.seconds:.1f}"]


if __name__ == "__main__":
    word = "".join(sys.argv[1:])
    with fresh_home() as scratch:
        # The reader and the spam filter are trained once, before anything is timed.
        run_firstread("route", save(make.strangers(1), scratch / "first.mbox"))
        print_table(
            ["feature", "size", "at that size", "at ten times", "times as long"],
            [row_of(name, *each, scratch) for name, each in FEATURES.items() if word in name],
        )
