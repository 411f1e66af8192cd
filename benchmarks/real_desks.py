"""Other people's tickets, with default settings: python benchmarks/real_desks.py FOLDER [DESK ...]

FOLDER holds `banking77` and `desks`, as docs/benchmarks.md describes. Each desk is started with
`init --examples` from its training file, and routes its test file.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from common import fresh_home, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from firstread.util.statistics import calibration_error

ISSUES = "issues-react", "issues-tensorflow", "issues-bitcoin"
DESKS = *ISSUES, "complaints", "it-desk", "chat-mattress", "chat-games"
LANGUAGES = "de", "it", "tr", "zh"
REFUSAL = "NEEDS_HUMAN_TRIAGE"


class Split(NamedTuple):
    name: str
    train: Path
    tests: Sequence[Path]


class Scores(NamedTuple):
    """Of the rows that have a label, apart from `stopped`, which is of those that have none."""

    accuracy: float
    macro_f1: float
    routed_rightly: float
    small_routed_rightly: float
    """Of the rows outside the largest theme."""
    refused: float
    calibration_error: float
    baseline_accuracy: float
    baseline_f1: float
    stopped: float


def splits(folder: Path) -> Iterator[Split]:
    desks, banking = folder / "desks", folder / "banking77"
    for name in DESKS:
        yield Split(name, desks / name / "train.csv", [desks / name / "test.csv"])
    yield Split("banking77-ten", banking / "train_10.csv", [banking / "test.csv"])
    yield Split("banking77-all", banking / "train.csv", [banking / "test.csv"])
    tests = [desks / "languages" / f"test-{code}.csv" for code in LANGUAGES]
    yield Split("languages", desks / "languages" / "train.csv", tests)


def read_rows(*paths: Path) -> list[dict[str, str]]:
    csv.field_size_limit(sys.maxsize)
    rows = []
    for path in paths:
        with path.open(encoding="utf-8", newline="") as stream:
            rows += csv.DictReader(stream)
    return rows


def firstread(*arguments: object) -> str:
    """Status 1 means that a row was unusable, which is then scored as a miss."""
    command = [sys.executable, "-m", "firstread", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def save_tickets(rows: Sequence[dict[str, str]], path: Path) -> Path:
    """Write the texts without their labels."""
    lines = (json.dumps({"id": str(n), "body": row["text"]}) + "\n" for n, row in enumerate(rows))
    path.write_text("".join(lines), "utf-8")
    return path


def baseline(train: Sequence[dict[str, str]], texts: Sequence[str]) -> list[str]:
    """A linear SVM on the TF-IDF of words, word pairs and character n-grams."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    labelled = [row for row in train if row["label"]]
    model = make_pipeline(features, LinearSVC(random_state=0))
    model.fit([row["text"] for row in labelled], [row["label"] for row in labelled])
    return list(model.predict(texts))


def score(rows: Sequence[dict[str, str]], desk: Path, train: Path | None = None) -> Scores:
    """The baseline learns from `train`. Without that, it answers nothing."""
    tickets = save_tickets(rows, desk.with_suffix(".jsonl"))
    lines = firstread("route", tickets, "--desk", desk, "--format", "jsonl").split("\n")[:-1]
    by_id = {each["id"]: each for each in map(json.loads, lines)}
    routed = [(row, by_id.get(str(n), {})) for n, row in enumerate(rows)]
    inside = [(row, routing) for row, routing in routed if row["label"]]
    outside = [routing for row, routing in routed if not row["label"]]

    wanted = [row["label"] for row, _ in inside]
    read = [(routing.get("reading") or {}).get("label") or "" for _, routing in inside]
    queues = [routing.get("queue") or REFUSAL for _, routing in inside]
    confidences = [routing.get("confidence") or 0 for _, routing in inside]
    texts = [row["text"] for row, _ in inside]
    plain = baseline(read_rows(train), texts) if train else [""] * len(texts)
    largest = statistics.mode(wanted)
    stopped = sum((routing.get("queue") or REFUSAL) == REFUSAL for routing in outside)
    return Scores(
        accuracy_score(wanted, read),
        macro_f1(wanted, read),
        accuracy_score(wanted, queues),
        accuracy_score(wanted, queues, sample_weight=[label != largest for label in wanted]),
        queues.count(REFUSAL) / len(queues),
        calibration_error(zip(confidences, map(str.__eq__, wanted, read), strict=True)),
        accuracy_score(wanted, plain),
        macro_f1(wanted, plain),
        stopped / len(outside) if outside else float("nan"),
    )


def macro_f1(wanted: Sequence[str], read: Sequence[str]) -> float:
    """Over every label that is right for a row or chosen for one, as scikit-learn has it."""
    labels = sorted({*wanted, *read} - {""})
    return f1_score(wanted, read, labels=labels, average="macro", zero_division=0)


def measure(split: Split, scratch: Path, tune: bool) -> tuple[Scores, float]:
    desk, began = scratch / split.name, time.perf_counter()
    firstread("init", desk, "--examples", split.train)
    firstread("train", "--desk", desk, *["--tune"] * tune)
    seconds = time.perf_counter() - began
    return score(read_rows(*split.tests), desk, split.train), seconds


def cells(name: str, s: Scores, seconds: float) -> list[str]:
    return [
        name,
        f"{s.accuracy:.1%}, {s.macro_f1:.3f}",
        f"{s.baseline_accuracy:.1%}, {s.baseline_f1:.3f}",
        f"{s.routed_rightly:.1%}",
        f"{s.small_routed_rightly:.1%}",
        f"{s.refused:.1%}",
        f"{s.stopped:.0%}".replace("nan%", ""),
        f"{s.calibration_error:.3f}",
        f"{seconds:.0f} s",
    ]


def main(folder: Path, names: Sequence[str], tune: bool, scratch: Path) -> None:
    results = {}
    for split in splits(folder):
        if split.name in names or not names:
            results[split.name] = measure(split, scratch, tune)
            print(*cells(split.name, *results[split.name]), sep=" | ", file=sys.stderr)
    if results.keys() >= set(ISSUES):
        scores, seconds = zip(*(results[name] for name in ISSUES), strict=True)
        mean = Scores(*map(statistics.fmean, zip(*scores, strict=True)))
        results = {"issues, mean of three": (mean, statistics.fmean(seconds)), **results}
    headings = "desk", "accuracy, macro F1", "TF-IDF", "routed rightly"
    headings += "outside the largest theme", "refused"
    print_table(
        [*headings, "out of scope, stopped", "calibration error", "training"],
        [cells(name, *result) for name, result in results.items()],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("desks", nargs="*", help="[default: all]")
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    with fresh_home() as scratch:
        main(arguments.folder, arguments.desks, arguments.tune, scratch)
