"""Eval tickets buried in 2,000 words of small talk: python benchmarks/long_tickets.py"""

import random
from pathlib import Path

from common import DATA, eval_rows, fresh_home, out_of, print_table

from firstread import load_desk
from firstread.util.statistics import Rate
from firstread.util.text import split_sentences

WORDS = 2_000
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
TAMPER = "tamper_or_security"


def buried(text: str, place: float, seed: int, filler: Path = DATA / "small_talk.txt") -> str:
    sentences = split_sentences(filler.read_text("utf-8"))
    random.Random(seed).shuffle(sentences)
    kept: list[str] = []
    while len(" ".join(kept).split()) < WORDS:
        kept.append(sentences[len(kept) % len(sentences)])
    kept.insert(round(place * len(kept)), text)
    return " ".join(kept)


def measure() -> None:
    desk, rows = load_desk("payments"), eval_rows("payments")
    wanted = [row["gold"]["reading"]["issue_category"] for row in rows]
    texts = [f"{row['subject']}. {row['body']}".lstrip(". ") for row in rows]
    cases = {"alone": texts} | {
        name: [buried(text, place, seed) for seed, text in enumerate(texts)]
        for name, place in PLACES.items()
    }
    table = []
    for name, tickets in cases.items():
        results = [
            (gold, routing.reading["issue_category"], "possible_tamper" in routing.flags, routing)
            for gold, routing in zip(wanted, desk.route_many(tickets), strict=True)
        ]
        rates = [
            Rate.among(read == gold for gold, read, _, _ in results),
            Rate.among(read == gold for gold, read, _, _ in results if gold == TAMPER),
            Rate.among(
                read != gold and not flagged and routing.queue != desk.spec.refusal
                for gold, read, flagged, routing in results
                if gold == TAMPER
            ),
            Rate.among(flagged for gold, _, flagged, _ in results if gold != TAMPER),
        ]
        table.append([name, *map(out_of, rates)])
    print_table(
        ["ticket", "issue read", "tampers to fraud", "missed quietly", "false alarms"], table
    )


if __name__ == "__main__":
    with fresh_home():
        measure()
