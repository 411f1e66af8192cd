"""The command-line tutorial, followed block by block. Only the port and mail server are our own.

tests/browser/test_setting_up.py takes the path of the tutorial in the browser.
"""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
from huggingface_hub.constants import HF_HUB_CACHE

from firstread.encoders import ENGLISH_ENCODER
from tests.connectors.imap.mock_imap import MockImap

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"http://\S+/sign-in/link\S+")
MAIL = b"From: amy@example.com\r\nSubject: Copier\r\n\r\nNobody can print, the paper is jammed.\r\n"


class Follower:
    """Has a method for each kind of block."""

    def __init__(self, folder, mailbox, stack):
        self.mailbox, self.stack, self.said, self.links = mailbox, stack, "", []
        self.state, self.log = folder / "shell-state", folder / "server.log"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        ours = {"HOME": str(folder), "HF_HUB_CACHE": HF_HUB_CACHE, "PATH": path, "COLUMNS": "160"}
        self.env = os.environ | ours | {"PWD": str(ROOT)}

    def sh(self, commands):
        shell = {"cwd": self.env["PWD"], "env": self.env, "stderr": subprocess.STDOUT, "text": True}
        if commands.startswith("firstread serve"):
            self.serve(commands, shell)
        else:
            script = f"{commands}env -0 > '{self.state}'"
            done = subprocess.run(["bash", "-ec", script], stdout=subprocess.PIPE, **shell)
            assert done.returncode == 0, commands + done.stdout
            self.env = dict(pair.split("=", 1) for pair in self.state.read_text().split("\0")[:-1])
            self.said = done.stdout
        self.links += LINK.findall(self.said)

    def serve(self, command, shell):
        out = self.stack.enter_context(self.log.open("w"))
        script = f"exec {command.strip()} --port 0"
        server = subprocess.Popen(["bash", "-c", script], stdout=out, **shell)
        self.stack.enter_context(server)
        self.stack.callback(server.terminate)
        until(lambda: server.poll() is not None or LINK.search(self.log.read_text()))
        self.said = self.log.read_text()

    def text(self, shown):
        """Figures may differ a little by processor, and `...` stands for the rest of a line."""
        for line in shown.splitlines():
            assert without_figures(line.removesuffix("...")) in without_figures(self.said), (
                self.said
            )

    def diff(self, edit):
        heading, *lines = edit.splitlines(keepends=True)
        file = Path(self.env["PWD"], heading.removeprefix("---").strip())
        old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        assert file.read_text("utf-8").count(old) == 1, old
        file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")

    def ini(self, content):
        Path(self.env["PWD"], content.splitlines()[0].removeprefix("# ")).write_text(content)

    def yaml(self, content):
        loopback = f"host: 127.0.0.1\n  port: {self.mailbox.port}\n  security: plain"
        content, hosts = re.subn(r"host: \S+", loopback, content)
        assert hosts == 1
        self.ini(content)


def without_figures(text):
    return re.sub(r"\d[\d.]*", "0", " ".join(text.split()))


def until(happened):
    deadline = time.monotonic() + 180
    while not happened():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_each_button_and_field_that_the_browser_tutorial_names_is_on_some_page():
    server = ROOT / "src/firstread/server"
    sources = [*server.glob("templates/**/*.html"), *server.glob("*/forms.py")]
    pages = "".join(path.read_text("utf-8") for path in [*sources, server / "board/navigation.py"])
    named = re.findall(r"\*\*(.+?)\*\*", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL)
    assert named and [name for name in named if " ".join(name.split()) not in pages] == []


def test_the_tutorial_ends_with_mail_on_the_agents_board(tmp_path, from_hub):
    from_hub(ENGLISH_ENCODER)
    with ExitStack() as stack:
        mailbox = stack.enter_context(MockImap())
        stack.callback(mailbox.shutdown)
        mailbox.inbox.add(MAIL)
        follower = Follower(tmp_path, mailbox, stack)
        for kind, content in BLOCK.findall(
            (ROOT / "docs/tutorial/command-line.md").read_text("utf-8")
        ):
            getattr(follower, kind)(content)

        _, agents_link = follower.links
        kim = stack.enter_context(httpx.Client(follow_redirects=True, trust_env=False, timeout=60))
        board = kim.get(agents_link).url.join("/")
        until(lambda: "Copier" in kim.get(board).text)
        follower.sh("firstread export\n")
    assert '"queue": "Printer", "priority": "high", "sla_hours": 4' in follower.said
    assert any("the password" in command for command in mailbox.commands)
