"""Twelve monthly reviews of a simulated desk: with planted faults, and without.

python -m benchmarks.review [--seeds 20] [--first-seed 0] [--volumes 200 12000]
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import out_of, print_table
from benchmarks.review_world import KINDS, Fault, World, plant, training_lines
from firstread import data
from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.review.apply import approve
from firstread.review.changes import Change
from firstread.review.monthly import run_review
from firstread.review.periods import Period, Window, months_needed
from firstread.review.report import Report
from firstread.util.statistics import Rate

MONTHS, ALLOWED_MONTHS = 12, 3
LEAD = "a simulated lead"


def year(world: World, faults: list[Fault]) -> list[list[Change]]:
    """Each month's changes, under which the next is routed. A lead accepts every one that waits."""
    rules = (data.DESKS / "payments" / "desk.yaml").read_text("utf-8")
    periods: list[Period] = []
    changes = []
    with TemporaryDirectory() as desk:
        Path(desk, "desk.yaml").write_text(re.sub(r"  tuned.*\n", "", rules), "utf-8")
        Path(desk, "examples.jsonl").write_text(training_lines(), "utf-8")
        spec = read_desk(desk).spec
        for number in range(MONTHS):
            window = Window.of_month(f"2026-{number + 1:02}", spec.zone)
            periods = [world.month(number, window, spec), *periods][: months_needed(spec)]
            report = run_review(desk, periods, now=window.end)
            changes.append([*report.changes, *accepted(desk, report, periods)])
            spec = read_desk(desk).spec if changes[-1] else spec
            for fault in faults:
                for change in changes[-1]:
                    if change.kind in ("split", "create") and fixes(change, fault, world):
                        world.learnt[fault.kind] = (change.others or (change.theme,))[0]
    return changes


def accepted(desk: str, report: Report, periods: list[Period]) -> Iterator[Change]:
    for change in report.proposals:
        if change.status == "waiting":
            # An earlier change of the month may have edited the same place.
            with suppress(InputError):
                yield approve(desk, str(change.id), lambda *_: periods, by=LEAD, now=change.at)


def fixes(change: Change, fault: Fault, world: World) -> bool:
    """Whether it is the right change, to the right theme."""
    if fault.kind in ("split", "create") and change.kind == fault.kind:
        tickets = change.evidence.get("tickets", ())
        ours = Rate.among(id in world.planted[fault.kind] for id in tickets)
        return (ours.share or 0) >= 0.8
    if fault.kind == "merge":
        return change.kind == "merge" and {change.theme, *change.others} == set(fault.themes)
    if change.theme not in fault.themes:
        return False
    if fault.kind == "both at once":
        return change.evidence.get("condition") in ({"channel": ["phone"]}, {"channel": ["chat"]})
    kinds = {"under-graded": "raise", "over-graded": "lower"}
    return change.kind == kinds.get(fault.kind, fault.kind) and not change.evidence.get("condition")


def simulate(volume: int, seeds: range, verbose: bool) -> dict[str, str]:
    found, changed, strays = Counter[str](), 0, 0
    unaided: list[bool] = []
    for seed in seeds:
        healthy = year(World(random.Random(f"healthy {seed}"), volume, []), [])
        changed += sum(map(bool, healthy))
        faults = plant(rng := random.Random(f"faulty {seed}"))
        faulty = year(world := World(rng, volume, faults), faults)
        unaided += [c.by != LEAD for month in faulty for c in month if c.new_theme]
        missed = []
        for fault in faults:
            in_time = faulty[fault.start : fault.start + ALLOWED_MONTHS]
            if any(fixes(change, fault, world) for month in in_time for change in month):
                found[fault.kind] += 1
            else:
                missed.append(fault)
        stray = [
            change
            for number, month in enumerate(faulty)
            for change in month
            if not any(
                change.theme in fault.themes or fixes(change, fault, world)
                for fault in faults
                if fault.start <= number
            )
        ]
        strays += len({change.month for change in stray})
        if verbose:
            wrong = [f"{c.month} {c.summary}" for month in (*healthy, stray) for c in month]
            print(
                f"{volume} a month, seed {seed}: missed {missed}, uncalled for {wrong}", flush=True
            )
    months = MONTHS * len(seeds)
    return {f"found: {kind}": out_of(Rate(found[kind], len(seeds))) for kind in KINDS} | {
        "new themes that needed no lead": out_of(Rate.among(unaided)),
        "months in which a healthy desk was changed": out_of(Rate(changed, months)),
        "months in which a faulty desk's sound themes were": out_of(Rate(strays, months)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--volumes", type=int, nargs="+", default=[200, 12_000])
    parser.add_argument("--verbose", action="store_true", help="list each miss and stray change")
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    columns = [simulate(volume, seeds, given.verbose) for volume in given.volumes]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["", *(f"{volume:,} tickets a month" for volume in given.volumes)], rows)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
