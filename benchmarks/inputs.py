"""The benchmarks' inputs, of any size and in any format.

Tickets are made from the payments eval file, which no reader was trained on, and no two have the
same text. The figures in docs/benchmarks.md were measured on these exact bytes.
"""

import csv
import itertools
import json
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from common import DATA, eval_rows

Row = dict[str, Any]
MONTH = "2026-09"
RECENT = timedelta(days=28)
_START = datetime(2026, 9, 1, tzinfo=UTC)
_TEST_CARD = "4111 1111 1111 1111"


def _when(n: int, count: int) -> str:
    return (_START + timedelta(days=29) * n / count).isoformat(timespec="seconds")


def _ticket(row: Row, ending: str, fields: Row, columns: Iterable[str]) -> Row:
    """Make a ticket from a row of the eval file, with `ending` after its body to make it unique."""
    ticket = row | fields | {"body": row["body"] + ending}
    return {name: ticket.get(name) for name in columns}


def tickets(count: int, *, gold: bool = False) -> Iterator[Row]:
    """Yield a month of tickets, each from its own sender and device."""
    columns = "id", "from", "received", "subject", "body", "plan", "device_family", "serial"
    for n, row in zip(range(count), itertools.cycle(eval_rows("payments"))):
        fields = {
            "id": f"T-{n}",
            "from": f"owner{n}@shop{n}.example",
            "received": _when(n, count),
            "serial": f"SN-{100_000 + n}",
        }
        ticket = _ticket(row, f"\nRef {100_000 + n}", fields, columns)
        yield ticket | ({"gold": {"reading": row["gold"]["reading"]}} if gold else {})


def whole_rows(count: int) -> Iterator[Row]:
    """Yield tickets that keep every column of the eval file, each with a random serial."""
    numbers = random.Random(0).sample(range(100_000, 1_000_000), count)
    for n, row in zip(numbers, itertools.cycle(eval_rows("payments"))):
        yield _ticket(row, f"\nRef {n}", {"id": f"T-{n}", "serial": f"SN-{n}"}, columns=row)


def live_tickets(prefix: str) -> Iterator[Row]:
    """Yield undated tickets without end. About one in ten is on a device that has come before."""
    rng, rows = random.Random(prefix), eval_rows("payments")
    asides = (DATA / "small_talk.txt").read_text("utf-8").splitlines()
    columns = "id", "subject", "body", "from", "customer_id", "serial", "plan", "device_family"
    for n in itertools.count(1):
        row, device = rng.choice(rows), rng.randint(1, n) if rng.random() < 0.1 else n
        fields = {
            "id": f"{prefix}-{n}",
            "from": f"{prefix}{device}@example.invalid",
            "customer_id": f"CM-{prefix}{device}",
            "serial": f"SN-{prefix}{device}",
        }
        ending = f" {rng.choice(asides)}\nOur reference is {prefix}{n}."
        yield _ticket(row, ending, fields, columns)


def recent_tickets(count: int, now: datetime) -> Iterator[Row]:
    """Yield live tickets that are spread evenly over the RECENT days before `now`."""
    for n, row in enumerate(itertools.islice(live_tickets(f"M{count}x"), count)):
        yield row | {"received": (now - RECENT * (1 - n / count)).isoformat(timespec="seconds")}


def threads_and_repeats(count: int, now: datetime) -> Iterator[Row]:
    """Yield recent messages in fives: a ticket, two replies to it, a repeat of it, and another."""
    for n, row in enumerate(recent_tickets(count, now)):
        own = {"id": row["id"], "received": row["received"]}
        if n % 5 == 0:
            yield (first := row)
        elif n % 5 in (1, 2):
            yield first | own | {"parent_id": first["id"], "body": f"Any news on this? Ref {n}"}
        elif n % 5 == 3:
            yield first | own | {"subject": "", "body": f"{first['body']}\nIt is back. Ref {n}"}
        else:
            yield row


def strangers(count: int) -> Iterator[Row]:
    for row in tickets(count):
        yield {key: row[key] for key in ("id", "from", "received", "subject", "body")}


