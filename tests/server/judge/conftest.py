import pytest

from firstread.judge.finding import parse_finding
from firstread.server.judge import findings
from tests.judge.support import counts, finding
from tests.llm.conftest import provider
from tests.server.api.conftest import caller

__all__ = ["caller", "provider"]


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path / "home"))


@pytest.fixture
def put():
    return lambda *written: [findings.submit(parse_finding(w), "monitor")[0] for w in written]


@pytest.fixture
def three(put):
    """One to concur with, one to dissent from, and one with no evidence."""
    return put(finding(counts()), finding(counts(1), id="F-2"), finding(id="F-3"))
