"""A real `firstread serve` on loopback, and those who use it: callers, an agent and a helpdesk."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import httpx
from inputs import Row, save
from processes import run_firstread

sys.path.append(str(Path(__file__).parents[1]))
from tests.connectors.zendesk.mock_zendesk import MockZendesk

FIRSTREAD = sys.executable, "-m", "firstread"


class Caller:
    """One kept connection, and as little work of its own as a client can do."""

    def __init__(self, port: int, token: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, path: str, body: bytes | None, headers: Mapping[str, str] = {}) -> bytes:
        """Raises unless it is acknowledged."""
        self._connection.request(
            "POST" if body else "GET", path, body, {**self._headers, **headers}
        )
        answer = self._connection.getresponse()
        text = answer.read()
        assert answer.status in (200, 201, 202), (path, answer.status, text)
        return text

    def api(self, path: str, row: Row | None = None) -> Any:
        return json.loads(self.send(f"/api/v1{path}", json.dumps(row).encode() if row else None))

    def webhook(self, helpdesk: MockZendesk, id: str) -> None:
        headers, body = helpdesk.webhook(id)
        self.send("/webhooks/help", body, headers)


class Agent:
    def __init__(self, link: str) -> None:
        self._browser = httpx.Client(
            base_url=link.partition("/sign-in")[0], timeout=120, trust_env=False
        )
        assert self._browser.get(link).status_code == 302
        self.seconds: dict[str, list[float]] = {}

    def page(self, name: str, url: str, form: Mapping[str, str] | None = None) -> str:
        began = time.perf_counter()
        answer = self._browser.post(url, data=form) if form else self._browser.get(url)
        self.seconds.setdefault(name, []).append(time.perf_counter() - began)
        assert answer.status_code == (302 if form else 200), (url, answer.status_code)
        return answer.text

    def work(self) -> None:
        """Searches, opens the last ticket on the list, and confirms it."""
        self.page("search", "/?q=terminal")
        if ticks := re.findall(r'name="ticked" value="(\d+):(\d+)"', self.page("list", "/")):
            url = f"/tickets/{ticks[-1][0]}"
            fields = re.findall(
                r'name="(csrfmiddlewaretoken|revision)" value="(\w+)"', self.page("ticket", url)
            )
            self.page("confirm", url, dict(fields, action="confirm"))


@dataclass(frozen=True)
class Service:
    pid: int
    port: int
    token: str
    agent: Agent

    def caller(self) -> Caller:
        return Caller(self.port, self.token)


def until_routed(caller: Caller, row: Row) -> Row:
    """Submit a ticket, and return its line once it is routed."""
    line: Row = caller.api("/tickets", row)
    while line["status"] == "waiting":
        time.sleep(0.02)
        line = caller.api(f"/messages/{line['message']}")
    assert line["status"] == "routed", line
    return line


def gauge(caller: Caller, name: str) -> int:
    lines = caller.send("/api/v1/metrics", None).decode().splitlines()
    return next(int(float(x.split()[1])) for x in lines if x.startswith(f"firstread_{name} "))


def cpu_seconds(pid: int) -> float:
    """Return the time that a process has run for, on all its threads. Linux only."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    """Return a process's peak memory. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def train_models() -> None:
    """Train the reader and the spam filter, so that nothing that is timed has to."""
    stranger = {"from": "dee@example.invalid", "body": "The printer jams."}
    run_firstread("route", save([stranger], Path(os.environ["FIRSTREAD_HOME"] + ".jsonl")))


def use_store(folder: Path) -> None:
    os.environ["FIRSTREAD_DATA"] = str(folder)


@contextmanager
def serving() -> Iterator[Service]:
    """Run a server on the store in use, and fail if it logs an error."""
    log = Path(os.environ["FIRSTREAD_DATA"]).with_suffix(".log")
    command = [*FIRSTREAD, "serve", "--port", "0"]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server,
    ):
        try:
            assert server.stdout
            link = next(line for line in server.stdout if line.startswith("http")).strip()
            add = [*FIRSTREAD, "token", "add", "bench", "--scope", "route,submit,read,metrics"]
            token = subprocess.check_output(add, text=True, stderr=errors).strip()
            yield Service(server.pid, httpx.URL(link).port or 0, token, Agent(link))
        finally:
            server.terminate()
    assert " ERROR " not in (logged := log.read_text()), logged


@contextmanager
def connected_helpdesk() -> Iterator[MockZendesk]:
    file = Path(os.environ["FIRSTREAD_HOME"], "connectors.yaml")
    file.parent.mkdir(exist_ok=True)
    with MockZendesk() as helpdesk:
        file.write_text(json.dumps({"help": helpdesk.settings()}))
        try:
            yield helpdesk
        finally:
            file.unlink()
