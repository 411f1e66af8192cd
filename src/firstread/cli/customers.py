"""The `customers` command, which replaces the service's customer list."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.store import opened_store
from firstread.cli.terminal import TerminalProgress
from firstread.errors import InputError
from firstread.server.accounts.names import COMMAND_LINE
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.tables.table import TableOptions


class _StrictProgress(TerminalProgress):
    def skipped(self, problem: str) -> None:
        raise InputError(f"{problem}. The customer list is unchanged.")


def customers(
    file: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False)] = None,
    desk: options.ServedDesk = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Change nothing if any row is bad.")
    ] = False,
    clear: Annotated[
        bool, typer.Option("--clear", help="Drop the stored list, and use the desk's own.")
    ] = False,
    renames: options.Renames = None,
    encoding: options.Encoding = None,
) -> None:
    """Replace the service's customer list. A running server sees it at once."""
    if clear == bool(file):
        raise typer.BadParameter("name a file, or pass --clear", param_hint="FILE")
    tables = options.table_options(renames, None, encoding)
    with (_StrictProgress if strict else TerminalProgress)() as progress, opened_store(desk):
        from firstread.server.desks.customers import clear_customers

        if file:
            load_customer_list(file, tables, progress)
        else:
            clear_customers(COMMAND_LINE)
            print("The stored customer list is dropped.")
    raise typer.Exit(1 if progress.skipped_rows else 0)


def load_customer_list(file: Path, tables: "TableOptions", progress: Progress) -> None:
    """Replace the customer list in the open store, and print its size."""
    from firstread.server.desks.customers import replace_customers
    from firstread.server.desks.live import live

    loaded = replace_customers(live.current.spec, file, tables, progress, COMMAND_LINE)
    print(f"Loaded {loaded.customers:,} customers, with {loaded.devices:,} devices.")
