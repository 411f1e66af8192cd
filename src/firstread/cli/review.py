"""`firstread review` and `firstread revert`."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.store import desk_in_store, store_without_desk
from firstread.cli.terminal import sanitize
from firstread.errors import InputError
from firstread.server.accounts.names import COMMAND_LINE

if TYPE_CHECKING:
    from firstread.review.periods import Period

_LINES_SHOWN = 20


def review(
    desk: Annotated[
        str | None,
        typer.Option(
            "--desk",
            metavar="DESK",
            help="A desk's folder, or payments or inbox. [default: the store's, or payments]",
        ),
    ] = None,
    ledger: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Lines of `route --format jsonl`, each with an outcome. [default: the store]",
        ),
    ] = None,
    month: Annotated[
        str | None,
        typer.Option(
            metavar="YYYY-MM", help="[default: the ledger's latest, or the last whole month]"
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")
    ] = False,
    format: Annotated[options.ReportFormat, typer.Option()] = options.ReportFormat.table,
) -> None:
    """Go through a month's outcomes, and correct the desk."""

    from firstread.cli.terminal import print_json, print_stderr
    from firstread.cli.views.review import print_review
    from firstread.desk.folder import read_desk
    from firstread.review.ledger import read_ledger
    from firstread.review.monthly import run_review

    now = datetime.now(UTC)
    if ledger:
        desk = desk or "payments"
        periods, problems = read_ledger(ledger, read_desk(desk).spec, month)
        report = run_review(desk, periods, now=now, dry_run=dry_run, problems=problems)
    else:
        with nullcontext(False) if dry_run else desk_in_store(desk) as is_served:
            found, periods = periods_in_store(None if is_served else desk, month)
            if is_served:
                from firstread.server.review.services import review_served

                report = review_served(periods, by=COMMAND_LINE, now=now)
            else:
                report = run_review(found, periods, now=now, dry_run=dry_run)
        if not desk:
            folder = read_desk(found)
            desk = found if folder.is_built_in else str(folder.home)
    for number, cause in report.bad_lines[:_LINES_SHOWN]:
        print_stderr(f"{ledger}:{number}: {cause}")
    if format == options.ReportFormat.json:
        print_json(report.to_dict())
    else:
        print_review(report, desk, ledger)
    if report.blocked:
        print_stderr(f"Nothing was changed: {report.blocked}.")
        raise typer.Exit(1)


def revert(
    id: Annotated[str, typer.Argument(help="A change's id, as `review` printed it.")],
    desk: Annotated[
        str | None,
        typer.Option("--desk", metavar="DESK", help="The desk's folder. [default: the store's]"),
    ] = None,
) -> None:
    """Undo one change that a review made, and keep all others."""

    from firstread.review import apply

    with desk_in_store(desk) as is_served:
        if is_served:
            from firstread.server.review.services import decide

            change = decide("revert", id.strip(), COMMAND_LINE)
        elif desk:
            change = apply.revert(desk, id.strip(), by=COMMAND_LINE, now=datetime.now(UTC))
        else:
            raise InputError("there is no store; name the desk's folder with --desk")
    print(sanitize(f"Reverted {change.id}: {change.summary}"))


def periods_in_store(desk: str | None, month: str | None) -> tuple[str, list["Period"]]:
    """Return a desk and its review periods: by default the store's, for the last full month."""
    from firstread.desk.folder import read_desk
    from firstread.review.periods import calendar_windows

    with store_without_desk(otherwise="name a --ledger"):
        from firstread.server.desks.folder import desk_on_this_machine
        from firstread.server.review.ledger import periods_of

        desk = desk or desk_on_this_machine()
        spec = read_desk(desk).spec
        last_month = datetime.now(UTC).astimezone(spec.zone).replace(day=1) - timedelta(days=1)
        windows = calendar_windows(spec, month or f"{last_month:%Y-%m}")
        return desk, periods_of(spec, windows)
