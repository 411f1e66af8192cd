"""What the benchmarks share."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from firstread.util.statistics import Rate

DATA = Path(__file__).parent / "data"


@contextmanager
def fresh_home() -> Iterator[Path]:
    """A scratch folder, in which nothing has been trained."""
    with TemporaryDirectory() as scratch:
        os.environ["FIRSTREAD_HOME"] = str(Path(scratch, "home"))
        yield Path(scratch)


def eval_rows(desk: str, file: str = "eval") -> list[dict[str, Any]]:
    with (DATA / desk / f"{file}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def with_interval(rate: Rate) -> str:
    if not rate.interval:
        return "n/a"
    return f"{rate.percent} ({rate.interval[0]:.1%} to {rate.interval[1]:.1%})"


def out_of(rate: Rate) -> str:
    return f"{rate.count} of {rate.of}"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
