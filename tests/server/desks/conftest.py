import pytest

from firstread.server.desks.live import live
from firstread.util.progress import Progress
from tests.server.desks.support import make_desk


@pytest.fixture
def desk(store, tmp_path):
    live.open(str(folder := make_desk(tmp_path / "desk")), "keywords", Progress())
    return folder


@pytest.fixture
def queue_of(submit):
    return lambda body: submit(body=body, plan=None, device_family=None, serial=None).ticket.queue
