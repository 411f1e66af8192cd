"""A real server is killed at each stage of publishing."""

import os
import signal
import subprocess
import sys
import time

import pytest

from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.publishing import active, history, latest
from firstread.util.progress import Progress
from tests.server.desks.support import NEW_THEME, files_of

pytestmark = pytest.mark.sqlite_only

SERVER = """
import os, signal
from firstread.server.db.startup import configure; configure()
from firstread.desk import files
from firstread.server.desks import activation, folder, served
def die(*arguments): os.kill(os.getpid(), signal.SIGKILL)
{}
from firstread.cli import main; main()
"""
STAGES = {
    "training": "served.LiveDesk._train = die",
    "activating": "activation.files_changed = die",
    "writing the folder": """
def write_one(file, changed):
    files.write_files(file, {"examples-phones.jsonl": changed["examples-phones.jsonl"]}); die()
folder.write_files = write_one""",
}


def serve(patch=""):
    arguments = "serve", "--port", "0", "--reader", "keywords"
    command = [sys.executable, "-c", SERVER.format(patch), *arguments]
    return subprocess.Popen(command, env=os.environ, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("stage", STAGES)
def test_one_whole_version_is_active_and_the_other_is_then_finished(desk, stage):
    old = files_of(desk)
    new = publishing.publish(NEW_THEME, base=latest().number, by="ana")
    with serve(STAGES[stage]) as server:
        try:
            assert server.wait(120) == -signal.SIGKILL
        finally:
            server.kill()
    expected = old | NEW_THEME if stage == "writing the folder" else old
    assert files_of(publishing.desk_of(active()).path) == expected
    with serve() as server:
        deadline = time.monotonic() + 120
        while files_of(desk) != old | NEW_THEME and time.monotonic() < deadline:
            time.sleep(0.05)
        server.kill()
    assert history().first() == active() == new
    assert files_of(desk) == files_of(publishing.desk_of(new).path) == old | NEW_THEME


def test_a_version_that_keeps_killing_its_server_is_given_up(desk, monkeypatch):
    def die(served):
        raise SystemExit

    before, new = latest(), publishing.publish(NEW_THEME, base=latest().number, by="ana")
    monkeypatch.setattr(live, "_train", die)
    for _ in range(3):
        with pytest.raises(SystemExit):
            live.refresh()
        live.open(None, "keywords", Progress())
    live.refresh()
    new.refresh_from_db()
    assert (new.state, active()) == ("failed", before)
    assert "cut off" in new.problem
