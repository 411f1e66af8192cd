"""The `init`, `check` and `schema` commands, for writing a desk."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, print_stderr, sanitize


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
    renames: options.Renames = None,
    encoding: options.Encoding = None,
) -> None:
    """Start a desk, from a built-in one or from your own labelled tickets."""
    from firstread.starter import start_desk

    tables = options.table_options(renames, None, encoding)
    with TerminalProgress() as progress:
        spec = start_desk(
            folder, like=like, examples=examples, options=tables, progress=progress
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
    raise typer.Exit(1 if progress.skipped_rows else 0)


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
