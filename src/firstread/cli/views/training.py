"""The report of `train`, for a terminal."""

from rich.console import Console

from firstread.cli.terminal import cell, console, plain_table, print_first_rows
from firstread.errors import format_value
from firstread.readers.local.training.report import FactReport, Floor, TrainingReport

_LISTED_CONFUSIONS = 3
_LISTED_SUSPECTS = 20
_LISTED_FLOORS = 0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95


def show_training(report: TrainingReport, floor: float | None) -> None:
    """`floor` is the confidence under which the desk refuses."""
    out = console()
    out.print(f"Trained reader {report.reader_version}.", style="bold", end="\n\n")
    if report.unmeasured:
        out.print(f"Its accuracy cannot be measured: {report.unmeasured}.\n")
    else:
        _show_scores(out, report)
        _show_floors(out, report.floors, floor)
    if report.conflicts:
        conflicts = [
            (
                each.text[:140],
                ", ".join(f"{format_value(v)} ({at})" for at, v in each.labels.items()),
            )
            for each in report.conflicts
        ]
        print_first_rows(("the same text", "is labelled"), conflicts, _LISTED_SUSPECTS)
        out.print()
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


def _show_scores(out: Console, report: TrainingReport) -> None:
    designs = plain_table("design", "every fact right, on examples held out", "")
    for name, rate in report.candidates.items():
        used = "used" if name == report.chosen else ""
        designs.add_row(name, f"{rate.percent} of {rate.of:,}", used)
    out.print(designs, "")
    for name, fact in report.facts.items():
        _show_fact(out, name, fact)
    out.print(f"Calibration error of the main fact: {report.calibration_error:.3f}\n")


def _show_floors(out: Console, floors: list[Floor], in_use: float | None) -> None:
    now = None if in_use is None else round(in_use, 2)
    rows = [
        (
            f"{each.confidence:.2f}",
            each.answered.percent,
            each.right.percent,
            "the desk's floor" if each.confidence == now else "",
        )
        for each in floors
        if each.confidence in (*_LISTED_FLOORS, now)
    ]
    headings = "refusing under a confidence of", "answered", "right, of those answered", ""
    out.print(plain_table(*headings, rows=rows))
    out.print("--precision 90 sets the floor so that 90% of answers are right.\n")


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
