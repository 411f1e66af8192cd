import pytest

from firstread import load_desk
from firstread.failures import budget
from firstread.readers.cascade import CascadeReader
from tests.failures.support import clock, own_home, run
from tests.llm.fake_provider import FakeProvider
from tests.llm.tiny_desk import PRINTER, write_desk
from tests.readers.local.training.conftest import Notes

__all__ = ["clock", "own_home", "run"]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, clock):
    monkeypatch.setattr(budget, "Clock", lambda: clock)


@pytest.fixture
def setting(monkeypatch):
    def setting(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"FIRSTREAD_{name}", str(value))

    return setting


@pytest.fixture
def provider(monkeypatch):
    with FakeProvider(PRINTER) as provider:
        for name, value in provider.settings().items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.fixture(params=["openai", "anthropic"])
def protocol(request, provider, setting):
    setting(LLM_PROVIDER=request.param)
    return request.param


@pytest.fixture
def folder(tmp_path):
    return write_desk(tmp_path / "desk")


@pytest.fixture
def route(folder):
    """Each call loads the desk afresh, as a new process would."""
    return lambda *tickets: load_desk(folder).route_many(tickets or ["It jams"], reader="llm")


@pytest.fixture
def read(folder):
    """The llm reader's own result for one text."""
    desk = load_desk(folder)

    class Spy:
        name = "llm"

        def read(self, messages):
            self.results = desk.reader("llm").read(messages)
            return self.results

    def read(text="It jams"):
        desk.route_many([text], reader=(spy := Spy()))
        return spy.results[0]

    return read


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def cascade(folder, notes):
    """Routes with the keywords reader first, so that nothing is trained."""

    def cascade(*tickets):
        desk = load_desk(folder)
        reader = CascadeReader(desk.spec, desk.reader("keywords"), desk.reader("llm"), notes)
        return desk.route_many(tickets, reader=reader)

    return cascade
