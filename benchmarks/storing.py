"""Import, export and reports, at a usual size and ten times that: python benchmarks/storing.py

Commands are timed as whole processes, with the default reader. Reports are asked of a real server,
each time for other dates, which take in every ticket.
"""

import argparse
import statistics
from datetime import UTC, datetime, timedelta
from pathlib import Path

from common import fresh_home, print_table
from inputs import RECENT, history, recent_tickets, save
from processes import Cost, run_firstread
from served import peak_megabytes, serving, train_models, use_store

REPORTS = ("themes", "queues", "priorities", "clocks", "corrections", "repeats")
ROUNDS = 5


def costs_at(size: int, scratch: Path) -> dict[str, Cost]:
    now = datetime.now(UTC)
    file = save(recent_tickets(size, now), scratch / f"{size}.jsonl")
    use_store(scratch / f"past-{size}")
    past = run_firstread("import", "--history", save(history(size), scratch / f"{size}.csv"))
    use_store(scratch / f"store-{size}")
    costs = {
        "route": run_firstread("route", file, "--format", "jsonl"),
        "import": run_firstread("import", file),
        "import --history": past,
        "export": run_firstread("export"),
    }
    with serving() as service:
        for turn in range(ROUNDS):
            first = (now - RECENT - timedelta(days=1 + turn)).date()
            for name in REPORTS:
                service.agent.page(name, f"/reports?show={name}&from={first}")
        peak = peak_megabytes(service.pid)
    times = service.agent.seconds
    return costs | {f"report, {n}": Cost(statistics.median(times[n]), peak) for n in REPORTS}


def main(size: int, scratch: Path) -> None:
    small, large = costs_at(size, scratch), costs_at(10 * size, scratch)
    print_table(
        ["tickets", f"{size:,}", f"{10 * size:,}", "times as long"],
        [
            [
                name,
                *(f"{c[name].seconds:.3g} s, {c[name].megabytes:.0f} MB" for c in (small, large)),
                f"{large[name].seconds / small[name].seconds:.1f}",
            ]
            for name in small
        ]
        + [
            [
                "import's share of route's throughput",
                *(f"{c['route'].seconds / c['import'].seconds:.0%}" for c in (small, large)),
                "",
            ]
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2_500)
    usual = parser.parse_args().size
    with fresh_home() as scratch:
        train_models()
        main(usual, scratch)
