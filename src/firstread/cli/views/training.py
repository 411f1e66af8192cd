"""A training report for a person at a terminal."""

from rich.console import Console

from firstread.cli.terminal import cell, console, plain_table
from firstread.errors import spell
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
        suspects = plain_table("looks mislabelled", "labelled", "reads as", "text")
        for each in report.suspects[:_LISTED_SUSPECTS]:
            read = f"{spell(each.read)} {each.chance:.0%}"
            suspects.add_row(*map(cell, (each.origin, spell(each.labelled), read, each.text[:140])))
        out.print(suspects)
        if len(report.suspects) > _LISTED_SUSPECTS:
            out.print(f"--format json lists all {len(report.suspects):,}.")


def _show_fact(out: Console, name: str, fact: FactReport) -> None:
    table = plain_table()
    for heading in (name, fact.accuracy.percent, f"of {fact.accuracy.of:,}", "mistaken for"):
        table.add_column(cell(heading))
    for value, rate in fact.values:
        confusions = [each for each in fact.confusions if each.labelled == value]
        others = (f"{spell(each.read)} ({each.count})" for each in confusions[:_LISTED_CONFUSIONS])
        table.add_row(*map(cell, (spell(value), rate.percent, f"{rate.of:,}", ", ".join(others))))
    out.print(table, "")
