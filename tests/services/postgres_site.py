"""An installation on PostgreSQL, used through its commands as an operator would."""

import json
import os
import subprocess
import sys
import time

# Stores rows as a connector does, and leaves them for the workers.
_ACCEPT = """
import json, sys
from datetime import UTC, datetime
from firstread.cli.store import opened_store
with opened_store(reader="given"):
    from firstread.intake.inputs import Intake
    from firstread.server.desks.live import live
    from firstread.server.tickets.inbox import accept
    intake = Intake(live.current.spec, now := datetime.now(UTC))
    accept([intake.from_fields(row, "row") for row in json.load(sys.stdin)], "live", now)
"""
_LONGEST_SECONDS = 180


class Site:
    def __init__(self, postgres, folder, cli):
        self._postgres, self._folder, self._cli = postgres, folder, cli
        self.name = postgres.create()
        self.env = {
            "FIRSTREAD_DATABASE_URL": postgres.url(self.name),
            "FIRSTREAD_DATA": str(folder / "data"),
        }
        self._processes = []

    def run(self, *arguments, **env):
        return self._cli(*arguments, env=self.env | env)

    def start(self, *arguments, code=None, **env):
        """Each has a data folder of its own, as if on another machine."""
        data = {"FIRSTREAD_DATA": str(self._folder / f"data-{len(self._processes)}")}
        program = ["-c", code] if code else ["-m", "firstread"]
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(
                [sys.executable, *program, *map(str, arguments)],
                env=os.environ | self.env | data | env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._processes.append(process)
        return process

    def accept(self, rows):
        command, env = [sys.executable, "-c", _ACCEPT], os.environ | self.env
        subprocess.run(command, input=json.dumps(rows), text=True, env=env, check=True)

    def query(self, query):
        return self._postgres.query(self.name, query)

    def count(self, rows):
        return self.query(f"SELECT count(*) FROM {rows}")[0][0]

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def wait_until(self, condition):
        deadline = time.monotonic() + _LONGEST_SECONDS
        while not condition():
            is_running = any(process.poll() is None for process in self._processes)
            assert is_running and time.monotonic() < deadline, self.log[-5000:]
            time.sleep(0.1)

    def wait_for_workers(self, count):
        """Those that have since been killed count too."""
        self.wait_until(lambda: self.log.count("Working with") == count)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
            process.stdout.close()
        self._postgres.drop(self.name)
