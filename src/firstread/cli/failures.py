"""The `failures` command, which lists the outside calls that failed."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import console, print_first_rows, print_json

_LISTED_REPORTS = 30
_HEADINGS = "UTC", "signal", "tier", "attempts", "action", "count", "first seen", "detail"


def failures(
    resume: Annotated[bool, typer.Option("--resume", help="Lift every pause now.")] = False,
    format: options.ReportFormat = options.ReportFormat.table,
) -> None:
    """List the failures of outside calls, newest first, and what was done about each."""
    from firstread.failures.state import Ledger

    ledger = Ledger()
    if resume:
        ledger.resume()
    reports, pauses = ledger.reports(), list(ledger.pauses(datetime.now(UTC)).values())
    if format is options.ReportFormat.json:
        print_json({"failures": reports, "pauses": pauses})
        return
    rows = []
    for each in reports:
        at, first = (f"{time:%d %b %H:%M:%S}" for time in (each.at, each.first_seen))
        row = at, each.signal, each.tier, each.attempts, each.action, each.count, first, each.detail
        rows.append(row)
    out = console()
    if rows:
        print_first_rows(_HEADINGS, rows, _LISTED_REPORTS)
    else:
        out.print("No outside call has failed.")
    for pause in pauses:
        out.print(
            f"Paused after {pause.signal}, until {pause.until:%H:%M} UTC, a change of its settings,"
            " or `firstread failures --resume`."
        )
