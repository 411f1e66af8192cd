"""`firstread route`, whole process, against sentence-transformers: python benchmarks/speed.py

The tickets are the payments eval file's, which the reader has not been trained on. Each is used ten
times, with its own reference and serial, so that no two texts are the same.

With the FOLDER that real_desks.py takes, they are the test files of the desks with long tickets.
"""

import os
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from common import fresh_home, print_table
from inputs import save, whole_rows
from peers import MINILM
from processes import Cost, run_firstread
from real_desks import ISSUES, read_rows, save_tickets, splits

from firstread.encoders import ENGLISH_ENCODER
from firstread.message import join_text

TICKETS = 2_000
ROUNDS = 3


def race(
    arguments: Sequence[object], texts: Sequence[str], peer: str, peer_rounds: int
) -> tuple[Cost, float]:
    """Return the median cost of a command, and the median seconds that the peer takes to encode."""
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(peer, device="cpu")
    encoder.encode(texts[:8])
    ours, theirs = [], []
    for number in range(ROUNDS):
        ours.append(run_firstread(*arguments))
        if number < peer_rounds:
            began = time.perf_counter()
            encoder.encode(texts)
            theirs.append(time.perf_counter() - began)
    return sorted(ours)[ROUNDS // 2], statistics.median(theirs)


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def payments(scratch: Path) -> None:
    tickets = list(whole_rows(TICKETS))
    texts = [join_text(str(row["subject"]), str(row["body"])) for row in tickets]
    route = "route", save(tickets, scratch / "tickets.jsonl"), "--format", "jsonl"
    first = run_firstread(*route)
    usual, peer = race(route, texts, MINILM, ROUNDS)
    runs = {
        "firstread route, whole process": usual,
        "the same on first use, training included": first,
        "sentence-transformers, encoding alone": (peer, None),
    }
    print_table(
        [f"{TICKETS:,} tickets", "seconds", "a second", "times as fast", "peak MB"],
        [
            [name, f"{s:.2f}", f"{TICKETS / s:,.0f}", f"{peer / s:.1f}", f"{mb:.0f}" if mb else ""]
            for name, (s, mb) in runs.items()
        ],
    )


def real_desks(folder: Path, scratch: Path) -> None:
    table = []
    for name, train, tests in splits(folder):
        if name in (*ISSUES, "complaints"):
            desk, rows = scratch / name, read_rows(*tests)
            run_firstread("init", desk, "--examples", train)
            training = run_firstread("train", "--desk", desk)
            tickets = save_tickets(rows, desk.with_suffix(".jsonl"))
            route = "route", tickets, "--desk", desk, "--format", "jsonl"
            # Once first, in case a ticket in another language starts a training.
            first = run_firstread(*route)
            ours, peer = race(route, [row["text"] for row in rows], ENGLISH_ENCODER, 1)
            with one_core():
                alone = run_firstread(*route)
            peaks = ours.megabytes, alone.megabytes, max(training.megabytes, first.megabytes)
            times = f"{ours.seconds:.1f} s", f"{peer:.0f} s", f"{peer / ours.seconds:.1f}"
            table.append([name, len(rows), *times, *(f"{peak:.0f}" for peak in peaks)])
            print(*table[-1], sep=" | ", file=sys.stderr)
    headings = "desk", "tickets", "route", "the peer", "times as fast"
    print_table([*headings, "peak MB", "on one core", "in training"], table)


if __name__ == "__main__":
    with fresh_home() as scratch:
        if sys.argv[1:]:
            real_desks(Path(sys.argv[1]), scratch)
        else:
            payments(scratch)
