"""`firstread proposals`, `accept` and `decline`: the changes that a review left to a person."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.store import desk_in_store, store_without_desk
from firstread.cli.terminal import print_json, sanitize
from firstread.errors import InputError
from firstread.server.accounts.names import COMMAND_LINE

if TYPE_CHECKING:
    from firstread.desk.folder import DeskFolder
    from firstread.review.changes import Change
    from firstread.review.periods import Period

Id = Annotated[str, typer.Argument(help="A change's id, as `review` printed it.")]
Desk = Annotated[
    str | None,
    typer.Option("--desk", metavar="DESK", help="The desk's folder. [default: the store's]"),
]
Ledger = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        dir_okay=False,
        help="The ledger that was reviewed, or a newer one. [default: the store]",
    ),
]


def proposals(
    desk: Desk = None,
    ledger: Ledger = None,
    format: Annotated[options.ReportFormat, typer.Option()] = options.ReportFormat.table,
) -> None:
    """List the changes that wait for you, with sample tickets of each new theme."""
    from firstread.cli.views.review import print_changes, print_next_steps
    from firstread.desk.folder import read_desk
    from firstread.review.folder import ChangeLog
    from firstread.review.report import change_as_dict

    with _opened(desk) as is_served:
        if is_served:
            from firstread.server.review.services import reviewed_desk

        folder = reviewed_desk() if is_served else read_desk(str(desk))
        waiting = [each for each in ChangeLog(folder.path).changes() if each.status == "waiting"]
        texts: dict[str, str] = {}
        for change in (each for each in waiting if each.new_theme and (ledger or is_served)):
            texts |= _texts(folder, change, ledger)
    if format == options.ReportFormat.json:
        print_json([change_as_dict(change, texts) for change in waiting])
    elif waiting:
        print_changes("Waiting", waiting, texts)
        print()
        if not (ledger or is_served):
            print("To see sample tickets, add the --ledger that was reviewed.")
        print_next_steps(desk or str(folder.home), ledger)
    else:
        print("No change is waiting.")


def accept(
    id: Id,
    desk: Desk = None,
    ledger: Ledger = None,
    name: Annotated[str | None, typer.Option(help="Another name for the new theme.")] = None,
    queue: Annotated[
        str | None,
        typer.Option(help="Another queue for the new theme. Its own name makes a new one."),
    ] = None,
) -> None:
    """Make a change that waits, if a recount of the tickets still bears it out."""
    from firstread.review.apply import approve

    from_ledger = partial(_ledger_periods, ledger) if ledger else None
    with _opened(desk) as is_served:
        if is_served:
            from firstread.server.review.services import decide

            change = decide("accept", id.strip(), COMMAND_LINE, name, queue, from_ledger)
        else:
            change = approve(
                str(desk),
                id.strip(),
                from_ledger or _stored_periods,
                by=COMMAND_LINE,
                now=datetime.now(UTC),
                name=name,
                queue=queue,
            )
    print(sanitize(f"Applied {change.id}: {change.summary}"))


def decline(id: Id, desk: Desk = None) -> None:
    """Turn down a change that waits. A later review may propose it again."""
    from firstread.review import apply

    with _opened(desk) as is_served:
        if is_served:
            from firstread.server.review.services import decide

            change = decide("decline", id.strip(), COMMAND_LINE)
        else:
            change = apply.decline(str(desk), id.strip(), by=COMMAND_LINE, now=datetime.now(UTC))
    print(sanitize(f"Declined {change.id}: {change.summary}"))


@contextmanager
def _opened(desk: str | None) -> Iterator[bool]:
    """Yield whether the desk is the store's, which is then open."""
    with desk_in_store(desk) as is_served:
        if not (is_served or desk):
            raise InputError("no store has a desk; name a desk's folder with --desk")
        yield is_served


def _texts(folder: "DeskFolder", change: "Change", ledger: Path | None) -> dict[str, str]:
    if ledger:
        periods = _ledger_periods(ledger, folder, change)
        return {ticket.id: ticket.text for period in periods for ticket in period.tickets}
    from firstread.server.review.ledger import sample_tickets

    return {id: stored.ticket.case.text for id, stored in sample_tickets(change).items()}


def _ledger_periods(ledger: Path, folder: "DeskFolder", change: "Change") -> Sequence["Period"]:
    from firstread.review.ledger import read_ledger
    from firstread.review.tallies import with_tally

    (latest, *earlier), _ = read_ledger(ledger, folder.spec, change.month)
    if not latest.tickets:
        raise InputError(f"{ledger} has no tickets of {change.month}, which {change.id} is about")
    return [latest, *(with_tally(folder.path, folder.spec, each, []) for each in earlier)]


def _stored_periods(folder: "DeskFolder", change: "Change") -> Sequence["Period"]:
    with store_without_desk(otherwise="name the --ledger that was reviewed"):
        from firstread.server.review.ledger import periods_for

        return periods_for(folder, change)
