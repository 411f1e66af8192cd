import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

ROWS = [
    {
        "id": f"T-{n}",
        "from": f"{name}@example.invalid",
        "serial": "MX4-1",
        "body": f"{name} is off.",
    }
    | {"issue_category": "connectivity", "received": f"2026-09-0{n}"}
    for n, name in enumerate(["ana", "bo", "xylophonist"], 1)
]
PRINT_THE_KEY = """
from firstread.server.db.startup import start; start()
from django.conf import settings; print(settings.SECRET_KEY)
"""


@pytest.fixture
def site(postgres_site):
    return postgres_site


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return path


def test_processes_that_start_together_migrate_once_and_share_a_key(site):
    printed = [each.communicate()[0] for each in [site.start(code=PRINT_THE_KEY) for _ in range(3)]]
    assert len(set(printed)) == 1 and len(printed[0]) > 40, site.log


def test_a_wrong_password_is_explained_and_not_shown(site, postgres):
    url = postgres.url(site.name).replace(postgres.password, "sesame")
    done = site.run("export", FIRSTREAD_DATABASE_URL=url)
    assert (done.returncode, "sesame" in done.stderr) == (2, False)
    assert "authentication failed" in done.stderr


def test_a_store_moves_whole_and_the_original_stays(site, table, tmp_path):
    on_sqlite, data = {"FIRSTREAD_DATABASE_URL": ""}, tmp_path / "data"
    site.run("import", table, "--reader", "given", **on_sqlite)
    site.run("person", "erase", "xylophonist@example.invalid", "--yes", **on_sqlite)
    exported = site.run("export", **on_sqlite).stdout
    original = (data / "firstread.sqlite3").read_bytes()
    with closing(sqlite3.connect(data / "firstread.sqlite3")) as server:
        server.execute("SELECT 1 FROM firstread_setting")
        assert "in use" in site.run("move-to-postgres").stderr

    moved = site.run("move-to-postgres")
    assert "with 2 tickets" in moved.stdout, moved.stderr
    assert "not empty" in site.run("move-to-postgres").stderr
    assert (data / "firstread.sqlite3").read_bytes() == original
    assert (
        site.start(code=PRINT_THE_KEY).communicate()[0].strip() == (data / "secret-key").read_text()
    )
    assert site.run("import", table, "--reader", "given").returncode == 0
    *kept, new = site.run("export").stdout.splitlines()
    assert list(map(json.loads, kept)) == list(map(json.loads, exported.splitlines()))
    assert (json.loads(new)["number"], json.loads(new)["repeat_count"]) == (4, 3)


def test_erasure_reaches_the_disk_and_a_dump_restores(site, postgres, table, tmp_path):
    site.run("import", table, "--reader", "given")
    site.query("ANALYZE")
    assert postgres.files_holding(site.name, "xylophon")
    assert site.run("person", "erase", "xylophonist@example.invalid", "--yes").returncode == 0
    assert not postgres.files_holding(site.name, "xylophon")

    assert "pg_dump" in site.run("backup", tmp_path / "backup.zip").stderr
    postgres.dump(site.name, dump := tmp_path / "dump", "--format=custom")
    assert "pg_restore" in site.run("restore", dump).stderr
    url = postgres.url(postgres.create())
    restore = [postgres.programs / "pg_restore", "--no-owner", f"--dbname={url}", dump]
    subprocess.run(restore, check=True)
    lines = site.run("export", FIRSTREAD_DATABASE_URL=url).stdout
    assert lines == site.run("export").stdout != ""
