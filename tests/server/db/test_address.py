import pytest
from typer.testing import CliRunner

from firstread.cli import app
from firstread.errors import InputError
from firstread.server import config
from firstread.server.config import database_settings


def test_a_url_gives_its_parts_and_options():
    found = database_settings("postgres://ana:p%40ss@db.invalid:6000/desk?sslmode=verify-full")
    assert [found[name] for name in ("USER", "PASSWORD", "NAME")] == ["ana", "p@ss", "desk"]
    assert found["OPTIONS"]["sslmode"] == "verify-full"


@pytest.mark.parametrize(
    "url",
    [
        "mysql://ana:sesame@db.invalid/desk",
        "postgresql://ana:sesame@db.invalid",
        "postgresql://ana:open@sesame@db.invalid/desk",
        "postgresql://ana:open/sesame@db.invalid/desk",
        "postgresql://ana:%sesame@db.invalid/desk",
        "postgresql://ana:sesame/desk",
    ],
)
def test_a_mistaken_url_is_explained_without_its_password(url):
    with pytest.raises(InputError, match="should be postgresql://") as raised:
        database_settings(url)
    assert "sesame" not in str(raised.value)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(config, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[postgres\]"):
        database_settings("postgresql:///desk")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("command", ["worker", "move-to-postgres"])
def test_a_command_for_postgres_asks_for_its_url(command):
    assert "FIRSTREAD_DATABASE_URL" in str(CliRunner().invoke(app, [command]).exception)
