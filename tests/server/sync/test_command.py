import pytest

from firstread.server.sync.registry import Registry

HOOK = """hook:
  type: webhook
  url: http://127.0.0.1:9/never-called
  secret: whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path))
    (path := tmp_path / "connectors.yaml").write_text(HOOK)
    return path


def test_a_channel_is_released_and_listed_from_the_shell(cli, file):
    assert cli("connectors", "release", "hook").returncode == 0
    assert "hook webhook - released" in " ".join(cli("connectors").stdout.split())


def test_the_last_good_connectors_outlast_a_broken_edit(file):
    registry = Registry()
    assert list(registry.all()) == ["hook"]
    file.write_text("hook: [")
    assert list(registry.all()) == ["hook"]
    assert "connectors.yaml" in registry.problem
