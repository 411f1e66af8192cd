"""firstread compare"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import cell, console, plain_table, print_json

if TYPE_CHECKING:
    from firstread.evaluation.runs.comparison import Comparison

SavedRun = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From eval --save.")]


def compare(
    first: SavedRun,
    second: SavedRun,
    format: options.ReportFormat = options.ReportFormat.table,
    page: options.Page = None,
    volume: options.Volume = 10_000,
) -> None:
    """Compare two saved runs. Exits 1 if a figure has left its band."""
    from firstread.evaluation.runs import comparison
    from firstread.evaluation.runs.page import write_page
    from firstread.evaluation.runs.run import Run

    runs = Run.load(first), Run.load(second)
    compared = comparison.compare(*runs)
    if page:
        write_page(page, runs[1], volume, compared)
    if format is options.ReportFormat.json:
        print_json(compared)
    else:
        _show(compared)
    raise typer.Exit(1 if compared.outside else 0)


def _show(compared: "Comparison") -> None:
    from firstread.evaluation.runs.comparison import spelt

    out, table = console(), plain_table()
    for heading in ("", *compared.readers, "band", ""):
        table.add_column(cell(heading))
    table.add_row("desk version", *map(cell, compared.desk_versions))
    for each in compared.figures:
        row = each.name, spelt(each.first), spelt(each.second), each.band or "", each.verdict
        table.add_row(*map(cell, row), style="bold red" if each.verdict == "outside" else "")
    out.print(table, "")
    out.print(
        f"Right only in the first: {len(compared.only_first):,}."
        f" Right only in the second: {len(compared.only_second):,}."
        f" Exact McNemar p = {compared.p_value:.3g}."
    )
    outside = "; ".join(compared.outside)
    out.print(cell(f"Outside its band: {outside}." if outside else "No figure has left its band."))
