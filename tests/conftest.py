import faulthandler
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module

import pytest
from hypothesis import settings

from firstread import data
from firstread.desk.folder import read_desk
from firstread.encoders.hub import UnavailableError
from firstread.encoders.pretrained import Pretrained
from firstread.readers.local.training.cache import DeskCache
from firstread.util.progress import QUIET

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_STDERR = pytest.StashKey[int]()


def pytest_configure(config):
    # Now, while it is not being captured.
    config.stash[_STDERR] = os.dup(sys.__stderr__.fileno())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """Limit the teardown too. Both of pytest's timers are cancelled when a test fails."""
    seconds = float(item.config.getini("faulthandler_timeout"))
    faulthandler.dump_traceback_later(seconds, exit=True, file=item.config.stash[_STDERR])


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """One home for each worker, so that a desk is trained once, and the user's is untouched."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FIRSTREAD_")]:
            patch.delenv(name)
        # Parallel workers inherit the width of whatever started them.
        patch.setenv("COLUMNS", "160")
        patch.setenv("FIRSTREAD_HOME", str(folder := tmp_path_factory.mktemp("home")))
        # Encoders take seconds to convert and hold no ticket's text, so all workers share them.
        base = tmp_path_factory.getbasetemp()
        encoders = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "encoders"
        encoders.mkdir(exist_ok=True)
        (folder / "encoders").symlink_to(encoders)
        yield folder


@pytest.fixture(scope="session")
def from_hub(home):
    """Opens an encoder by name. Without the hub, a test skips on a user's machine but not in CI."""

    def open_encoder(name):
        try:
            return Pretrained(name).open(QUIET)
        except UnavailableError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return open_encoder


@pytest.fixture(scope="session")
def torch():
    """Without the tune extra, a test skips on a user's machine but not in CI."""
    load = import_module if os.environ.get("CI") else pytest.importorskip
    load("transformers")
    return load("torch")


@pytest.fixture(scope="session")
def model_folders(home, tmp_path_factory):
    """Each built-in desk's model cache, paired with a folder that all parallel workers share."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        return []
    shared = tmp_path_factory.getbasetemp().parent / "trained"
    return [(DeskCache(read_desk(name)).folder, shared / name) for name in data.DESK_NAMES]


@pytest.fixture(autouse=True)
def share_models(model_folders):
    """Saves a worker from training a built-in desk's model that another has trained.

    Homes stay apart, since tests search them for text and keep state there. Linking is safe: a
    model's file is named for its inputs, and is replaced whole, never changed in place.
    """
    for own, shared in model_folders:
        _link_models(shared, own)
    yield
    for own, shared in model_folders:
        _link_models(own, shared)


def _link_models(source, target):
    for model in source.glob("*.npz"):
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        link, new = target / model.name, target / f".{os.getpid()}"
        # A model keeps its name when it learns other languages.
        with suppress(FileNotFoundError):
            if not link.exists() or link.stat().st_mtime < model.stat().st_mtime:
                new.hardlink_to(model)
                new.replace(link)


@pytest.fixture(scope="session")
def cli():
    """Runs the real command: cli("route", path, input="...", env={...})."""

    def run(*arguments, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "firstread", *map(str, arguments)],
            **{"capture_output": True, "encoding": "utf-8", "input": "", "timeout": 300} | options,
            env=os.environ | (env or {}),
        )

    return run


@pytest.fixture
def payments_rules():
    """The payments desk's file, for a copy of the desk that has no tuned encoder beside it."""
    lines = (data.DESKS / "payments" / "desk.yaml").read_text("utf-8").splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("  tuned"))
