"""The options and arguments that several commands share, and their parsing."""

import enum
import shlex
import sys
from contextlib import suppress
from itertools import islice
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread import data
from firstread.cli.terminal import print_stderr

if TYPE_CHECKING:
    from firstread.intake.inputs import Input
    from firstread.tables.table import TableOptions

_ENTRIES_SEARCHED = 200


class Order(enum.StrEnum):
    dmy = "dmy"
    mdy = "mdy"


class ReportFormat(enum.StrEnum):
    table = "table"
    json = "json"


def suggest_local_desk() -> None:
    """Suggest --desk if this folder or one in it holds a desk, which the user probably meant."""
    with suppress(OSError):
        for folder in (Path(), *islice(Path().iterdir(), _ENTRIES_SEARCHED)):
            if (folder / "desk.yaml").is_file():
                own = desk_argument(folder)
                print_stderr(f"Using the built-in payments desk. For your own, add --desk {own}")
                return


def desk_argument(folder: Path) -> str:
    """Return a folder as a shell word for --desk, which cannot be taken for a built-in name."""
    return shlex.quote(f"./{folder}" if str(folder) in data.DESK_NAMES else str(folder))


def check_default_desk(context: typer.Context, desk: str) -> str:
    """The callback of --desk, which suggests a local desk if the option was left out."""
    source = context.get_parameter_source("desk")
    if source and source.name == "DEFAULT" and not context.params.get("folder"):
        suggest_local_desk()
    return desk


DeskName = Annotated[
    str,
    typer.Option(
        "--desk",
        metavar="DESK",
        help="A desk's folder, or payments or inbox.",
        callback=check_default_desk,
    ),
]
ServedDesk = Annotated[
    str | None,
    typer.Option(
        "--desk", metavar="DESK", help="[default: the one that the store last used, or payments]"
    ),
]
DeskArgument = Annotated[str | None, typer.Argument(metavar="[DESK]", help="As --desk.")]
ReaderName = Annotated[
    str | None,
    typer.Option(
        "--reader",
        metavar="READER",
        help="local, keywords, llm, cascade or given. [default: local, or cascade with an LLM]",
    ),
]
Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="INPUT...", help="Files, folders, - for standard input, or a ticket in quotes."
    ),
]
Customers = Annotated[
    Path | None,
    typer.Option(
        exists=True, dir_okay=False, help="The customer list, with a row for each device."
    ),
]
History = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="Earlier tickets, which count as repeats."),
]
Page = Annotated[
    Path | None, typer.Option("--report", dir_okay=False, help="Write a self-contained HTML page.")
]
Volume = Annotated[int, typer.Option(min=1, help="How many tickets the page gives the cost of.")]
Renames = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="COLUMN=HEADING",
        help="A table's own heading, as in body=Notes. Repeatable.",
    ),
]
DateOrder = Annotated[
    Order | None, typer.Option(help="Whether 01/02/2026 has its day or its month first.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, if it is misjudged.")
]


def table_options(
    renames: list[str] | None, date_order: Order | None, encoding: str | None
) -> "TableOptions":
    """Combine --map, --date-order and --encoding."""
    from firstread.tables.table import TableOptions

    pairs = {}
    for written in renames or ():
        # Several pairs may share one option, but a heading may have a comma of its own.
        for pair in written.split(",") if written.count("=") > 1 else [written]:
            column, _, heading = map(str.strip, pair.partition("="))
            if not column or not heading:
                raise typer.BadParameter(f"write {pair!r} as COLUMN=HEADING", param_hint="--map")
            pairs[{"text": "body", "sender": "from"}.get(column, column)] = heading
    return TableOptions(pairs, date_order.value if date_order else None, encoding)


def parse_input(argument: str, stream: bool = False) -> "Input":
    """Return an INPUT as a path, a stream or a ticket's text.

    Raises for what looks like a mistyped file name, so that it is not routed as a ticket.
    """
    from firstread.intake.inputs import KNOWN_SUFFIXES

    if argument == "-":
        return sys.stdin.buffer
    if lexists(argument):
        path = Path(argument)
        return path.open("rb") if stream and path.is_fifo() else path
    words = argument.split()
    is_path = argument.lower().endswith((*KNOWN_SUFFIXES, "/", "\\")) or (
        words and ("/" in words[0] or "\\" in words[0])
    )
    if len(words) < 2 or is_path:
        cause = f"no file or folder {argument!r}; if this is a ticket's text, pass it with --text"
        raise typer.BadParameter(cause, param_hint="INPUT")
    return argument
