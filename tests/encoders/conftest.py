import pytest
from huggingface_hub import constants

from tests.encoders.mock_hub import MockHub
from tests.readers.local.training.conftest import folder, notes  # noqa: F401


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    """A home in which no encoder has been prepared."""
    monkeypatch.setenv("FIRSTREAD_HOME", str(home := tmp_path_factory.mktemp("own")))
    return home


@pytest.fixture
def hub(own_home, tmp_path_factory, monkeypatch):
    """A hub that has no models, and from which nothing has been downloaded."""
    with MockHub() as server:
        for name, value in {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path_factory.mktemp("downloads")),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        yield server
        server.shutdown()
