"""The `eval`, `compare` and `probe` commands, which measure a reader against labelled tickets."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from typer.core import TyperCommand

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, print_json, print_stderr

_DEFAULT_PATHS = {"--save": "runs/", "--report": "report.html"}

SavedRun = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From eval --save.")]


class OptionalPaths(TyperCommand):
    """A command whose --save and --report may come without a value, which typer cannot do."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        filled = []
        for argument, following in zip(args, [*args[1:], "-"], strict=False):
            is_bare = argument in _DEFAULT_PATHS and following.startswith("-")
            filled.append(f"{argument}={_DEFAULT_PATHS[argument]}" if is_bare else argument)
        return super().parse_args(ctx, filled)


def evaluate(
    file: Annotated[Path, typer.Argument(exists=True, help="Tickets with gold, or with a label.")],
    desk: options.DeskName = "payments",
    reader: options.ReaderName = None,
    customers: options.Customers = None,
    history: options.History = None,
    format: options.ReportFormat = options.ReportFormat.table,
    save: Annotated[
        str | None, typer.Option(metavar="[PATH]", help="Record the run, by default under runs/.")
    ] = None,
    rescore: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Use a saved run's readings as the reader."),
    ] = None,
    page: options.Page = None,
    volume: options.Volume = 10_000,
    raw: Annotated[
        bool,
        typer.Option(
            "--raw", help="Also let the LLM route. This sends plans, devices and history."
        ),
    ] = False,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Score a reader against gold, beside the keyword floor."""
    from firstread.api import load_desk
    from firstread.cli.views.evaluation import show_report
    from firstread.evaluation.runs.page import check_overwrite, write_page
    from firstread.evaluation.runs.run import Run

    if rescore and reader:
        raise typer.BadParameter("a saved run has its own reader", param_hint="--reader")
    if rescore and raw:
        raise typer.BadParameter("it calls the LLM, and --rescore must not", param_hint="--raw")
    # Before the run, which may take long and cost money.
    if save is not None and not _is_folder(save):
        Run.check_overwrite(Path(save))
    if page:
        check_overwrite(page)
    if save and page and Path(save).resolve() == page.resolve():
        raise typer.BadParameter("--save has the same path", param_hint="--report")
    with TerminalProgress() as progress:
        loaded = load_desk(desk, progress=progress)
        report = loaded.evaluate(
            file,
            raw=raw,
            reader=Run.load(rescore).as_reader(loaded.spec) if rescore else reader,
            customers=customers,
            history=history,
            tables=options.table_options(renames, date_order, encoding),
        )
    for failure in report.answer_key.unusable:
        print_stderr(str(failure))
    if rescore:
        print_stderr(f"The readings and their usage are those in {rescore}. No call was made.")
    try:
        if format is options.ReportFormat.json:
            print_json(report.to_dict())
        else:
            show_report(report)
    finally:
        # Even if a pipe has closed, as it does for `head`.
        if save is not None:
            Run.of(report).save(path := _run_path(save, report.scores.reader))
            print_stderr(f"The run is saved as {path}")
        if page:
            write_page(page, Run.of(report), volume)
            print_stderr(f"The report is in {page}")
    failed = "failed" in report.scores.causes or (report.raw and report.raw.unanswered)
    raise typer.Exit(1 if failed or report.answer_key.unusable or progress.skipped_rows else 0)


def _is_folder(written: str) -> bool:
    return written.endswith("/") or Path(written).is_dir()


def _run_path(written: str, reader: str) -> Path:
    if not _is_folder(written):
        return Path(written)
    moment, name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}", re.sub(r"\W", "_", reader)
    return Path(written, f"{moment}-{name}.json")


def compare(
    first: SavedRun,
    second: SavedRun,
    format: options.ReportFormat = options.ReportFormat.table,
    page: options.Page = None,
    volume: options.Volume = 10_000,
) -> None:
    """Compare two saved runs. Exits 1 if a figure has left its band."""
    from firstread.cli.views.evaluation import show_comparison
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
        show_comparison(compared)
    raise typer.Exit(1 if compared.outside else 0)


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
    from firstread.cli.views.evaluation import show_probe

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
        print_stderr(str(failure))
    if format is options.ReportFormat.json:
        print_json(report)
    else:
        show_probe(report)
    raise typer.Exit(1 if report.unusable or report.unread or progress.skipped_rows else 0)
