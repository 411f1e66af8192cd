import os
import random
import re
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta

from django.db import connection

from firstread.server.tickets.models import StoredMessage

ROWS = 240
# The real command, in smaller batches so that a few hundred rows give many moments to die at.
COMMAND = (
    "import firstread.batch; firstread.batch._BATCH_MESSAGES = 1\n"
    "from firstread.server.db.startup import configure; configure()\n"
    "from firstread.server.tickets import routing; routing._BATCH = 12\n"
    "from firstread.cli import main; main()"
)


def rows_of(rng):
    for number in range(ROWS):
        shop, is_reply = rng.randrange(60), rng.random() < 0.2
        yield {
            "id": f"T-{number}",
            "from": f"shop{shop}@example.invalid",
            "serial": f"MX4-{shop}",
            "body": f"Report {rng.randrange(3)}.",
            "parent_id": f"thread-{shop}" if is_reply else None,
            "received": str(datetime(2026, 9, 1) + timedelta(days=rng.randrange(25))),
            "issue_category": rng.choice(["connectivity", "hardware_fault", "unclear"]),
        }


def progress():
    decided = "count(*) FILTER (WHERE status != 'waiting')"
    query = f"SELECT count(*), {decided} FROM {StoredMessage._meta.db_table}"
    return connection.cursor().execute(query).fetchone()


def test_an_import_killed_again_and_again_ends_as_a_clean_one(table, tmp_path, cli, command):
    rng = random.Random(6)
    arguments = ["import", str(table("tickets.jsonl", rows_of(rng))), "--reader", "given"]
    stored_at, routed_at = (sorted(rng.sample(range(1, ROWS // 2), 2)) for _ in range(2))
    moments = [(n, 0) for n in stored_at] + [(ROWS, n) for n in routed_at]
    reached = []
    for moment in moments:
        with subprocess.Popen([sys.executable, "-c", COMMAND, *arguments]) as process:
            while process.poll() is None and progress() < moment:
                time.sleep(0.015)
            os.kill(process.pid, signal.SIGKILL)
        reached.append(progress())
        connection.close()
    assert any(0 < stored < ROWS for stored, _ in reached)
    assert any(0 < routed < ROWS for _, routed in reached)

    clean = {"FIRSTREAD_DATA": str(tmp_path / "clean"), "FIRSTREAD_DATABASE_URL": ""}
    assert cli(*arguments).returncode == cli(*arguments, env=clean).returncode == 0
    lines = command("export").stdout.splitlines()
    assert len(lines) == ROWS
    expected = cli("export", env=clean).stdout.splitlines()
    if connection.vendor == "postgresql":
        # It does not give back the numbers of a transaction that was cut off.
        lines, expected = ([re.sub(r'"number": ?\d+', "", e) for e in s] for s in (lines, expected))
    assert lines == expected
