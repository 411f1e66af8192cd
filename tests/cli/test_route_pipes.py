import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX pipes and signals")


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "firstread", "route", "--reader", "keywords", *arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes, text=True, bufsize=1) as process:
        (watchdog := threading.Timer(60, process.kill)).start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@pytest.fixture
def interruptible():
    """A test run started in the background ignores SIGINT, and its children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("lines", ['{"id": "A", "body": "Offline"}\n', "id,body\nA,Offline\n"])
def test_a_stream_answers_at_once_and_ctrl_c_ends_it_quietly(interruptible, lines):
    with running("--stream") as process:
        process.stdin.write(lines)
        assert json.loads(process.stdout.readline())["id"] == "A"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert [line for line in process.stderr if not line.startswith("stdin: using")] == []


@pytest.mark.parametrize("format", ["table", "jsonl", "csv"])
def test_a_closed_pipe_ends_the_run_quietly(format):
    with running("Offline again", "--format", format) as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, "")
