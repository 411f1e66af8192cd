"""The `doctor` command, which checks an installation without changing it."""

import textwrap
from collections import Counter
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, print_json, sanitize

_MARGIN = 21


def doctor(
    folder: options.DeskArgument = None,
    desk: options.ServedDesk = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Reach no mailbox, helpdesk or LLM server.")
    ] = False,
    format: options.ReportFormat = options.ReportFormat.table,
) -> None:
    """Check the whole installation, and say how to fix each fault. It changes nothing."""
    from firstread.cli.doctor.checks import run_checks
    from firstread.cli.doctor.findings import Level

    with TerminalProgress() as progress:
        report = run_checks(folder or desk, offline=offline, progress=progress)
    counts = Counter(each.level for findings in report.values() for each in findings)
    if format is options.ReportFormat.json:
        print_json(report)
    else:
        # Not a table, which would fold the paths and commands that people copy.
        for part, findings in report.items():
            for each in findings:
                text = sanitize("\n".join(filter(None, (each.found, each.cure))))
                heading = f"{part:12}{each.level}".ljust(_MARGIN)
                print(heading + textwrap.indent(text, " " * _MARGIN)[_MARGIN:])
        print(f"\nFaults: {counts[Level.FAULT]}. Warnings: {counts[Level.WARNING]}.")
    raise typer.Exit(1 if counts[Level.FAULT] else 0)
