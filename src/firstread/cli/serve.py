"""The `serve` and `worker` commands, which run the service."""

from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.customers import load_customer_list
from firstread.cli.store import opened_store, require_postgres
from firstread.cli.terminal import TerminalProgress, print_stderr


def serve(
    desk: options.ServedDesk = None,
    reader: options.ReaderName = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs FIRSTREAD_URL.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    customers: options.Customers = None,
    renames: options.Renames = None,
    encoding: options.Encoding = None,
) -> None:
    """Run the board and the API."""
    tables = options.table_options(renames, None, encoding)
    with opened_store(desk, reader, as_service=True):
        from firstread.server import web
        from firstread.server.desks.live import live
        from firstread.server.setup.services import open_setup

        folder = live.current.folder
        if not desk and folder.is_built_in and folder.spec.name == "payments":
            options.suggest_local_desk()
        place = "which is built in" if folder.is_built_in else f"from {folder.home}"
        print_stderr(f"Serving the {folder.spec.name} desk, {place}.")
        if open_setup():
            print_stderr("That is until a lead signs in, and sets up a desk in the browser.")
        if customers:
            with TerminalProgress() as progress:
                load_customer_list(customers, tables, progress)
        web.serve(host, port, _announce)


def _announce(url: str) -> None:
    from firstread.server.accounts.services import (
        LINK_HOURS,
        create_invitation,
        first_lead,
        lead_sign_in_advice,
    )

    print(f"The board is at {url}", flush=True)
    if lead := first_lead():
        print(f"Sign in as {lead.name} with this link. It works once, within {LINK_HOURS} hours:")
        print(create_invitation(lead, "firstread", url), flush=True)
    elif advice := lead_sign_in_advice():
        print_stderr(f"No lead can sign in yet. {advice}")


def worker(desk: options.ServedDesk = None, reader: options.ReaderName = None) -> None:
    """Route messages and run the scheduled jobs, on PostgreSQL. Start as many as you need."""
    require_postgres("On SQLite, `firstread serve` does a worker's jobs itself")
    with opened_store(desk, reader, as_service=True):
        from firstread.server.worker import work

        work()
