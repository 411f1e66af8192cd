"""`firstread replay`: what a changed desk would move among past tickets."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.options import parse_input
from firstread.cli.terminal import TerminalProgress, print_json
from firstread.errors import InputError

if TYPE_CHECKING:
    from firstread.api import Desk
    from firstread.desk.schema import DeskSpec
    from firstread.tickets.ledger import RecordedTicket

_RECORDED = "recorded"
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="That day included."),
]


def replay(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[INPUT]...", help="Past tickets, as for route. [default: the store]"
        ),
    ] = None,
    desk: Annotated[
        str,
        typer.Option(
            "--desk", metavar="DESK", help="The changed desk.", callback=options.check_default_desk
        ),
    ] = "payments",
    against: Annotated[
        str | None,
        typer.Option(
            metavar="DESK",
            help="The desk as it was, or 'recorded' for what each ticket was given at the time."
            " [default: the desk in service, or recorded for a ledger]",
        ),
    ] = None,
    ledger: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="route's or export's lines.")
    ] = None,
    since: Day = None,
    until: Day = None,
    read_again: Annotated[
        bool, typer.Option("--read-again", help="Have the changed desk's reader read them again.")
    ] = False,
    reader: options.ReaderName = None,
    customers: options.Customers = None,
    history: options.History = None,
    format: options.ReportFormat = options.ReportFormat.table,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Show what a changed desk would move among past tickets. It changes nothing."""
    from firstread.api import load_desk
    from firstread.cli.views.replay import show_replay
    from firstread.rules.rulebook import Rulebook
    from firstread.tickets.ledger import is_ledger
    from firstread.tickets.replay import engine, report, sources

    if inputs and ledger:
        raise typer.BadParameter("give ticket files or --ledger, not both", param_hint="INPUT")
    if inputs and len(inputs) == 1 and is_ledger(Path(inputs[0])):
        ledger = Path(inputs.pop())
    if not inputs and (customers or history):
        raise typer.BadParameter("--customers and --history are for files of plain tickets")
    with TerminalProgress() as progress, ExitStack() as stack:
        changed = load_desk(desk, progress=progress)
        old = load_desk(against, progress=progress) if against not in (None, _RECORDED) else None
        before = Rulebook(old.spec) if old else None
        if inputs:
            old = old or _original_of(changed, progress)
            routings = old.route_each(
                [parse_input(argument) for argument in inputs],
                reader=reader,
                customers=customers,
                history=history,
                tables=options.table_options(renames, date_order, encoding),
            )
            tickets, before = sources.in_run(routings, changed.spec, progress), Rulebook(old.spec)
        elif ledger:
            tickets = sources.in_ledger(ledger, changed.spec, progress)
        else:
            from firstread.cli.store import store_without_desk

            stack.enter_context(
                store_without_desk(otherwise="name a --ledger, or a file of tickets")
            )
            from firstread.server.review.ledger import rules_in_service, stored_tickets

            tickets, before = stored_tickets(), before if against else rules_in_service()
        tickets = _between(changed.spec, tickets, since, until)
        if read_again or (reader and not inputs):
            tickets = sources.read_again(tickets, changed.reader(reader), progress)
        result = engine.replay(tickets, Rulebook(changed.spec), before)
    if format is options.ReportFormat.json:
        print_json(report.as_json(result) | {"skipped": progress.skipped_rows})
    else:
        show_replay(result)
    raise typer.Exit(1 if progress.skipped_rows else 0)


def _original_of(changed: "Desk", progress: TerminalProgress) -> "Desk":
    """Return the built-in desk of the same name, from which the changed one was copied."""
    from firstread import data
    from firstread.api import load_desk

    if (name := changed.spec.name) not in data.DESK_NAMES:
        raise InputError("plain tickets have no routing yet; name the old desk with --against")
    progress.note(f"Comparing with the built-in {name} desk. --against names another.")
    return load_desk(name, progress=progress)


def _between(
    spec: "DeskSpec",
    tickets: Iterable["RecordedTicket"],
    since: datetime | None,
    until: datetime | None,
) -> Iterator["RecordedTicket"]:
    for recorded in tickets:
        day = recorded.ticket.case.received.astimezone(spec.zone).date()
        if (not since or day >= since.date()) and (not until or day <= until.date()):
            yield recorded
