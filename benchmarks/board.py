"""Times the board on a small store and a large one: python benchmarks/board.py [--large 500000]

Each store is the payments benchmark, really routed, then copied in SQL with new ids, customers,
devices, times and words. Each has a process of its own, and the two take turns.
"""

import argparse
import multiprocessing
import os
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from common import DATA, fresh_home, print_table

from firstread.util.progress import Progress

WARM_UP = 3
RARE, COMMON = "invoice{}", "the"
# Of every 100 tickets, 6 are open, 14 confirmed and 80 resolved.
STATE = "iif(n % 97 < 6, 'open', iif(n % 97 < 20, 'confirmed', 'resolved'))"
WHEN_DONE = f"iif({STATE} = 'open', {{}}, {{}})"
REF, CUSTOMER, SERIAL = "'B-' || n", "'CM-' || (n * 7 % 40009)", "'sn' || (n * 7 % 120011)"
SENDER = "'shop' || (n * 7 % 40009) || '@example.invalid'"
# Each ticket gains a word that only it has.
EXTRA = "' invoice' || n"
_FOR_FILLING = (
    *("journal_mode = OFF", "synchronous = OFF", "secure_delete = OFF"),
    *("foreign_keys = OFF", "cache_size = -1000000", "temp_store = MEMORY"),
)


@contextmanager
def indexed_afterwards(cursor: Any) -> Iterator[None]:
    """Far quicker than a row at a time. The search index is left to its trigger, as in use."""
    cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL")
    indexes = cursor.fetchall()
    for name, _ in indexes:
        cursor.execute(f'DROP INDEX "{name}"')
    yield
    for _, sql in indexes:
        cursor.execute(sql)


def build(size: int) -> None:
    from django.db import connection, transaction

    from firstread.intake.inputs import Intake
    from firstread.server.accounts.models import AuditEntry
    from firstread.server.desks.live import live
    from firstread.server.tickets.imports import import_tickets
    from firstread.server.tickets.models import StoredMessage, StoredTicket

    live.open("payments", "given", Progress())
    intake = Intake(live.current.spec, datetime.now(UTC))
    import_tickets(intake, [DATA / "payments" / "eval.jsonl"], Progress())
    seeds = StoredTicket.objects.count()
    # Evenly over two years, whatever the size.
    when = f"datetime('now', (({size} - n) * -63072000.0 / {size}) || ' seconds')"
    due = f"datetime(julianday({when}) + julianday(due_at) - julianday(received))"
    iso, iso_due = (f"strftime('%Y-%m-%dT%H:%M:%SZ', {moment})" for moment in (when, due))
    shared = {"id": "n", "ref": REF, "received": when, "sender": SENDER, "customer_id": CUSTOMER}
    tickets = shared | {
        "state": STATE,
        "due_at": due,
        "device": SERIAL,
        "words": f"{REF} || ' ' || {SENDER} || ' ' || {CUSTOMER} || ' ' || {SERIAL} || ' '"
        f" || json_extract(standing, '$.case.text') || {EXTRA}",
        "standing": f"json_set(standing, '$.case.id', {REF}, '$.case.received', {iso},"
        f" '$.due_at', {iso_due}, '$.case.record.serial', {SERIAL},"
        f" '$.case.record.customer_id', {CUSTOMER},"
        f" '$.case.text', json_extract(standing, '$.case.text') || {EXTRA})",
        "confirmed_how": WHEN_DONE.format("''", "'single'"),
        "confirmed_by": WHEN_DONE.format("''", "'agent'"),
        "confirmed_at": WHEN_DONE.format("NULL", when),
        "resolved_at": f"iif({STATE} = 'resolved', {due}, NULL)",
    }
    messages = shared | {
        "id": f"n + {StoredMessage.objects.count()}",
        "key": REF,
        "ticket_id": "n",
        "data": f"json_set(data, '$.id', {REF}, '$.received', {iso}, '$.sender', {SENDER},"
        f" '$.body', json_extract(data, '$.body') || {EXTRA})",
    }
    numbers = f"WITH RECURSIVE copies(n) AS (SELECT {seeds + 1} UNION ALL"
    numbers += f" SELECT n + 1 FROM copies WHERE n < {size})"
    with connection.cursor() as cursor:
        for setting in _FOR_FILLING:
            cursor.execute(f"PRAGMA {setting}")
        with transaction.atomic(), indexed_afterwards(cursor):
            for model, changed, seed in (
                (StoredTicket, tickets, "id"),
                (StoredMessage, messages, "status = 'routed' AND ticket_id"),
            ):
                table, columns = model._meta.db_table, [f.column for f in model._meta.fields]
                cells = ", ".join(changed.get(name, f'"{name}"') for name in columns)
                cursor.execute(f"CREATE TEMP TABLE seed AS SELECT * FROM {table}")
                cursor.execute(f"CREATE INDEX temp.by_seed ON seed ({seed.split()[-1]})")
                names = ", ".join(f'"{name}"' for name in columns)
                cursor.execute(
                    f"{numbers} INSERT INTO {table} ({names})"
                    f" SELECT {cells} FROM copies CROSS JOIN seed ON {seed} = n % {seeds} + 1"
                )
                cursor.execute("DROP TABLE seed")
            cursor.execute(
                f"INSERT INTO {AuditEntry._meta.db_table}"
                " (at, actor, action, ticket_number, detail)"
                " SELECT confirmed_at, confirmed_by, 'confirmed', id, '{}'"
                f" FROM {StoredTicket._meta.db_table} WHERE state != 'open'"
            )
    # So that the timings have the service's own settings, and an empty log.
    connection.close()
    assert StoredTicket.objects.count() == StoredMessage.objects.count() == size


