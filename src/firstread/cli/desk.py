"""The `init`, `suggest`, `check` and `schema` commands, for writing a desk."""

import enum
import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, closed_pipe_guard, print_stderr, sanitize


class Format(enum.StrEnum):
    csv = "csv"
    jsonl = "jsonl"


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new desk's folder.")],
    like: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DESK", help="The desk to copy: payments (the default) or inbox."
        ),
    ] = None,
    examples: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Your labelled tickets. Alone, they make a desk with a queue for each label.",
        ),
    ] = None,
    themes: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Your themes or teams: a name on each line, or a table with name and description.",
        ),
    ] = None,
    tickets: Annotated[
        list[str] | None,
        typer.Option(
            metavar="INPUT",
            help="Unlabelled tickets, as `route` takes them. Alone, they suggest the themes."
            " Repeatable.",
        ),
    ] = None,
    renames: options.Renames = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Start a desk: from your themes, your tickets, labelled or not, or a built-in desk."""
    from firstread.starter import start_desk, take_in

    tables = options.table_options(renames, date_order, encoding)
    inputs = [options.parse_input(argument) for argument in tickets or ()]
    with TerminalProgress() as progress:
        spec = start_desk(
            folder,
            like=like,
            examples=examples,
            themes=themes,
            tickets=take_in(inputs, tables, progress) if inputs else None,
            options=tables,
            progress=progress,
        ).spec
    desk = options.desk_argument(folder)
    # Named, so that a label taken from the wrong column shows at once.
    queues = textwrap.shorten(sanitize(", ".join(spec.queues)), 200, placeholder=" ...")
    print(
        f"Started a desk in {folder}, with {len(spec.main.values)} themes and"
        f" {len(spec.queues)} queues: {queues}\n"
        f"Its rules are in {folder / 'desk.yaml'}. Next:\n"
        f"  firstread train --desk {desk}\n"
        f"  firstread route --desk {desk} --text 'a ticket'"
    )
    if inputs:
        print(f"  firstread suggest --desk {desk} --format csv > to-label.csv")
    raise typer.Exit(1 if progress.skipped_rows else 0)


def suggest(
    folder: options.DeskArgument = None,
    desk: options.DeskName = "payments",
    count: Annotated[int, typer.Option(min=1, help="How many tickets.")] = 50,
    format: Format = Format.jsonl,
) -> None:
    """Print the unlabelled tickets most worth labelling, each with its likeliest theme.

    Correct the labels, and save the file in the desk's folder under a name that starts with
    "examples".
    """
    from defusedcsv import csv

    from firstread.api import load_desk
    from firstread.labelling.suggestions import COLUMNS
    from firstread.tickets.output import write_lines

    with TerminalProgress() as progress:
        rows = load_desk(folder or desk, progress=progress).suggest(count)
    with closed_pipe_guard():
        if format is Format.csv:
            csv.writer(sys.stdout).writerows([COLUMNS, *(list(row.values()) for row in rows)])
        else:
            write_lines(map(dict, rows), sys.stdout)
    if not rows:
        print_stderr("Every ticket is labelled.")


def check(
    folder: options.DeskArgument = None,
    desk: options.DeskName = "payments",
) -> None:
    """Find the mistakes in a desk, and run its test cases."""
    from firstread.api import check_desk
    from firstread.desk.folder import read_desk

    if problems := check_desk(folder or desk):
        for problem in problems:
            print_stderr(str(problem))
        raise typer.Exit(2)
    spec = read_desk(folder or desk).spec
    rules = len(spec.queue_rules) + len(spec.priority_rules) + len(spec.flag_rules)
    cases = f"its cases pass ({len(spec.cases)})" if spec.cases else "it has no cases to run"
    print(
        f"The {sanitize(spec.name)} desk (version {spec.version}) is sound: its {rules} rules can"
        f" all match, every reading is covered, and {cases}."
    )


def schema() -> None:
    """Print the JSON Schema of desk.yaml, for editors."""
    from firstread.desk.json_schema import desk_schema_text

    print(desk_schema_text(), end="")
