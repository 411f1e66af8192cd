import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from firstread import load_desk
from firstread.cli import main
from tests.llm.fake_provider import FakeProvider


@pytest.fixture(scope="session")
def payments(tmp_path_factory):
    """With one example and no spam filter, since the real ones are slow to load."""
    text = (Path(load_desk("payments").folder.path) / "desk.yaml").read_text("utf-8")
    folder = tmp_path_factory.mktemp("payments")
    (folder / "desk.yaml").write_text(f"{text}\nhold_spam: false\n", "utf-8")
    (folder / "examples.csv").write_text("text,label\nIt will not connect.,connectivity\n")
    return load_desk(folder)


@pytest.fixture(scope="session")
def row():
    """A ticket that the given reader reads as `read`, and whose gold reading is `gold`."""

    def reading(facts):
        silent = {"device_family_stated": None, "symptom_hardware": "none", "taking_payments": None}
        return silent | ({"issue_category": facts} if isinstance(facts, str) else facts)

    def make(read, gold=None, routing=None, **columns):
        return {
            "body": "qq zz",
            "customer_id": "CM-1",
            "plan": "standard",
            "device_family": "CX-200",
            **reading(read),
            "gold": {"reading": reading(gold or read), **(routing or {})},
            **columns,
        }

    return make


@pytest.fixture
def evaluate(payments, tmp_path):
    def run(*rows, reader="given"):
        path = tmp_path / "key.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return payments.evaluate(path, reader=reader)

    return run


@pytest.fixture
def write(tmp_path):
    def make(*rows, name="tickets.jsonl"):
        (path := tmp_path / name).write_text("".join(json.dumps(r) + "\n" for r in rows), "utf-8")
        return path

    return make


@pytest.fixture
def command(payments, tmp_path, monkeypatch, capsys):
    """The command line without a process of its own, in the test's folder and on its desk."""
    monkeypatch.chdir(tmp_path)
    # Wide enough for a temporary folder's path beside a message.
    monkeypatch.setenv("COLUMNS", "240")

    def run(*arguments):
        if arguments[0] != "compare" and "--desk" not in arguments:
            arguments = (*arguments[:2], "--desk", payments.folder.path, *arguments[2:])
        monkeypatch.setattr(sys, "argv", ["firstread", *map(str, arguments)])
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit:
            # typer installs its own.
            patch.setattr(sys, "excepthook", sys.excepthook)
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return run


@pytest.fixture
def provider(tmp_path, monkeypatch):
    with FakeProvider() as server:
        for name, value in (server.settings() | {"FIRSTREAD_HOME": tmp_path / "home"}).items():
            monkeypatch.setenv(name, str(value))
        yield server


@pytest.fixture
def desk_with(payments, tmp_path):
    """The same desk with some of its text replaced."""

    def make(*replacements):
        text = (Path(payments.folder.path) / "desk.yaml").read_text("utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (folder := tmp_path / "desk").mkdir(exist_ok=True)
        (folder / "desk.yaml").write_text(text, "utf-8")
        return folder

    return make
