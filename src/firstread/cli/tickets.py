"""The `import` and `export` commands, which move tickets into and out of the store."""

import enum
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.customers import load_customer_list
from firstread.cli.store import opened_store, require_store
from firstread.cli.terminal import TerminalProgress, closed_pipe_guard
from firstread.errors import FirstreadError
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.intake.inputs import Input
    from firstread.server.sync.history import HelpdeskHistory
    from firstread.tables.table import TableOptions


def import_(
    inputs: options.Inputs = None,
    desk: options.ServedDesk = None,
    reader: options.ReaderName = None,
    customers: options.Customers = None,
    history: Annotated[
        bool, typer.Option("--history", help="These are past tickets: no clocks, and no alerts.")
    ] = False,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    helpdesk: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME", help="Pull this helpdesk's past, as history."),
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(
            "--to",
            metavar="FILE",
            dir_okay=False,
            help="With --from: store nothing, but write a .jsonl or .csv for init and eval.",
        ),
    ] = None,
) -> None:
    """Store tickets and route them. Running it again adds nothing twice."""
    if table and (not helpdesk or customers):
        raise typer.BadParameter("it needs --from, and takes no --customers", param_hint="--to")
    if helpdesk and inputs:
        raise typer.BadParameter("name files or a helpdesk, not both", param_hint="--from")
    tickets = [options.parse_input(argument) for argument in inputs or ()]
    if not helpdesk and not tickets and sys.stdin.isatty():
        raise typer.BadParameter("name a file or folder", param_hint="INPUT")
    tables = options.table_options(renames, date_order, encoding)
    with TerminalProgress() as progress:
        if helpdesk and table:
            summary = _write_history(helpdesk, table, progress)
        else:
            with opened_store(desk, reader, progress):
                from firstread.server.desks.live import live

                tables = replace(
                    tables, date_order=tables.date_order or live.current.spec.date_order
                )
                if customers:
                    _load_customers(customers, tables, progress)
                if helpdesk:
                    summary = _import_history(helpdesk, progress)
                else:
                    summary = _import_inputs(
                        tickets or [sys.stdin.buffer], tables, history, progress
                    )
    print(summary)
    raise typer.Exit(1 if progress.skipped_rows else 0)


def _import_inputs(
    inputs: list["Input"], tables: "TableOptions", is_history: bool, progress: Progress
) -> str:
    from firstread.intake.inputs import Intake
    from firstread.server.desks.live import live
    from firstread.server.tickets.imports import import_tickets

    now = datetime.now(UTC).replace(microsecond=0)
    intake = Intake(live.current.spec, now, tables, is_history, progress)
    done = import_tickets(intake, inputs, progress)
    parts = [f"{count:,} {status}" for status, count in done.statuses.most_common()]
    parts += [f"{done.already_stored:,} already stored"] * bool(done.already_stored)
    total = done.statuses.total() + done.already_stored
    return f"{total:,} messages: {', '.join(parts) or 'none'}."


def _load_customers(file: Path, tables: "TableOptions", progress: Progress) -> None:
    """Load the customer list. As for `route`, one --map serves both it and the tickets."""
    from firstread.intake.customers.table import CUSTOMER_COLUMNS
    from firstread.tables.table import mapped_headings_in

    theirs = {name: heading for name, heading in tables.renames.items() if name in CUSTOMER_COLUMNS}
    load_customer_list(file, replace(tables, renames=theirs), progress)
    tables.found_in_records.update(mapped_headings_in(file, tables))


def _import_history(helpdesk: str, progress: Progress) -> str:
    from firstread.server.sync.history_import import import_history

    with _helpdesk_history(helpdesk, progress) as history:
        return f"{import_history(history):,} past tickets stored as history."


def _write_history(helpdesk: str, table: Path, progress: Progress) -> str:
    from firstread.server.sync.history_file import write_history

    with _helpdesk_history(helpdesk, progress) as history:
        done = write_history(history, table)
    left = f" {done.without_a_queue:,} were left out, since their group stands for no one queue."
    return f"{done.rows:,} tickets written to {table}." + left * bool(done.without_a_queue)


@contextmanager
def _helpdesk_history(helpdesk: str, progress: Progress) -> Iterator["HelpdeskHistory"]:
    from firstread.connectors.config import load_connectors
    from firstread.failures.errors import CallError, NotCalledError
    from firstread.server.sync.history import HelpdeskHistory
    from firstread.server.sync.registry import named

    try:
        yield HelpdeskHistory(named(load_connectors(), helpdesk), progress)
    except (CallError, NotCalledError) as error:
        raise FirstreadError(f"{helpdesk}: {error}. Run this again to go on from here.") from None


class Format(enum.StrEnum):
    jsonl = "jsonl"


def export(desk: options.ServedDesk = None, format: Format = Format.jsonl) -> None:
    """Print every stored message as `route` would, with confirmations and outcomes."""
    require_store()
    with opened_store(desk):
        from firstread.server.tickets.export import lines_of
        from firstread.server.tickets.models import StoredMessage
        from firstread.tickets import output

        lines = lines_of(StoredMessage.objects.order_by("pk"))
        with closed_pipe_guard():
            output.write_lines(lines, sys.stdout)
