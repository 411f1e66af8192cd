"""firstread train"""

import json
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.terminal import TerminalProgress, harmless, print_json


def train(
    folder: options.DeskArgument = None,
    desk: options.DeskName = "payments",
    tune: Annotated[
        bool, typer.Option("--tune", help="First fine-tune an encoder. Needs the tune extra.")
    ] = False,
    format: options.ReportFormat = options.ReportFormat.table,
) -> None:
    """Train the local reader now, and report how it does on examples that it had not seen."""
    from firstread.api import load_desk

    with TerminalProgress() as progress:
        report = load_desk(folder or desk, progress=progress).train(tune=tune)
    if format is options.ReportFormat.json:
        print_json(report)
    else:
        from firstread.cli.views.training import show_training

        show_training(report)


_CHARACTERS_A_TOKEN = 4


def prompt(
    text: Annotated[str, typer.Argument(help="A ticket's text.")] = "The ticket's text goes here.",
    desk: options.DeskName = "payments",
) -> None:
    """Print what the LLM would be sent for a ticket, with the size of each part. Sends nothing."""
    from firstread.api import load_desk

    rendered = load_desk(desk).prompt(text)
    parts = {
        "instructions, the same for every ticket": rendered.instructions,
        "nearest examples": rendered.examples,
        "ticket": rendered.ticket,
        "reply schema": json.dumps(rendered.schema, ensure_ascii=False),
    }
    for name, part in parts.items():
        print(f"==== {name}: {_size(len(part))}\n{harmless(part)}\n")
    print(f"==== in all: {_size(sum(map(len, parts.values())))}")


def _size(characters: int) -> str:
    return f"{characters:,} characters, about {characters // _CHARACTERS_A_TOKEN:,} tokens"
