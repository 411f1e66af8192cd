"""Times the board on a small store and a large one: python benchmarks/board.py [--large 500000]

Each store is the payments benchmark, really routed, then copied in SQL with new ids, customers,
devices, times and words, events included. Each has a process of its own, and the two take turns.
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
TICKETS, MESSAGES = "firstread_storedticket", "firstread_storedmessage"
EVENTS = "firstread_ticketevent"
TABLES = TICKETS, MESSAGES, EVENTS
RARE, COMMON = "invoice{}", "the"
# Of every 100 tickets, 6 are open, 14 confirmed and 80 resolved.
STATE = "iif(n % 97 < 6, 'open', iif(n % 97 < 20, 'confirmed', 'resolved'))"
REF, CUSTOMER, SERIAL = "'B-' || n", "'CM-' || (n * 7 % 40009)", "'sn' || (n * 7 % 120011)"
SENDER = "'shop' || (n * 7 % 40009) || '@example.invalid'"
# Each ticket gains a word that only it has.
EXTRA = "' invoice' || n"
_FOR_FILLING = (
    *("journal_mode = OFF", "synchronous = OFF", "secure_delete = OFF"),
    *("foreign_keys = OFF", "cache_size = -1000000"),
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


def make_seeds(cursor: Any) -> int:
    """Route the eval file, and keep its rows in each state as seeds. Return how many tickets."""
    from firstread.intake.inputs import Intake
    from firstread.server.db.locks import write_transaction
    from firstread.server.desks.live import live
    from firstread.server.tickets.events import append
    from firstread.server.tickets.imports import import_tickets
    from firstread.server.tickets.models import StoredTicket
    from firstread.tickets.events import Confirmed, OutcomeRecorded

    now = datetime.now(UTC)
    live.open("payments", "given", Progress())
    import_tickets(Intake(live.current.spec, now), [DATA / "payments" / "eval.jsonl"], Progress())
    stages = {
        "confirmed": Confirmed("agent", now),
        "resolved": OutcomeRecorded("agent", now, {"resolved": True}),
    }
    with write_transaction():
        for table in TABLES:
            cursor.execute(f"CREATE TEMP TABLE seed_{table} AS SELECT *, 'open' stage FROM {table}")
        for state, event in stages.items():
            for stored in StoredTicket.objects.all():
                append(stored, event)
            for table in TABLES:
                cursor.execute(f"INSERT INTO seed_{table} SELECT *, '{state}' FROM {table}")
        # The routed tickets themselves stay open.
        for table in (EVENTS, TICKETS):
            names = ", ".join(f'"{name}"' for name in columns_of(cursor, table))
            cursor.execute(f"DELETE FROM {table}")
            cursor.execute(
                f"INSERT INTO {table} SELECT {names} FROM seed_{table} WHERE stage = 'open'"
            )
    return StoredTicket.objects.count()


def columns_of(cursor: Any, table: str) -> list[str]:
    return [row[1] for row in cursor.execute(f"PRAGMA table_info({table})").fetchall()]


def changed_columns(size: int) -> dict[str, dict[str, str]]:
    """For each table, the SQL of the columns in which copy number `n` differs from its seed."""
    # Evenly over two years, whatever the size.
    when = f"datetime('now', (({size} - n) * -63072000.0 / {size}) || ' seconds')"

    def iso(moment: str) -> str:
        return f"strftime('%Y-%m-%dT%H:%M:%SZ', {moment})"

    def due(column: str) -> str:
        """As long after the copy's arrival as the seed's was after its own."""
        old, arrival = (f"julianday({column} ->> '$.{key}')" for key in ("due_at", "case.received"))
        return f"datetime(julianday({when}) + {old} - {arrival})"

    # json_replace leaves out a path that the seed lacks, as an event lacks the customer's words.
    def with_case(column: str) -> str:
        return (
            f"json_replace({column}, '$.at', {iso(when)}, '$.case.id', {REF},"
            f" '$.case.received', {iso(when)}, '$.case.sender', {SENDER},"
            f" '$.case.record.serial', {SERIAL}, '$.case.record.customer_id', {CUSTOMER},"
            f" '$.case.text', ({column} ->> '$.case.text') || {EXTRA})"
        )

    def ticket(column: str) -> str:
        due_at = iso(due(column))
        return (
            f"json_replace({with_case(column)}, '$.due_at', {due_at},"
            f" '$.confirmation.at', {iso(when)},"
            f" '$.resolved_at', iif({column} ->> '$.resolved_at' IS NULL, NULL, {due_at}))"
        )

    shared = {"id": "n", "ref": REF, "received": when, "sender": SENDER, "customer_id": CUSTOMER}
    return {
        TICKETS: {
            **shared,
            "due_at": due("snapshot"),
            "device": SERIAL,
            "words": f"{REF} || ' ' || {SENDER} || ' ' || {CUSTOMER} || ' ' || {SERIAL} || ' '"
            f" || (snapshot ->> '$.case.text') || {EXTRA}",
            "snapshot": ticket("snapshot"),
            "confirmed_at": f"iif(stage = 'open', NULL, {when})",
            "resolved_at": f"iif(stage = 'resolved', {due('snapshot')}, NULL)",
        },
        MESSAGES: {
            **shared,
            "key": REF,
            "ticket_id": "n",
            "data": f"json_set(data, '$.id', {REF}, '$.received', {iso(when)},"
            f" '$.sender', {SENDER}, '$.body', (data ->> '$.body') || {EXTRA})",
        },
        EVENTS: {
            "id": "NULL",
            "ticket_id": "n",
            "message_id": "iif(message_id, n, NULL)",
            "at": when,
            "data": with_case("data"),
            "snapshot": ticket("snapshot"),
        },
    }


def build(size: int) -> None:
    from django.db import connection, transaction

    from firstread.server.accounts.models import AuditEntry
    from firstread.server.tickets.models import StoredMessage, StoredTicket, TicketEvent

    with connection.cursor() as cursor:
        # Before the seeds, since changing it drops the temporary tables.
        cursor.execute("PRAGMA temp_store = MEMORY")
        seeds = make_seeds(cursor)
        numbers = f"WITH RECURSIVE copies(n) AS (SELECT {seeds + 1} UNION ALL"
        numbers += f" SELECT n + 1 FROM copies WHERE n < {size})"
        for setting in _FOR_FILLING:
            cursor.execute(f"PRAGMA {setting}")
        with transaction.atomic(), indexed_afterwards(cursor):
            for table, changed in changed_columns(size).items():
                key, columns = "id" if table == TICKETS else "ticket_id", columns_of(cursor, table)
                cells = ", ".join(changed.get(name, f'"{name}"') for name in columns)
                # With the id, so that a ticket's events are copied in their order.
                cursor.execute(f"CREATE INDEX temp.by_seed ON seed_{table} (stage, {key}, id)")
                cursor.execute(
                    f"{numbers} INSERT INTO {table} SELECT {cells} FROM copies"
                    f" CROSS JOIN seed_{table} ON stage = {STATE} AND {key} = n % {seeds} + 1"
                )
                cursor.execute(f"DROP TABLE seed_{table}")
            cursor.execute(
                f"INSERT INTO {AuditEntry._meta.db_table}"
                " (at, actor, action, ticket_number, detail)"
                " SELECT confirmed_at, confirmed_by, 'confirmed', id, '{}'"
                f" FROM {TICKETS} WHERE state != 'open'"
            )
    # So that the timings have the service's own settings, and an empty log.
    connection.close()
    assert StoredTicket.objects.count() == StoredMessage.objects.count() == size
    assert TicketEvent.objects.filter(kind="received").count() == size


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
