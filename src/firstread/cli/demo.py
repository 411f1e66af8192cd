"""The `demo` command, which shows the sample tickets on a board or as a table."""

import os
import shutil
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from firstread.cli.route import route
from firstread.cli.store import opened_store
from firstread.cli.terminal import TerminalProgress
from firstread.data import SAMPLES
from firstread.errors import InputError

_HOST, _PORT = "127.0.0.1", 8000
_MARKER_FILE = "made-by-firstread-demo"


def demo(
    table: Annotated[
        bool, typer.Option("--table", help="Print the routings, and start no board.")
    ] = False,
    reader: Annotated[
        str, typer.Option("--reader", metavar="READER", help="local, keywords, llm or cascade.")
    ] = "local",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="[default: 8000, or any free one]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the board in a browser.")] = True,
) -> None:
    """Open a board full of sample tickets, in a store of its own."""
    mailbox, customers = SAMPLES / "inbox.mbox", SAMPLES / "customers.csv"
    if table:
        route([str(mailbox)], reader=reader, customers=customers)
        return
    with _fresh_folder() as folder:
        os.environ.update(FIRSTREAD_DATA=str(folder), FIRSTREAD_URL="", FIRSTREAD_DATABASE_URL="")
        with opened_store("payments", reader, as_service=True):
            from firstread.server import web
            from firstread.server.accounts.services import create_sign_in_path
            from firstread.server.demo import fill

            with TerminalProgress() as progress:
                lead = fill(mailbox, customers, progress)

            def announce(url: str) -> None:
                link = url + create_sign_in_path(lead)
                print(f"The demo board is at {link}", flush=True)
                print("That link signs you in once. Ctrl+C stops the demo.", flush=True)
                if browser:
                    # A browser in the terminal would block, and then have nothing to talk to.
                    threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

            web.serve(_HOST, _free_port() if port is None else port, announce)


@contextmanager
def _fresh_folder() -> Iterator[Path]:
    """Yield an empty, locked folder for the store. Only an earlier demo's files are deleted."""
    from filelock import FileLock, Timeout

    from firstread.server.config import data_folder
    from firstread.settings import home

    folder = home() / "demo"
    if data_folder().resolve().is_relative_to(folder.resolve()):
        raise InputError(f"FIRSTREAD_DATA is in {folder}, which the demo empties; change it")
    home().mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(home() / "demo.lock").acquire(blocking=False)
    except Timeout:
        raise InputError("a demo is already running; stop it first") from None
    with lock:
        if (folder / _MARKER_FILE).exists():
            shutil.rmtree(folder)
        elif folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} holds something other than a demo; move it first")
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / _MARKER_FILE).touch()
        yield folder


def _free_port() -> int:
    try:
        socket.create_server((_HOST, _PORT)).close()
    except OSError:
        return 0
    return _PORT
