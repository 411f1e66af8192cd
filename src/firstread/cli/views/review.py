"""A review's report, printed for a terminal."""

import shlex
from collections.abc import Iterator

from firstread.cli.terminal import cell, console, plain_table
from firstread.review.changes import Change
from firstread.review.report import Report
from firstread.review.verdicts import VerdictKind
from firstread.util.text import pluralize

_STYLES = {
    VerdictKind.BEHAVING: "green",
    **dict.fromkeys(
        (VerdictKind.NOT_ENOUGH, VerdictKind.NO_VOLUME, VerdictKind.NOT_APPLICABLE), "dim"
    ),
}
_MOVES = {
    "raised": "raised",
    "lowered": "lowered",
    "queues": "in another queue",
    "costly_added": "newly costly",
}


def print_review(report: Report, desk: str) -> None:
    out = console()

    def say(text: str, style: str = "", indent: str = "") -> None:
        out.print(indent, cell(text, style), sep="", soft_wrap=True)

    tickets = pluralize(report.tickets, "ticket")
    say(f"{report.desk}, {report.month}: {tickets}, {report.outcomes:,} with an outcome", "bold")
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
    for heading, changes in ((made, report.changes), ("Proposed, not changed", report.proposals)):
        if changes:
            out.print()
            say(heading, "bold")
        for change in changes:
            say(f"{change.id}: {change.summary}" if change.id else change.summary, indent="  ")
            for detail in _details(change):
                say(detail, "dim", "    ")
    out.print()
    for note in report.notes:
        say(note)
    if report.dry_run:
        say("This was a dry run, so nothing was written.")
    elif report.changes:
        say(f"The old desk file is {report.backup}, in the desk's folder.")
        say(f"To undo one change: firstread revert ID --desk {shlex.quote(desk)}")
    elif not report.blocked:
        say("The desk is unchanged.")


def _details(change: Change) -> Iterator[str]:
    if change.why:
        yield f"Not applied: {change.why}."
    yield f"Judge: {change.judge['outcome']}. {change.judge['detail']}"
    if counts := change.replay:
        moves = [f"{counts[key]:,} {words}" for key, words in _MOVES.items() if counts[key]]
        tickets = pluralize(counts["tickets"], "ticket")
        yield f"Replay of {tickets}: {', '.join(moves) or 'none move'}."
