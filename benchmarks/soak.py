"""Whether a server grows under light, steady use: python benchmarks/soak.py [--minutes 20]

Each second brings a submission, a route call and a webhook, on a new connection. Every five, an
agent confirms a ticket, so the reader is retrained along the way. The first quarter is warm-up.
"""

import argparse
import statistics
import time

import psutil
from common import fresh_home, print_table
from inputs import live_tickets
from served import Service, connected_helpdesk, serving, train_models, use_store

AGENT_EVERY = 5
PARTS = 4


def gauges(process: psutil.Process) -> dict[str, float]:
    return {
        "memory, MB": process.memory_info().rss / 2**20,
        "threads": process.num_threads(),
        "network connections": len(process.net_connections()),
        "database connections": sum(f.path.endswith("-wal") for f in process.open_files()),
        "open files and sockets": process.num_fds(),
    }


def look_around(service: Service) -> None:
    service.agent.work()
    service.agent.page("report", "/reports")
    service.caller().send("/api/v1/metrics", None)


def main(seconds: int) -> None:
    rows, samples = live_tickets("S"), []
    with connected_helpdesk() as helpdesk, serving() as service:
        began = time.monotonic()
        for second in range(seconds):
            caller, row = service.caller(), next(rows)
            caller.webhook(helpdesk, helpdesk.create(row["subject"], row["body"], row["from"]))
            caller.api("/tickets", next(rows))
            caller.api("/route", next(rows))
            del caller
            if second % AGENT_EVERY == 0:
                look_around(service)
            time.sleep(max(0, began + second + 1 - time.monotonic()))
            samples.append(gauges(psutil.Process(service.pid)))
        minutes = (time.monotonic() - began) / 60
        last = service.caller().api("/messages?order=newest&limit=1")["items"][0]["message"]
    print(f"{minutes:.1f} minutes, {last:,} messages stored of {2 * seconds:,} sent\n")
    size, table = seconds // PARTS, []
    for name in samples[0]:
        values = [sample[name] for sample in samples]
        medians = [statistics.median(values[n * size : (n + 1) * size]) for n in range(PARTS)]
        shown = [f"{value:.0f}" for value in (*medians, max(values))]
        table.append([name, *shown, f"{medians[-1] / medians[1]:.3f}"])
    quarters = [f"quarter {n + 1}" for n in range(PARTS)]
    print_table(["median", *quarters, "highest", "last to second"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    length = round(parser.parse_args().minutes * 60)
    with fresh_home() as scratch:
        # Elsewhere, or the memory that training frees would hide a leak.
        train_models()
        use_store(scratch / "soak")
        main(length)
