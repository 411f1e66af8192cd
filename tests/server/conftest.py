"""A real store for each test, on the payments desk, with rows that bring their own facts.

It is SQLite, or with TEST_ON_POSTGRES=1 a database on a server that is started here.
TEST_ON_POSTGRES=brief runs only one test of each file whose subject is the same on both.
"""

import atexit
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

from firstread.server.db import startup
from firstread.util.progress import Progress
from tests.services.postgres_server import Postgres

_POSTGRES = Postgres() if os.environ.get("TEST_ON_POSTGRES") else None
if _POSTGRES:
    atexit.register(_POSTGRES.remove)
    _TEMPLATE = _POSTGRES.create()

# Django reads its settings once, and test modules import the models as they are collected.
_SCRATCH = tempfile.TemporaryDirectory()
_BLANK = Path(_SCRATCH.name)
with mock.patch.dict(
    os.environ,
    FIRSTREAD_HOME=str(_BLANK),
    FIRSTREAD_DATA=str(_BLANK),
    FIRSTREAD_URL="",
    FIRSTREAD_DATABASE_URL=_POSTGRES.url(_TEMPLATE) if _POSTGRES else "",
):
    startup.start()

from django.conf import settings
from django.db import connection
from django.test import Client

from firstread.cli import app
from firstread.intake.inputs import Intake
from firstread.server.accounts.models import Person
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.incidents.models import Incident
from firstread.server.tickets.events import append
from firstread.server.tickets.export import lines_of
from firstread.server.tickets.imports import import_tickets
from firstread.server.tickets.inbox import accept
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.routing import process_batch
from firstread.settings import home as home_folder
from firstread.tickets.events import DispatchHeld, JoinedIncident

connection.close()
settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


# What has SQL, locks or storage of its own on PostgreSQL.
_DIFFERENT = ("db/", "desks/", "privacy/", "reports/", "board/test_list", "sync/test_races")
_DIFFERENT += ("tickets/test_search", "tickets/test_same", "api/test_reading", "test_upgrade")


def pytest_collection_modifyitems(config, items):
    other = "sqlite_only" if _POSTGRES else "postgres_only"
    is_brief, files = os.environ.get("TEST_ON_POSTGRES") == "brief", set()
    sides = {True: [], False: []}
    for item in items:
        is_wanted = not item.get_closest_marker(other)
        name = item.nodeid.partition("tests/server/")[2]
        if is_wanted and is_brief and name and not item.get_closest_marker("postgres_only"):
            is_wanted = name.startswith(_DIFFERENT) or item.path not in files
            files.add(item.path)
        sides[is_wanted].append(item)
    config.hook.pytest_deselected(items=sides[False])
    items[:] = sides[True]


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """The store's folder. The `cli` fixture's commands use the same one."""
    folder = tmp_path / "service"
    shutil.copytree(_BLANK, folder)
    monkeypatch.setenv("FIRSTREAD_DATA", str(folder))
    settings.DATA_FOLDER = folder
    name = _POSTGRES.create(_TEMPLATE) if _POSTGRES else folder / "firstread.sqlite3"
    connection.settings_dict["NAME"] = name
    if _POSTGRES:
        monkeypatch.setenv("FIRSTREAD_DATABASE_URL", _POSTGRES.url(name))
    rulebook_of.cache_clear()
    live.may_wait = True
    live.open("payments", "given", Progress())
    yield folder
    connection.close()
    if _POSTGRES:
        _POSTGRES.drop(name)


@pytest.fixture
def dump_database(store):
    """On PostgreSQL, puts all that the database holds among the store's files, to be searched."""
    return lambda: _POSTGRES and _POSTGRES.dump(connection.settings_dict["NAME"], store / "dump")


@pytest.fixture
def locked():
    """Within it another connection holds SQLite's write lock, and ours does not wait."""

    @contextmanager
    def lock():
        connection.cursor().execute("PRAGMA busy_timeout = 0")
        with closing(sqlite3.connect(startup.database_path())) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    return lock


@pytest.fixture
def submit():
    """Stores and routes one row, and returns its StoredMessage."""
    count = 0

    def one(lane="live", **fields):
        nonlocal count
        count += 1
        row = {
            "id": f"T-{count}",
            "body": f"The terminal is offline, report {count}.",
            "issue_category": "connectivity",
            "customer_id": "CM-1",
            "plan": "priority",
            "device_family": "MX-40",
            "serial": f"MX4-{100_000 + count}",
        } | fields
        now = datetime.now(UTC).replace(microsecond=0)
        accept([Intake(live.current.spec, now).from_fields(row, "row")], lane, now)
        process_batch(lane)
        return StoredMessage.objects.last()

    return one


@pytest.fixture
def signed_in():
    """A test client that is signed in with a role."""

    def client(role="agent", name=None):
        person, _ = Person.objects.get_or_create(name=name or role, role=role)
        browser = Client(headers={"host": "127.0.0.1"})
        browser.force_login(person)
        return browser

    return client


class Tolerant(Progress):
    def skipped(self, problem):
        pass


@pytest.fixture
def table(tmp_path):
    """Writes rows to a JSONL file."""

    def write(name, rows):
        (path := tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def imported():
    def run(*tickets, history=False):
        now = datetime.now(UTC).replace(microsecond=0)
        intake = Intake(live.current.spec, now, is_history=history)
        return import_tickets(intake, tickets, Tolerant())

    return run


@pytest.fixture
def exported():
    """The export's lines, without the history's."""
    return lambda: list(lines_of(StoredMessage.objects.exclude(lane="history").order_by("pk")))


@pytest.fixture
def command():
    """Runs a command in this process. An error for the user is the result's `exception`."""
    return lambda *words, **options: CliRunner().invoke(app, list(map(str, words)), **options)


@pytest.fixture
def own_desk(tmp_path, payments_rules):
    """Serves a copy of the payments desk, after replacing text in it, and returns its folder."""
    (folder := tmp_path / "desk").mkdir()
    (file := folder / "desk.yaml").write_text(payments_rules, "utf-8")

    def serve(*edits):
        text = file.read_text("utf-8")
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        file.write_text(text, "utf-8")
        live.open(str(folder), "given", Progress())
        assert not live.problem
        return folder

    return serve


@pytest.fixture
def files_holding(store, dump_database):
    """The files, in the data folder and FIRSTREAD_HOME, that have some text among their bytes."""

    def find(text):
        dump_database()
        # Read by another process: closing a database's file here would drop SQLite's locks.
        search = ["grep", "-rliaF", text, os.fspath(store), os.fspath(home_folder())]
        return subprocess.run(search, capture_output=True, text=True).stdout.split()

    return find


@pytest.fixture
def hold():
    """Has an incident hold the only ticket's dispatch."""

    def held():
        stored, now = StoredTicket.objects.get(), datetime.now(UTC)
        incident = Incident.objects.create(
            theme=stored.theme, began=now, until=now, customers=5, usual=0
        )
        with write_transaction():
            append(stored, JoinedIncident("lead", now, incident.pk))
            append(stored, DispatchHeld("lead", now))
        return stored

    return held
