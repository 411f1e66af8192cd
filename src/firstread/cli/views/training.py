"""The report of `train`, for a terminal."""

from rich.console import Console

from firstread.cli.terminal import cell, console, plain_table, print_first_rows
from firstread.errors import format_value
from firstread.readers.local.training.report import FactReport, TrainingReport

_LISTED_CONFUSIONS = 3
_LISTED_SUSPECTS = 20


def show_training(report: TrainingReport) -> None:
    out = console()
    out.print(f"Trained reader {report.reader_version}.", style="bold", end="\n\n")
    designs = plain_table("design", "every fact right, on examples held out", "")
    for name, rate in report.candidates.items():
        kept = "kept" if name == report.chosen else ""
        designs.add_row(name, f"{rate.percent} of {rate.of:,}", kept)
    out.print(designs, "")
    for name, fact in report.facts.items():
        _show_fact(out, name, fact)
    if report.calibration_error is not None:
        out.print(f"Calibration error of the main fact: {report.calibration_error:.3f}\n")
    if report.suspects:
        rows = [
            (
                s.origin,
                format_value(s.labelled),
                f"{format_value(s.read)} {s.chance:.0%}",
                s.text[:140],
            )
            for s in report.suspects
        ]
        headings = "looks mislabelled", "labelled", "reads as", "text"
        print_first_rows(headings, rows, _LISTED_SUSPECTS)


def _show_fact(out: Console, name: str, fact: FactReport) -> None:
    table = plain_table(name, fact.accuracy.percent, f"of {fact.accuracy.of:,}", "mistaken for")
    for value, rate in fact.values:
        confusions = [each for each in fact.confusions if each.labelled == value]
        others = (
            f"{format_value(each.read)} ({each.count})" for each in confusions[:_LISTED_CONFUSIONS]
        )
        table.add_row(
            *map(cell, (format_value(value), rate.percent, f"{rate.of:,}", ", ".join(others)))
        )
    out.print(table, "")
