"""This checkout's speed beside another's: python benchmarks/against_release.py CHECKOUT

Make the other with `git worktree add ../released COMMIT`. Both run on this Python and its
libraries, each with a home and stores of its own. They take turns, and each figure is a median.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from common import fresh_home, print_table
from inputs import recent_tickets, save, threads_and_repeats
from processes import run_firstread
from served import Agent, serving, train_models, use_store

READERS = {"keywords": ("--reader", "keywords"), "default reader": ()}
WARM_UP = 3


@dataclass(frozen=True)
class Version:
    checkout: Path
    home: Path

    def activate(self) -> None:
        """Make the processes that start from now on run this version, on a new store."""
        os.environ.update(PYTHONPATH=str(self.checkout / "src"), FIRSTREAD_HOME=str(self.home))
        use_store(Path(mkdtemp(dir=self.home.parent)))

    def prepare(self) -> None:
        """Check that this version is the one that runs, and train and compile before timing."""
        self.activate()
        where = [sys.executable, "-c", "import firstread; print(firstread.__file__)"]
        if not Path(subprocess.check_output(where, text=True)).is_relative_to(
            self.checkout / "src"
        ):
            sys.exit(f"{self.checkout} is not a checkout of firstread")
        train_models()
        run_firstread("import", "The printer jams.")


def compared(name: str, measures: list[Callable[[], float]], rounds: int) -> list[str]:
    """Return a table row of the two medians and their ratio. Each side goes first in turn."""
    times: list[list[float]] = [[], []]
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            times[side].append(measures[side]() * 1000)
    other, this = map(statistics.median, times)
    row = [name, f"{other:,.1f}", f"{this:,.1f}", f"{this / other:.2f}"]
    print(*row, file=sys.stderr)
    return row


def time_command(version: Version, *arguments: object) -> float:
    version.activate()
    return run_firstread(*arguments).seconds


def command_rows(versions: list[Version], files: dict[str, Path], rounds: int) -> list[list[str]]:
    rows = []
    for command, *options in (["route", "--format", "jsonl"], ["import"]):
        for reader, choice in READERS.items():
            for name, file in files.items():
                arguments = command, file, *options, *choice
                measures = [partial(time_command, version, *arguments) for version in versions]
                rows.append(compared(f"{command}, {reader}, {name}", measures, rounds))
    return rows


def time_page(agent: Agent, urls: Iterator[str]) -> float:
    began = time.perf_counter()
    agent.page("page", next(urls))
    return time.perf_counter() - began


def board_rows(versions: list[Version], file: Path, size: int, rounds: int) -> list[list[str]]:
    # More than a third of the messages open a ticket, so these numbers exist.
    numbers = [1 + n * (size // 3) // rounds for n in range(rounds)]
    pages = {
        "list": ["/"] * rounds,
        "search, common word": ["/?q=the"] * rounds,
        "search, rare word": [f"/?q=M{size}x{5 * (n // 5) + 1}" for n in numbers],
        "ticket page": [f"/tickets/{n}" for n in numbers],
    }
    with ExitStack() as servers:
        agents = []
        for version in versions:
            version.activate()
            run_firstread("import", file)
            agents.append(servers.enter_context(serving()).agent)
        rows = []
        for name, urls in pages.items():
            for agent in agents * WARM_UP:
                assert "/tickets/" in agent.page("warm-up", urls[0]), f"{name} shows no ticket"
            measures = [partial(time_page, agent, iter(urls)) for agent in agents]
            rows.append(compared(f"board, {name}", measures, rounds))
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--small", type=int, default=20, help="messages in the small input")
    parser.add_argument("--large", type=int, default=3_000, help="messages in the other inputs")
    parser.add_argument("--rounds", type=int, default=5, help="timings of each command")
    parser.add_argument("--requests", type=int, default=100, help="timings of each page")
    options = parser.parse_args()
    # Otherwise only the checkout that has been used before would start from bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["FIRSTREAD_DATABASE_URL"] = ""
    now, small, large = datetime.now(UTC), options.small, options.large
    with fresh_home() as scratch:
        versions = [
            Version(options.checkout.resolve(), scratch / "other"),
            Version(Path(__file__).resolve().parents[1], scratch / "this"),
        ]
        for version in versions:
            version.prepare()
        threads = save(threads_and_repeats(large, now), scratch / "threads.jsonl")
        files = {
            f"{small:,} tickets": save(recent_tickets(small, now), scratch / "small.jsonl"),
            f"{large:,} tickets": save(recent_tickets(large, now), scratch / "large.jsonl"),
            f"{large:,} with threads and repeats": threads,
        }
        rows = command_rows(versions, files, options.rounds)
        rows += board_rows(versions, threads, large, options.requests)
    print_table(["median, ms", versions[0].checkout.name, "this checkout", "ratio"], rows)


if __name__ == "__main__":
    main()
