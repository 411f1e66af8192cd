"""`firstread review` and `firstread revert`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.store import periods_in_store
from firstread.cli.terminal import harmless
from firstread.server.accounts.names import SHELL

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

    from firstread.cli.terminal import complain, print_json
    from firstread.cli.views.review import print_review
    from firstread.desk.folder import read_desk
    from firstread.review.ledger import read_ledger
    from firstread.review.monthly import run_review

    problems = None
    if ledger:
        desk = desk or "payments"
        periods, problems = read_ledger(ledger, read_desk(desk).spec, month)
    else:
        desk, periods = periods_in_store(desk, month)
    report = run_review(desk, periods, now=datetime.now(UTC), dry_run=dry_run, problems=problems)
    for number, cause in report.bad_lines[:_LINES_SHOWN]:
        complain(f"{ledger}:{number}: {cause}")
    if format == options.ReportFormat.json:
        print_json(report.to_dict())
    else:
        print_review(report, desk)
    if report.blocked:
        complain(f"Nothing was changed: {report.blocked}.")
        raise typer.Exit(1)


def revert(
    id: Annotated[str, typer.Argument(help="A change's id, as `review` printed it.")],
    desk: Annotated[str, typer.Option("--desk", metavar="DESK", help="The desk's folder.")],
) -> None:
    """Undo one change that a review made, and keep all others."""

    from firstread.review import apply

    change = apply.revert(desk, id.strip(), by=SHELL, now=datetime.now(UTC))
    print(harmless(f"Reverted {change.id}: {change.summary}"))
