import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from firstread.cli.terminal import TerminalProgress, print_stderr

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX terminals")

TEXT = "It shows \x1b]0;E5\x07 and \x9b2J then \u202e stops"
ROUTE = [sys.executable, "-m", "firstread", "route", "--reader", "keywords", "--text", TEXT]


def on_terminal(command):
    ours, theirs = os.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("format", ["csv", "jsonl", "table"])
def test_no_format_drives_a_terminal(format):
    shown = on_terminal([*ROUTE, "--format", format])
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x9b", "\u202e"))
    if format == "jsonl":
        assert json.loads(shown)["text"] == TEXT
    else:
        assert ("\\u001b" in shown) == (format == "csv")


def test_a_pipe_gets_the_text_as_it_is():
    assert TEXT.encode() in subprocess.check_output([*ROUTE, "--format", "csv"])


def test_an_error_shows_no_card(capsys):
    print_stderr("t.csv:2: unknown plan '4012 8888 8888 1881'")
    assert "t.csv:2" in (error := capsys.readouterr().err) and "8888" not in error


def test_redirected_progress_is_a_line_now_and_then_and_nothing_for_short_work(capsys, monkeypatch):
    now = 0
    monkeypatch.setattr("firstread.cli.terminal.time.monotonic", lambda: now)
    with TerminalProgress() as progress:
        for task, total, steps in ("Short", 4, 4), ("Long", 1000, 21), ("Open", None, 5):
            progress.start(task, total)
            for _ in range(steps):
                now += 1
                progress.advance()
            progress.finish()
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["Long: 5 of 1,000", "Long: 20 of 1,000", "Open: 5 so far"]
