import pytest

from firstread.connectors.settings import ConnectorSettings
from firstread.intake.gate import FullGate
from firstread.server.desks.live import live
from firstread.server.sync.registry import registry
from firstread.server.sync.sources import source_of
from firstread.util.progress import Progress
from tests.server.sync import fakes


@pytest.fixture(autouse=True)
def configured(store, monkeypatch):
    live.open("payments", "keywords", Progress())
    # Every sender here is a stranger, and the spam filter is slow to train.
    monkeypatch.setattr(FullGate, "_spam", None)
    found = {}
    monkeypatch.setattr(registry, "all", lambda: found)
    return found


@pytest.fixture
def add(configured):
    def one(name, settings, connector):
        configured[name] = fakes.Configured(name, settings, connector)
        return connector

    return one


@pytest.fixture
def mailbox(add):
    return add("mail", fakes.MAILBOX, fakes.Mailbox())


@pytest.fixture
def helpdesk(add):
    source_of("help")
    return add("help", fakes.HELPDESK, fakes.Helpdesk())


@pytest.fixture
def receiver(add):
    return add("hook", ConnectorSettings(type="webhook"), fakes.Receiver())
