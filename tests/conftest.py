import os
import subprocess
import sys

import pytest
from hypothesis import settings

from firstread import data

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """One home for the whole run, so that each desk is trained once, and none of the user's."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FIRSTREAD_")]:
            patch.delenv(name)
        # Parallel workers inherit the width of whatever started them.
        patch.setenv("COLUMNS", "160")
        patch.setenv("FIRSTREAD_HOME", str(folder := tmp_path_factory.mktemp("home")))
        yield folder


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
    return "".join(line for line in lines if not line.startswith("  tuned:"))
