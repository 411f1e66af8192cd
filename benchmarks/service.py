"""A real server, called over HTTP: python benchmarks/service.py [calls] [burst] [backfill]

It has the default reader. The clients and a mock Zendesk share this process, and the machine.
"""

import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from common import eval_rows, fresh_home, print_table
from inputs import Row, live_tickets, save
from served import (
    FIRSTREAD,
    Caller,
    Service,
    connected_helpdesk,
    gauge,
    peak_megabytes,
    serving,
    train_models,
    until_routed,
    use_store,
)

from firstread import load_desk

CALLS, WARM_UP = 500, 50
BURSTS, CLIENTS = (200, 2_000), 20
BACKFILL, URGENT_WHEN_IDLE = 10_000, 10
THINKING_SECONDS = 0.25
PATIENCE_SECONDS = 600


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def spread(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds) * 1000:,.0f} / {max(seconds) * 1000:,.0f}"


def calls(scratch: Path) -> None:
    """Each ticket goes both ways in turn, to processes that have not seen it."""
    desk, rows = load_desk(), []
    use_store(scratch / "calls")
    with serving() as service:
        caller = service.caller()
        for name, length in (("usual", 1), ("ten times as long", 10)):
            source, library, http = live_tickets(f"C{length}x"), [], []
            for row in islice(source, WARM_UP + CALLS // length):
                row["body"] += "".join(f"\n{more['body']}" for more in islice(source, length - 1))
                fields = {key: cell for key, cell in row.items() if key != "body"}
                library.append(timed(partial(desk.route, row["body"], **fields)))
                http.append(timed(partial(caller.api, "/route", row)))
            ours, theirs = (statistics.median(each[WARM_UP:]) * 1000 for each in (library, http))
            figures = ours, theirs, theirs - ours, max(5, 0.3 * ours), theirs / ours
            rows.append([name, *(f"{figure:.1f}" for figure in figures)])
    print_table(["one ticket, median ms", "library", "HTTP", "added", "allowed", "ratio"], rows)


def stored_lines(caller: Caller) -> Iterator[Row]:
    page = caller.api("/messages?limit=500")
    yield from page["items"]
    while page["next"]:
        page = caller.api(f"/messages?limit=500&cursor={page['next']}")
        yield from page["items"]


def one_burst(service: Service, sends: Sequence[Callable[[Caller], object]]) -> dict[str, str]:
    def client(place: int) -> tuple[list[float], float]:
        caller = service.caller()
        return [timed(partial(send, caller)) for send in sends[place::CLIENTS]], time.monotonic()

    watcher, began = service.caller(), time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(client, range(CLIENTS), timeout=PATIENCE_SECONDS)
        while gauge(watcher, "messages_total") < len(sends) or gauge(watcher, "messages_waiting"):
            assert time.monotonic() - began < PATIENCE_SECONDS, "some were never routed"
            service.agent.work()
            time.sleep(THINKING_SECONDS)
        ended = time.monotonic()
        waits, ends = zip(*clients, strict=True)
    statuses = Counter(line["status"] for line in stored_lines(watcher))
    pages = service.agent.seconds
    return {
        "acknowledged": f"{sum(map(len, waits)):,} in {max(ends) - began:.1f} s",
        "routed": f"{statuses['routed']:,} in {ended - began:.1f} s",
        "acknowledgement, ms": spread([wait for each in waits for wait in each]),
        **{f"{n}, ms": spread(pages[n]) if n in pages else "" for n in ("list", "confirm")},
        "peak MB": f"{peak_megabytes(service.pid):.0f}",
    }


def burst(scratch: Path) -> None:
    """Meanwhile an agent works on the board."""
    results = {}
    for size in BURSTS:
        rows = list(islice(live_tickets(f"B{size}x"), size))
        use_store(scratch / f"submissions-{size}")
        with serving() as service:
            sends = [partial(Caller.api, path="/tickets", row=row) for row in rows]
            results[f"{size:,} submissions"] = one_burst(service, sends)
        use_store(scratch / f"webhooks-{size}")
        with connected_helpdesk() as helpdesk, serving() as service:
            ids = [helpdesk.create(row["subject"], row["body"], row["from"]) for row in rows]
            sends = [partial(Caller.webhook, helpdesk=helpdesk, id=id) for id in ids]
            results[f"{size:,} webhooks"] = one_burst(service, sends)
    headings = [f"from {CLIENTS} clients (ms: median / worst)", *next(iter(results.values()))]
    print_table(headings, [[name, *each.values()] for name, each in results.items()])


def urgent_tickets() -> Iterator[Row]:
    gold = [row for row in eval_rows("payments") if row["gold"]["priority"] == "P1"]
    for n, row in enumerate(live_tickets("U")):
        yield row | {"subject": "", "body": f"{gold[n % len(gold)]['body']}\nRef U{n}"}


def backfill(scratch: Path) -> None:
    """From sending an urgent ticket to its being routed, while `import` runs beside the server."""
    file = save(islice(live_tickets("F"), BACKFILL), scratch / "backfill.jsonl")
    use_store(scratch / "backfill")
    with serving() as service:
        caller, urgent = service.caller(), urgent_tickets()

        def one() -> float:
            time.sleep(THINKING_SECONDS)
            service.agent.work()
            return timed(partial(until_routed, caller, next(urgent)))

        idle, busy = [one() for _ in range(URGENT_WHEN_IDLE)], []
        idle_pages, service.agent.seconds = service.agent.seconds, {}
        with subprocess.Popen([*FIRSTREAD, "import", file], stdout=subprocess.DEVNULL) as importing:
            began = time.monotonic()
            while importing.poll() is None:
                busy.append(one())
        assert not importing.returncode
    pages = {name: (idle_pages[name], service.agent.seconds[name]) for name in ("list", "confirm")}
    beside = f"beside an import of {BACKFILL:,}, which took {time.monotonic() - began:.0f} s"
    print_table(
        ["ms, median / worst", "idle", beside, "ratio of medians"],
        [
            [name, spread(a), spread(b), f"{statistics.median(b) / statistics.median(a):.1f}"]
            for name, (a, b) in {"an urgent ticket, until routed": (idle, busy), **pages}.items()
        ],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calls, burst, backfill)}
    with fresh_home() as scratch:
        train_models()
        for chosen in sys.argv[1:] or parts:
            parts[chosen](scratch)