def requests(size: int, rounds: int) -> dict[str, list[tuple[str, dict[str, Any] | None]]]:
    """For each measure, an address and perhaps a form, for each round."""
    from firstread.server.board.pagination import BY_URGENCY
    from firstread.server.tickets.models import StoredTicket

    rng, waiting = random.Random(0), StoredTicket.objects.filter(state="open")
    deep = waiting.order_by(*BY_URGENCY.keys)[waiting.count() * 3 // 4]
    chosen = rng.sample(list(waiting.exclude(priority="").values_list("pk", "revision")), rounds)
    pages = {
        "list": "/",
        "list, by queue": "/?queue=TIER1_REMOTE",
        "list, by queue and plan": "/?queue=TIER1_REMOTE&plan=priority",
        "list, three quarters down": f"/?after={BY_URGENCY.cursor_of(deep)}",
        "list, resolved": "/?show=resolved",
        "search, common word": f"/?q={COMMON}",
    }
    rare = [RARE.format(rng.randrange(size // 2, size)) for _ in chosen]
    return {name: [(url, None)] * rounds for name, url in pages.items()} | {
        "search, rare word": [(f"/?q={word}", None) for word in rare],
        "ticket page": [(f"/tickets/{pk}", None) for pk, _ in chosen],
        "confirm": [(f"/tickets/{pk}", {"action": "confirm", "revision": r}) for pk, r in chosen],
    }


def serve(folder: Path, size: int, rounds: int, plans: bool, pipe: Connection) -> None:
    os.environ["FIRSTREAD_DATA"] = str(folder)
    from firstread.server.db.startup import start

    start()
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from firstread.server.accounts.models import Person
    from firstread.server.tickets.models import StoredTicket

    began = time.process_time()
    build(size)
    waiting = StoredTicket.objects.filter(state="open")
    print(f"{size:,} tickets, {waiting.count():,} open: {time.process_time() - began:.0f} s of CPU")
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(Person.objects.create(name="agent", role="agent"))
    asked = requests(size, rounds + 1)

    def timed(name: str) -> float:
        url, form = asked[name].pop()
        open_before = waiting.count() if form else 0
        began = time.perf_counter()
        response = client.post(url, form) if form else client.get(url)
        seconds = time.perf_counter() - began
        assert response.status_code == (302 if form else 200), (url, response.status_code)
        assert waiting.count() == open_before - 1 if form else b"/tickets/" in response.content
        # Or the next page would pay for showing "Confirmed".
        client.cookies.pop("messages", None)
        return seconds

    for name in asked if plans else ():
        with CaptureQueriesContext(connection) as queries:
            timed(name)
        selects = [each["sql"] for each in queries if each["sql"].startswith("SELECT")]
        explain = connection.cursor().execute
        steps = [row[-1] for sql in selects for row in explain(f"EXPLAIN QUERY PLAN {sql}")]
        print(name, *dict.fromkeys(steps), sep="\n    ", flush=True)
    pipe.send(list(asked))
    while name := pipe.recv():
        pipe.send(timed(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=5_000)
    parser.add_argument("--large", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--plans", action="store_true", help="print the large store's query plans")
    options = parser.parse_args()
    rounds, spawn = options.rounds + WARM_UP, multiprocessing.get_context("spawn")
    with fresh_home() as scratch:
        pipes, workers = [], []
        for name, size in (("small", options.small), ("large", options.large)):
            ours, theirs = spawn.Pipe()
            task = scratch / name, size, rounds, options.plans and name == "large", theirs
            workers.append(spawn.Process(target=serve, args=task, daemon=True))
            workers[-1].start()
            theirs.close()
            names = ours.recv()
            pipes.append(ours)
        times: dict[str, list[list[float]]] = {name: [[], []] for name in names}
        for turn in range(rounds):
            for name in names:
                for side in (turn % 2, 1 - turn % 2):
                    pipes[side].send(name)
                    times[name][side].append(pipes[side].recv() * 1000)
        for pipe, worker in zip(pipes, workers, strict=True):
            pipe.send(None)
            worker.join()
    rows = []
    for name, sides in times.items():
        small, large = (statistics.median(side[WARM_UP:]) for side in sides)
        rows.append([name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"])
    print_table(["median, ms", f"{options.small:,}", f"{options.large:,}", "ratio"], rows)


if __name__ == "__main__":
    main()