def with_cards(count: int) -> Iterator[Row]:
    for n, row in enumerate(tickets(count)):
        yield row | {"body": f"{row['body']} Card {_TEST_CARD}, CVV {100 + n % 900}."}


def themed(count: int, themes: int) -> Iterator[Row]:
    """Short examples, each of which names the branch that is its theme."""
    rng, rows = random.Random(0), eval_rows("payments")
    for n in range(count):
        words = rng.choice(rows)["body"].split()
        start = rng.randrange(max(len(words) - 12, 1))
        text = f"Branch {n % themes}, order {n}: {' '.join(words[start : start + 12])}"
        yield {"text": text, "label": f"branch {n % themes}"}


def devices(count: int) -> Iterator[Row]:
    for n in range(count):
        yield {
            "customer_id": f"CM-{n // 2}",
            "email": f"owner{n // 2}@shop{n // 2}.example",
            "plan": "priority",
            "device_family": ("MX-40", "CX-200")[n % 2],
            "serial": f"SN-{100_000 + n}",
        }


def history(count: int) -> Iterator[Row]:
    dice = random.Random(0)
    themes = [row["gold"]["reading"]["issue_category"] for row in eval_rows("payments")]
    for n in range(count):
        yield {
            "id": f"H-{n}",
            "serial": f"SN-{100_000 + dice.randrange(count // 5)}",
            "received": (_START - timedelta(seconds=dice.randrange(63_000_000))).isoformat(),
            "issue_category": dice.choice(themes),
        }


def findings(count: int) -> Iterator[Row]:
    for n in range(count):
        about = {"subject": f"SN-{n}"}
        seen = {"observed_at": _when(n, count), "numerator": n % 50, "denominator": 100}
        yield about | {
            "id": f"F-{n}",
            "stance": "holds",
            "claim": {"metric": "decline_rate", "op": ">=", "threshold": 0.2},
            "evidence": [about | seen | {"metric": "decline_rate"}],
        }


def with_outcomes(lines: Iterable[Row]) -> Iterator[Row]:
    dice = random.Random(0)
    for line in lines:
        outcome = {
            "exchanges": dice.randint(1, 5),
            "hours_to_resolve": round(dice.expovariate(0.1), 1),
            "answer": f"article {line['queue']}-{dice.randrange(4)}",
        }
        yield line | {"outcome": outcome}


def save(rows: Iterable[Row], path: Path) -> Path:
    """Write rows in the format of the path's suffix. A path with none is a folder of mail."""
    writers = {".jsonl": _jsonl, ".json": _json, ".csv": _csv, ".xlsx": _xlsx, ".mbox": _mbox}
    writers.get(path.suffix, _folder)(iter(rows), path)
    return path


def _jsonl(rows: Iterator[Row], path: Path) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)


def _json(rows: Iterator[Row], path: Path) -> None:
    path.write_text(json.dumps(list(rows)), "utf-8")


def _grid(rows: Iterator[Row]) -> Iterator[list[Any]]:
    first = next(rows)
    yield from (list(first), list(first.values()))
    yield from (list(row.values()) for row in rows)


def _csv(rows: Iterator[Row], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(_grid(rows))


def _xlsx(rows: Iterator[Row], path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in _grid(rows):
        sheet.append(cells)
    book.save(path)


def _mail(row: Row) -> bytes:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = row["from"], "help@desk.example", row["subject"]
    mail["Date"] = datetime.fromisoformat(row["received"])
    mail["Message-ID"] = f"<{row['id']}@shop.example>"
    mail.set_content(row["body"])
    return mail.as_bytes()


def _mbox(rows: Iterator[Row], path: Path) -> None:
    with path.open("wb") as out:
        for row in rows:
            escaped = _mail(row).replace(b"\nFrom ", b"\n>From ")
            out.write(b"From - Tue Sep  1 00:00:00 2026\n" + escaped + b"\n")


def _folder(rows: Iterator[Row], path: Path) -> None:
    path.mkdir()
    for row in rows:
        (path / f"{row['id']}.eml").write_bytes(_mail(row))
