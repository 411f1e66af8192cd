import json
import os
import shutil
import socket
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from firstread import load_desk
from firstread.cli.doctor.checks import check_models, check_own_files
from firstread.cli.doctor.findings import guarded
from firstread.cli.doctor.services import check_connectors, check_llm
from firstread.cli.doctor.store import check_folder, check_secrets
from firstread.connectors.config import load_connectors
from firstread.desk.folder import read_desk
from firstread.failures.errors import CallError
from tests.connectors.imap.mock_imap import MockImap
from tests.connectors.zammad.mock_zammad import MockZammad
from tests.encoders.tiny_models import write_bert

DESK = """
name: shop
main_fact: topic
facts: {topic: {values: {parcel: {phrases: parcel}, refund: {phrases: refund}}}}
queues: {all: {}}
refusal: TRIAGE
priorities: [normal]
plans: {everyone: {hours: {normal: 24}}}
default_plan: everyone
queue_rules: [{id: all, queue: all}]
priority_rules: [{id: all, priority: normal}]
"""
DATABASE = "service/firstread.sqlite3"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("FIRSTREAD_HOME", str(folder))
    return folder


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "desk.yaml").write_text(DESK)
    rows = [f"where is my {topic} {n},{topic}\n" for topic in ("parcel", "refund") for n in "abcde"]
    (tmp_path / "examples.csv").write_text("text,topic\n" + "".join(rows))
    return tmp_path


@pytest.fixture(scope="module")
def made_store(cli, tmp_path_factory):
    """With a desk of its own in service, and an agent but no lead."""
    folder = tmp_path_factory.mktemp("store")
    (folder / "desk.yaml").write_text(DESK)
    env = {"FIRSTREAD_HOME": str(folder)}
    assert cli("connectors", "check", "--desk", folder, env=env).returncode == 0
    assert cli("user", "add", "kim", env=env).returncode == 0
    return folder


@pytest.fixture
def database(made_store, here):
    shutil.copytree(made_store / "service", here / "service")
    return here / DATABASE


@pytest.fixture
def doctor(cli):
    def run(*arguments):
        done = cli("doctor", *arguments, "--format", "json")
        # A slow check shows its progress.
        assert all(line.startswith("Checking the") for line in done.stderr.splitlines())
        report = json.loads(done.stdout)
        findings = [each for part in report.values() for each in part]
        assert all(each["cure"] for each in findings if each["level"] != "ok")
        assert done.returncode == any(each["level"] == "fault" for each in findings)
        return {part: as_text(SimpleNamespace(**f) for f in each) for part, each in report.items()}

    return run


@pytest.fixture
def mailbox(here):
    with MockImap() as server:
        (here / "connectors.yaml").write_text(
            f"support: {{type: imap, host: 127.0.0.1, port: {server.port}, security: plain,"
            " username: help, password: hunter2}"
        )
        yield server
        server.shutdown()


