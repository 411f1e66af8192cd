"""A replay's report, printed for a terminal."""

from rich.text import Text

from firstread.cli.terminal import cell, console, plain_table
from firstread.tickets.replay.report import Replay, headline, sections

_LINES_SHOWN = 20


def show_replay(replay: Replay) -> None:
    out = console()
    was = f"version {replay.against.version}" if replay.against else "what was recorded"
    out.print(cell(headline(replay), "bold"))
    out.print(cell(f"Version {replay.changed.version}, compared with {was}.", "dim"))
    if replay.against and replay.against.version == replay.changed.version:
        out.print("The rules are the same. If the service has your edit, try --against recorded.")
    for section in sections(replay):
        out.print()
        out.print(Text.assemble((section.title, "bold"), "  ", section.summary))
        table = plain_table("from", "to", "tickets", "for example")
        table.columns[2].justify = "right"
        for line in section.lines[:_LINES_SHOWN]:
            examples = [cell(f"{each.id}  {each.text}") for each in line.examples]
            for example in examples:
                example.truncate(max(out.width - 56, 24), overflow="ellipsis")
            moved = cell(line.before), cell(line.after), f"{line.count:,}"
            table.add_row(*moved, Text("\n").join(examples))
        out.print(table)
        if (more := len(section.lines) - _LINES_SHOWN) > 0:
            out.print(cell(f"and {more:,} smaller moves, which --format json lists", "dim"))
    for note in replay.notes:
        out.print()
        out.print(cell(f"Note: {note}"))
