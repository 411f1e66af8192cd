"""The `route` command, which routes tickets without a store."""

import enum
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, closed_pipe_guard, print_stderr

if TYPE_CHECKING:
    from firstread.desk.schema import DeskSpec
    from firstread.tickets.routing import Routing


class Format(enum.StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def route(
    inputs: options.Inputs = None,
    desk: options.DeskName = "payments",
    reader: options.ReaderName = None,
    customers: options.Customers = None,
    history: options.History = None,
    format: Annotated[
        Format | None, typer.Option(help="[default: table, or jsonl with --stream]")
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A ticket's text. Repeatable.")] = None,
    plan: Annotated[str | None, typer.Option(help="For tickets that have none.")] = None,
    device_family: Annotated[str | None, typer.Option(help="For tickets that have none.")] = None,
    serial: Annotated[str | None, typer.Option(help="For tickets that have none.")] = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Answer each line as it arrives, for pipes.")
    ] = False,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Route tickets. Needs no server, and keeps no ticket."""
    from firstread.api import load_desk

    tickets = [
        *(options.parse_input(argument, stream) for argument in inputs or ()),
        *(text or ()),
    ]
    if not tickets and sys.stdin.isatty():
        raise typer.BadParameter("name a file or folder, or a ticket in quotes", param_hint="INPUT")
    record = {"plan": plan, "device_family": device_family, "serial": serial}
    messages = failures = 0

    def reported(routings: Iterator["Routing"]) -> Iterator["Routing"]:
        nonlocal messages, failures
        for routing in routings:
            messages += 1
            if routing.status == "failed":
                failures += 1
                print_stderr(routing.reason or "")
            yield routing
            if stream:
                sys.stdout.flush()

    with TerminalProgress() as progress:
        loaded = load_desk(desk, progress=progress)
        routings = loaded.route_each(
            tickets or [sys.stdin.buffer],
            reader=reader,
            customers=customers,
            history=history,
            record={key: value for key, value in record.items() if value},
            tables=options.table_options(renames, date_order, encoding),
            stream=stream,
        )
        progress.finish()
        default = Format.jsonl if stream else Format.table
        _print(loaded.spec, reported(routings), format or default, stream)
    if not messages:
        print_stderr("The input has no tickets.")
    raise typer.Exit(1 if failures or progress.skipped_rows else 0)


def _print(spec: "DeskSpec", routings: Iterator["Routing"], format: Format, stream: bool) -> None:
    from firstread.tickets import output

    with closed_pipe_guard():
        if format is Format.csv:
            output.write_csv(spec, routings, sys.stdout)
        elif format is Format.jsonl:
            output.write_jsonl(routings, sys.stdout)
        else:
            from firstread.cli.views.routings import show_routings

            show_routings(spec, routings, one_by_one=stream)
