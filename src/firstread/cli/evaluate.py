"""firstread eval"""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from typer.core import TyperCommand

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, complain, print_json

_RUNS_FOLDER = "runs/"
_USUAL_PLACES = {"--save": _RUNS_FOLDER, "--report": "report.html"}


class OptionalPaths(TyperCommand):
    """Lets --save and --report stand alone, which typer has no way to say."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        filled = []
        for argument, following in zip(args, [*args[1:], "-"], strict=False):
            is_bare = argument in _USUAL_PLACES and following.startswith("-")
            filled.append(f"{argument}={_USUAL_PLACES[argument]}" if is_bare else argument)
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
        typer.Option("--raw", help="Also let the LLM route. This sends plans, devices and priors."),
    ] = False,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Score a reader against gold, beside the keyword floor."""
    from firstread.api import load_desk
    from firstread.evaluation.runs.page import check_place, write_page
    from firstread.evaluation.runs.run import Run

    if rescore and reader:
        raise typer.BadParameter("a saved run has its own reader", param_hint="--reader")
    if rescore and raw:
        raise typer.BadParameter("it calls the LLM, and --rescore must not", param_hint="--raw")
    # Before the run, which may take long and cost money.
    if save is not None and not _is_folder(save):
        Run.check_place(Path(save))
    if page:
        check_place(page)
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
        complain(str(failure))
    if rescore:
        complain(f"The readings and their usage are those in {rescore}. No call was made.")
    try:
        if format is options.ReportFormat.json:
            print_json(report.to_dict())
        else:
            from firstread.cli.views.scores import show_report

            show_report(report)
    finally:
        # Even if a pipe has closed, as it does for `head`.
        if save is not None:
            Run.of(report).save(path := _run_path(save, report.scores.reader))
            complain(f"The run is saved as {path}")
        if page:
            write_page(page, Run.of(report), volume)
            complain(f"The report is in {page}")
    failed = "failed" in report.scores.causes or (report.raw and report.raw.unanswered)
    raise typer.Exit(1 if failed or report.answer_key.unusable or progress.skipped_rows else 0)


def _is_folder(written: str) -> bool:
    return written.endswith("/") or Path(written).is_dir()


def _run_path(written: str, reader: str) -> Path:
    if not _is_folder(written):
        return Path(written)
    moment, name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}", re.sub(r"\W", "_", reader)
    return Path(written, f"{moment}-{name}.json")