def as_text(findings):
    return "\n".join(f"{each.level}: {each.found} {each.cure}" for each in findings)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def change(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(statement)


def test_a_new_installation_is_healthy_and_nothing_is_made(cli, here):
    here.rmdir()
    done = cli("doctor")
    assert done.returncode == 0
    assert f"FIRSTREAD_HOME is {here}" in done.stdout
    assert "the tuned encoder is the pinned one" in done.stdout
    assert "Run `firstread train --desk payments`" in done.stdout
    assert not here.exists()


def test_it_checks_the_desk_in_service_and_changes_nothing(doctor, database, mailbox, here):
    mailbox.fault = lambda command: "NO wrong" if command.startswith("LOGIN") else None
    before = files_in(here)
    report = doctor()
    assert files_in(here) == before
    assert "ok: the shop desk" in report["desk"]
    assert "up to date" in report["store"]
    assert "user add NAME --role lead" in report["store"]
    assert "fault: support: bad key" in report["connectors"]
    assert "hunter2" not in report["connectors"]


def spoil_a_page(database):
    with database.open("r+b") as file:
        file.seek(database.stat().st_size // 8192 * 4096)
        file.write(b"\xff" * 8192)


@pytest.mark.parametrize(
    "harm", [os.remove, spoil_a_page, lambda database: database.write_text("a letter" * 100)]
)
def test_a_lost_or_damaged_database_is_a_fault(doctor, database, desk, harm):
    harm(database)
    before = files_in(database.parent)
    report = doctor(desk)
    assert "fault" in report["store"]
    assert "firstread restore" in report["store"]
    assert "is sound" in report["desk"]
    assert files_in(database.parent) == before


def test_a_locked_database_is_a_fault(doctor, database):
    with closing(sqlite3.connect(database)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "database is locked Another program" in doctor()["store"]


def test_migrations_are_reported_and_not_applied(doctor, database):
    change(database, "DELETE FROM django_migrations WHERE app = 'sessions'")
    assert "warning: migrations are waiting: 1" in doctor()["store"]
    change(
        database, "INSERT INTO django_migrations VALUES (999, 'firstread', '9999', '2030-01-01')"
    )
    assert "fault: this database was written by a newer firstread" in doctor()["store"]


def test_each_broken_part_is_reported_though_the_others_are_broken_too(doctor, desk, here):
    (desk / "desk.yaml").write_text(DESK.replace("queue: all", "queue: al"))
    (here / ".env").write_text("FIRSTREAD_URL=desk\nFIRSTREAD_LLM_PROVIDER=openai")
    (here / "connectors.yaml").write_text("support: {type: IMAP}")
    report = doctor(desk)
    assert "desk.yaml:10: unknown queue 'al'" in report["desk"]
    assert "fault: FIRSTREAD_URL" in report["store"]
    assert "FIRSTREAD_LLM_MODEL is missing" in report["llm"]
    assert "connectors.yaml:1: unknown type" in report["connectors"]


def test_bad_rows_beside_the_desk_are_a_fault(desk):
    (desk / "history.csv").write_text("serial,received,topic\nA1,2026-01-01,parcle\n")
    assert "history.csv:2" in as_text(check_own_files(read_desk(desk)))


def test_the_reader_is_reported_untrained_trained_and_damaged(desk, here):
    assert "warning: the reader is not trained" in as_text(check_models(read_desk(desk)))
    assert not files_in(here)
    load_desk(desk).train()
    assert as_text(check_models(read_desk(desk))).startswith("ok: the reader")
    next(here.rglob("reader-*")).write_bytes(b"PK")
    assert "warning: the trained reader is damaged" in as_text(check_models(read_desk(desk)))


@pytest.mark.parametrize(
    ("reader", "found"),
    [
        ("{encoder: nobody/has-this}", "warning: the encoder nobody/has-this is not downloaded"),
        ("{encoder: my model}", "fault: 'my model' is neither a folder nor a name"),
        ("{encoder: ./model}", "is not an encoder that can be loaded"),
        (f"{{tuned: {'a' * 64}}}", "is not the pinned file"),
    ],
)
def test_an_unusable_encoder_is_named(desk, reader, found):
    (desk / "model").mkdir()
    for name in ("encoder.onnx", "model.onnx", "tokenizer.json"):
        (desk / "model" / name).write_text("version https://git-lfs")
    (desk / "desk.yaml").write_text(f"{DESK}reader: {reader}")
    assert found in as_text(guarded(check_models(read_desk(desk)), ""))


def test_an_encoder_is_reported_unconverted_loading_and_damaged(desk, here):
    write_bert(desk / "tiny")
    (desk / "desk.yaml").write_text(f"{DESK}reader: {{encoder: ./tiny}}")

    def found():
        before, text = files_in(here), as_text(check_models(read_desk(desk)))
        assert files_in(here) == before
        return text

    assert "warning: the encoder ./tiny is not converted" in found()
    assert "will be downloaded when a ticket in another language comes" in found()
    load_desk(desk).train()
    assert "ok: the encoder ./tiny loads" in found()
    next(here.rglob("model.onnx")).write_bytes(b"")
    assert "warning: the encoder ./tiny is damaged" in found()


def test_a_local_llm_must_be_listening(monkeypatch):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
        for name, value in {"PROVIDER": "openai", "MODEL": "m", "BASE_URL": url}.items():
            monkeypatch.setenv(f"FIRSTREAD_LLM_{name}", value)
        assert "fault: 127.0.0.1" in as_text(check_llm(offline=False))
        assert "fault" not in as_text(check_llm(offline=True))
        server.listen()
        assert "fault" not in as_text(check_llm(offline=False))


def test_a_mailbox_is_reached_unless_offline(mailbox):
    spec = read_desk("payments").spec
    assert "not tried" in as_text(check_connectors(spec, offline=True))
    assert not mailbox.commands
    assert as_text(check_connectors(spec, offline=False)).startswith("ok: support: it answers")


def test_a_helpdesks_mappings_are_checked_against_it(here, desk):
    with MockZammad() as service:
        settings = service.settings(queues={"all": "Userz"})
        (here / "connectors.yaml").write_text(json.dumps({"help": settings}))
        found = as_text(check_connectors(read_desk(desk).spec, offline=False))
    assert "fault: help: all: in the helpdesk, unknown group 'Userz'" in found
    assert "warning: help: no priority is mapped for normal" in found


def test_a_paused_connector_is_a_fault_though_its_server_has_recovered(mailbox):
    mailbox.fault = lambda command: "NO wrong" if command.startswith("LOGIN") else None
    with pytest.raises(CallError):
        load_connectors()["support"].connector.fetch_after(None)
    mailbox.fault = lambda command: None
    assert "firstread failures --resume" in as_text(check_connectors(None, offline=False))


@pytest.mark.parametrize(("free", "levels"), [(1, ["fault"]), (200, ["warning"]), (900, [])])
def test_a_filling_disk_is_a_warning_and_then_a_fault(here, monkeypatch, free, levels):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free * 10**6))
    assert [each.level for each in check_folder(here / "not yet", "HOME")] == levels


def test_a_folder_that_cannot_be_written_is_a_fault(here, monkeypatch):
    (here / "file").touch()
    assert "is a file" in as_text(check_folder(here / "file" / "below", "HOME"))
    # The tests may run as root, whom no mode keeps out.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "fault: this user cannot write" in as_text(check_folder(here, "HOME"))


def test_secrets_that_others_can_read_are_a_warning(here):
    (file := here / ".env").touch()
    file.chmod(0o644)
    assert "chmod 600" in as_text(check_secrets(file))
    file.chmod(0o600)
    assert not as_text(check_secrets(file))
