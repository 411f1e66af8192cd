"""How accuracy climbs with confirmations: python benchmarks/learning.py FOLDER

FOLDER holds Banking77 (Casanueva et al. 2020) as train.csv, train_10.csv and test.csv. The desk
starts from train_10.csv. The other rows of train.csv, shuffled, stand for confirmed tickets, and
go through the service's champion and challenger test. test.csv decides nothing.
"""

import argparse
import csv
import random
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from common import fresh_home, print_table, with_interval

from firstread.desk.examples import Example, read_examples
from firstread.desk.schema import DeskSpec
from firstread.masking import mask
from firstread.readers.base import Reader
from firstread.readers.local.training.challenger import (
    Confirmed,
    run_challenge,
    score,
    split_confirmed,
)
from firstread.readers.local.training.trainer import ReaderTrainer
from firstread.starter import start_desk
from firstread.util.progress import QUIET
from firstread.util.statistics import Rate

ROUNDS = (250, 1_000, 2_000, 4_000)


def examples_in(path: Path, spec: DeskSpec) -> list[Example]:
    labels = spec.vocabularies[spec.main_fact]
    with path.open(encoding="utf-8", newline="") as lines:
        _, *rows = csv.reader(lines)
    return [
        Example(mask(text.strip()), {spec.main_fact: labels.parse(label)}, path.name)
        for text, label in rows
    ]


def measure(folder: Path, scratch: Path) -> Iterator[list[object]]:
    desk = start_desk(scratch / "desk", examples=folder / "train_10.csv")
    spec, own, store = desk.spec, read_examples(desk), ReaderTrainer(desk, QUIET)
    test = examples_in(folder / "test.csv", spec)
    started_with = {each.text for each in own}
    rest = [e for e in examples_in(folder / "train.csv", spec) if e.text not in started_with]
    random.Random(0).shuffle(rest)
    confirmed = [Confirmed(number, example) for number, example in enumerate(rest)]

    def accuracy(reader: Reader) -> str:
        return with_interval(Rate(score(spec, reader, test).themes_right, len(test)))

    reader, seen = store.open(), set()
    assert reader and not reader.model.note, "the encoder could not be downloaded"
    yield [0, 0, "", "", accuracy(reader)]
    train = partial(store.train_on, vectors_in=scratch / "learned")
    for count in ROUNDS:
        sides = split_confirmed(spec, own, confirmed[:count], seen)
        result = run_challenge(spec, own, sides, reader, train)
        if not result.objection:
            reader = train([*own, *(each.example for each in sides.both)])
            seen = {each.number for each in sides.both}
        scores = f"{result.old.themes_right} and {result.new.themes_right} of {len(sides.held)}"
        outcome = "rejected" if result.objection else "adopted"
        yield [f"{count:,}", f"{len(seen):,}", scores, outcome, accuracy(reader)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with fresh_home() as scratch:
        print_table(
            ["confirmations", "learnt", "held out: old and new right", "result", "test accuracy"],
            list(measure(arguments.folder, scratch)),
        )
    print(f"{time.process_time():.0f} s of CPU")
