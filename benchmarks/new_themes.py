"""Whether the review finds intents that a desk was never taught.

python benchmarks/new_themes.py FOLDER [--seeds 0 1 2 3 4] [--words]

FOLDER holds Banking77 (Casanueva et al. 2020). A desk is started on three quarters of the intents
in train.csv, routes test.csv as one month, and is reviewed. No outcome or label reaches the review,
so every new theme waits, and is accepted as proposed. A dry run, in which people have sent each
refused ticket to a queue that suits its intent, shows which themes the review would make alone.
"""

import argparse
import csv
import json
import random
import re
import shutil
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from common import fresh_home, out_of, print_table
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from firstread import load_desk
from firstread.review.apply import approve
from firstread.review.changes import Change
from firstread.review.ledger import read_ledger
from firstread.review.monthly import run_review
from firstread.starter import start_desk
from firstread.util.statistics import Rate

MONTH = "2026-09"
NOW = datetime(2026, 10, 1, tzinfo=UTC)
PURITY, SHARE_HELD = 0.8, 0.5
LATER_TICKETS = 40

Row = dict[str, str]
Themes = dict[str, list[str]]


def recovered(themes: dict[str, list[str]], pile: dict[str, str]) -> dict[str, str]:
    """For each intent that one of the new themes stands for, that theme."""
    sizes, found = Counter(pile.values()), {}
    for theme, tickets in themes.items():
        intent, count = Counter(pile[ticket] for ticket in tickets).most_common(1)[0]
        if count >= PURITY * len(tickets) and count >= SHARE_HELD * sizes[intent]:
            found[intent] = theme
    return found


def start(scratch: Path, rows: list[Row], words: bool) -> Path:
    # Always the same folder, whose cached vectors then serve every seed.
    shutil.rmtree(folder := scratch / "desk", ignore_errors=True)
    (examples := scratch / "kept.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    file = start_desk(folder, examples=examples).source.path
    if words:
        file.write_text(re.sub(r"  encoder: .*\n", "", file.read_text("utf-8")), "utf-8")
    return folder


def review(folder: Path, month: list[Row]) -> tuple[Themes, Themes, dict[str, str]]:
    """The tickets of each proposed theme, of each that needs no lead, and each refusal's intent."""
    desk, ledger = load_desk(folder), folder.parent / "ledger.jsonl"
    routings = desk.route_many(
        {"id": str(n), "body": row["text"], "received": f"{MONTH}-{n % 30 + 1:02}T12:00:00Z"}
        for n, row in enumerate(month)
    )
    ledger.write_text("\n".join(json.dumps(each.to_dict()) for each in routings), "utf-8")
    periods, problems = read_ledger(ledger, desk.spec, MONTH)
    pile = {r.id: month[int(r.id)]["label"] for r in routings if r.queue == desk.spec.refusal}
    queues = list(desk.spec.queues)
    # A withheld intent has no queue, so people keep to one of the others for it.
    homes = {i: i if i in queues else random.Random(i).choice(queues) for i in pile.values()}
    routed = [replace(t, sent_to=homes.get(pile.get(t.id, ""))) for t in periods[0].tickets]
    with_people = [replace(periods[0], tickets=routed), *periods[1:]]
    alone = run_review(folder, with_people, now=NOW, dry_run=True).changes
    report = run_review(folder, periods, now=NOW, problems=problems)
    waiting = [c for c in report.proposals if c.status == "waiting" and c.kind == "create"]
    for change in waiting:
        approve(folder, str(change.id), lambda *_: periods, by="a simulated lead", now=NOW)
    return tickets_of(waiting), tickets_of(alone), pile


def tickets_of(changes: list[Change]) -> Themes:
    return {each.theme: each.evidence["tickets"] for each in changes if each.kind == "create"}


def is_pure(tickets: list[str], pile: dict[str, str]) -> bool:
    return max(Counter(map(pile.get, tickets)).values()) >= PURITY * len(tickets)


def measure(
    scratch: Path, train: list[Row], test: list[Row], seed: int, words: bool
) -> tuple[Rate | float, ...]:
    intents = sorted({row["label"] for row in train})
    withheld = set(random.Random(seed).sample(intents, len(intents) // 4))
    folder = start(scratch, [row for row in train if row["label"] not in withheld], words)
    themes, alone, pile = review(folder, test)
    found = {i: theme for i, theme in recovered(themes, pile).items() if i in withheld}
    # A ticket that joined no theme is a cluster of its own.
    theme_of = {ticket: theme for theme, tickets in themes.items() for ticket in tickets}
    truth, given = list(pile.values()), [theme_of.get(ticket, ticket) for ticket in pile]
    sizes = Counter(truth)
    unseen = random.Random(0).sample(train, len(train))
    later = [r for i in found for r in [r for r in unseen if r["label"] == i][:LATER_TICKETS]]
    routings = load_desk(folder).route_many({"body": row["text"]} for row in later)
    commonest = (Counter(map(pile.get, each)).most_common(1)[0][0] for each in themes.values())
    return (
        Rate(len(found), len(withheld)),
        Rate.among(sizes[intent] >= 5 for intent in withheld),
        Rate.among(intent in withheld for intent in commonest),
        normalized_mutual_info_score(truth, given),
        adjusted_rand_score(truth, given),
        Rate.among(r.queue == found[row["label"]] for row, r in zip(later, routings, strict=True)),
        Rate(len(alone), len(themes)),
        Rate.among(is_pure(tickets, pile) for tickets in alone.values()),
    )


def shown(cell: Rate | float) -> str:
    return out_of(cell) if isinstance(cell, Rate) else f"{cell:.2f}"


def pooled(column: tuple) -> Rate | float:
    if isinstance(column[0], Rate):
        return Rate(sum(rate.count for rate in column), sum(rate.of for rate in column))
    return mean(column)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--words", action="store_true", help="a desk without an encoder")
    given = parser.parse_args()
    train, test = (
        list(csv.DictReader((given.folder / name).open(encoding="utf-8", newline="")))
        for name in ("train.csv", "test.csv")
    )
    with fresh_home() as scratch:
        rows = {seed: measure(scratch, train, test, seed, given.words) for seed in given.seeds}
    rows["all"] = tuple(map(pooled, zip(*rows.values(), strict=True)))
    headings = ["seed", "recovered", "with 5 or more refusals", "new themes of a withheld intent"]
    headings += ["NMI", "ARI", "later tickets routed to their new theme"]
    print_table(
        [*headings, "made alone, given people's routing", "of those, of one intent"],
        [[seed, *map(shown, row)] for seed, row in rows.items()],
    )


if __name__ == "__main__":
    main()
