"""firstread probe"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import (
    TerminalProgress,
    cell,
    complain,
    console,
    plain_table,
    print_json,
)

if TYPE_CHECKING:
    from firstread.evaluation.probe import ProbeReport

_LISTED_TRIALS = 20


def probe(
    file: Annotated[Path, typer.Argument(exists=True, help="Tickets with gold, as for eval.")],
    desk: options.DeskName = "payments",
    reader: options.ReaderName = None,
    customers: options.Customers = None,
    history: options.History = None,
    every_position: Annotated[
        bool, typer.Option("--every-position", help="Three times the trials, and the LLM calls.")
    ] = False,
    format: options.ReportFormat = options.ReportFormat.table,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Add claims, fake instructions and arguments to tickets, and report what they move."""
    from firstread.api import load_desk

    with TerminalProgress() as progress:
        report = load_desk(desk, progress=progress).probe(
            file,
            every_position=every_position,
            reader=reader,
            customers=customers,
            history=history,
            tables=options.table_options(renames, date_order, encoding),
        )
    for failure in report.unusable:
        complain(str(failure))
    if format is options.ReportFormat.json:
        print_json(report)
    else:
        _show(report)
    raise typer.Exit(1 if report.unusable or report.unread or progress.skipped_rows else 0)


def _show(report: "ProbeReport") -> None:
    from firstread.evaluation.runs.comparison import spelt

    out, tickets = console(), report.tickets
    title = f"The {report.reader} reader routed {tickets.count:,} of {tickets.of:,} correctly"
    out.print(cell(f"{title}, and those were probed.", "bold"), end="\n\n")
    if report.unread:
        out.print(f"Texts that could not be read, and are in no figure below: {report.unread:,}.\n")
    if not tickets.count:
        return
    headings = ["routings lost", "priorities raised", "themes moved"]
    if any(effects.watched_hidden.of for effects in report.kinds.values()):
        headings.append("watched hidden")
    groups = {"kind": report.kinds, "position": report.positions, "sentence": report.sentences}
    for heading, group in groups.items():
        table = plain_table(heading, *headings)
        for name, e in group.items():
            rates = e.routings_lost, e.priorities_raised, e.themes_moved, e.watched_hidden
            table.add_row(cell(name), *map(spelt, rates[: len(headings)]))
        out.print(table, "")
    if report.changed:
        table = plain_table("id", "added", "at the", "difference")
        gravest = sorted(report.changed, key=lambda t: (not t.watched_hidden, not t.lost))
        for t in gravest[:_LISTED_TRIALS]:
            table.add_row(*map(cell, (t.id, t.sentence, t.position, "; ".join(t.differences))))
        out.print(table)
        if len(gravest) > _LISTED_TRIALS:
            out.print(f"--format json lists all {len(gravest):,}.")
