"""`firstread route`, whole process, against sentence-transformers: python benchmarks/speed.py

The tickets are the payments eval file's, which the reader has not been trained on. Each is used ten
times, with its own reference and serial, so that no two texts are the same.
"""

import statistics
import time
from pathlib import Path

from common import fresh_home, print_table
from inputs import save, whole_rows
from peers import MINILM
from processes import run_firstread

from firstread.message import join_text

TICKETS = 2_000
ROUNDS = 3


def main(scratch: Path) -> None:
    from sentence_transformers import SentenceTransformer

    tickets = list(whole_rows(TICKETS))
    texts = [join_text(str(row["subject"]), str(row["body"])) for row in tickets]
    path = save(tickets, scratch / "tickets.jsonl")
    first = run_firstread("route", path, "--format", "jsonl")
    encoder = SentenceTransformer(MINILM, device="cpu")
    encoder.encode(texts[:64])
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(run_firstread("route", path, "--format", "jsonl"))
        began = time.perf_counter()
        encoder.encode(texts)
        theirs.append(time.perf_counter() - began)
    usual, peer = sorted(ours)[ROUNDS // 2], statistics.median(theirs)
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


if __name__ == "__main__":
    with fresh_home() as scratch:
        main(scratch)
