"""A PostgreSQL server of the tests' own, on loopback."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest


def _programs():
    """Debian keeps them off the PATH."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    candidates = [*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    if not candidates:
        missing = "PostgreSQL is missing; run tests/services/install-postgres.sh"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    return candidates[0].parent


class Postgres:
    def __init__(self):
        self.programs, self.password = _programs(), secrets.token_hex(8)
        self._folder, self._names = Path(tempfile.mkdtemp(prefix="postgres-")), itertools.count()
        # The server refuses to run as root.
        self._owner = "nobody" if os.geteuid() == 0 else None
        if self._owner:
            shutil.chown(self._folder, self._owner)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self._folder / "password").write_text(self.password)
        (self._folder / "password").chmod(0o644)
        # Text sorts as on most real servers, which is not as on SQLite.
        self._run(
            *("initdb", "--no-sync", "--username=admin", "--pwfile=password", "--auth=password"),
            *("--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"),
        )
        with (self._folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n"
                "unix_socket_directories = ''\n"
                "fsync = off\nfull_page_writes = off\nshared_buffers = 32MB\n"
            )
        self.start()
        self._administer(f"CREATE ROLE firstread LOGIN PASSWORD '{self.password}'")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def create(self, template="template0"):
        """A new database, whose owner is no superuser."""
        name = f"store{next(self._names)}"
        self._administer(f"CREATE DATABASE {name} OWNER firstread TEMPLATE {template}")
        return name

    def drop(self, name):
        self._administer(f"DROP DATABASE {name} WITH (FORCE)")

    def url(self, name, user="firstread"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{name}"

    def query(self, name, query, user="firstread"):
        with psycopg.connect(self.url(name, user), autocommit=True) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else []

    def dump(self, name, file, *options):
        command = [self.programs / "pg_dump", *options, f"--file={file}", self.url(name)]
        subprocess.run(command, check=True)

    def files_holding(self, name, text):
        """Among the database's own files, as they are on disk."""
        self._administer("CHECKPOINT")
        [(oid,)] = self.query(name, f"SELECT oid FROM pg_database WHERE datname = '{name}'")
        files = (self._folder / "data" / "base" / str(oid)).iterdir()
        return [path.name for path in files if text.encode() in path.read_bytes().lower()]

    def _administer(self, query):
        self.query("postgres", query, "admin")

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.programs / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._owner,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
