"""A review's report, printed for a terminal."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from firstread.cli.terminal import cell, console, plain_table
from firstread.review.changes import Change
from firstread.review.report import Report
from firstread.review.samples import samples_of
from firstread.review.sentences import explanation
from firstread.review.verdicts import VerdictKind
from firstread.util.text import pluralize

_STYLES = {
    VerdictKind.BEHAVING: "green",
    **dict.fromkeys(
        (VerdictKind.NOT_ENOUGH, VerdictKind.NO_VOLUME, VerdictKind.NOT_APPLICABLE), "dim"
    ),
}


def print_review(report: Report, desk: str, ledger: Path | None = None) -> None:
    out, tickets = console(), pluralize(report.tickets, "ticket")
    _say(f"{report.desk}, {report.month}: {tickets}, {report.outcomes:,} with an outcome", "bold")
    table, above = plain_table("theme", "rule", "verdict", "why"), None
    for column in table.columns:
        column.overflow = "fold"
    for each in report.verdicts:
        theme = each.theme or "(unclassified)"
        verdict = cell(f"{each.verdict} {each.into or ''}", _STYLES.get(each.verdict, "yellow"))
        table.add_row(
            cell(theme * (theme != above)), cell(each.rule or ""), verdict, cell(each.reason)
        )
        above = theme
    out.print("", table, sep="\n")
    made = "Would change" if report.dry_run else "Changed"
    print_changes(made, report.changes, report.texts)
    print_changes("Proposed, not changed", report.proposals, report.texts)
    out.print()
    for note in report.notes:
        _say(note)
    if report.dry_run:
        _say("This was a dry run, so nothing was written.")
    elif report.changes:
        _say(f"The old desk file is {report.backup}, in the desk's folder.")
        _say(f"To undo one change: firstread revert ID --desk {shlex.quote(desk)}")
    elif not report.blocked:
        _say("The desk is unchanged.")
    if not report.dry_run and any(change.status == "waiting" for change in report.proposals):
        print_next_steps(desk, ledger)


def print_changes(heading: str, changes: Sequence[Change], texts: Mapping[str, str]) -> None:
    """Print each change with its reasons, and with those of its samples that `texts` has."""
    if changes:
        console().print()
        _say(heading, "bold")
    for change in changes:
        _say(f"{change.id}: {change.summary}" if change.id else change.summary, indent="  ")
        if change.why:
            state = "It waits for you" if change.status == "waiting" else "Not applied"
            _say(f"{state}, because {change.why}.", indent="    ")
        for label, text in explanation(change):
            _say(f"{label}: {text}", "dim", "    ")
        for sentence in change.described:
            _say(f"Edit: {sentence}", "dim", "    ")
        for sample in samples_of(change, texts):
            _say(f"Ticket {sample.id}: {sample.text}", "dim", "    ")


def print_next_steps(desk: str, ledger: Path | None) -> None:
    named = f"--desk {shlex.quote(desk)}"
    tickets = f" --ledger {shlex.quote(str(ledger))}" if ledger else ""
    _say(f"To accept one: firstread accept ID {named}{tickets} [--name NAME] [--queue QUEUE]")
    _say(f"To decline one: firstread decline ID {named}")


def _say(text: str, style: str = "", indent: str = "") -> None:
    console().print(indent, cell(text, style), sep="", soft_wrap=True)
