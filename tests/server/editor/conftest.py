"""Two leads, and a desk to serve."""

import pytest

from firstread.server.desks.live import live
from firstread.util.progress import Progress
from tests.server.editor.support import SHOP, Lead


@pytest.fixture
def lead(signed_in):
    return Lead(signed_in("lead", "ann"), "ann")


@pytest.fixture
def other(signed_in):
    return Lead(signed_in("lead", "bob"), "bob")


@pytest.fixture
def serve(tmp_path):
    """Serves a desk file, with other files by name."""

    def start(text=SHOP, files=()):
        (folder := tmp_path / "shop").mkdir()
        for name, content in {"desk.yaml": text, **dict(files)}.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        live.open(str(folder), "given", Progress())
        assert not live.problem
        return folder

    return start
