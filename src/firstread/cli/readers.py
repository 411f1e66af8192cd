"""The `train`, `learn` and `prompt` commands, which train readers and show what they are sent."""

import enum
import json
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli import options
from firstread.cli.store import opened_store
from firstread.cli.terminal import TerminalProgress, print_json, sanitize

if TYPE_CHECKING:
    from firstread.server.desks.models import LearnedReader

_CHARACTERS_PER_TOKEN = 4


class Kind(enum.StrEnum):
    reader = "reader"
    spam = "spam"


def train(
    folder: options.DeskArgument = None,
    desk: options.DeskName = "payments",
    tune: Annotated[
        bool, typer.Option("--tune", help="First fine-tune an encoder. Needs the tune extra.")
    ] = False,
    precision: Annotated[
        float | None,
        typer.Option(
            help="The share of answered tickets that must be right, such as 0.9 or 90."
            " Sets the confidence under which the desk refuses.",
        ),
    ] = None,
    format: options.ReportFormat = options.ReportFormat.table,
) -> None:
    """Train the local reader now, and report how it does on examples that it had not seen."""
    from firstread.api import load_desk

    with TerminalProgress() as progress:
        loaded = load_desk(folder or desk, progress=progress)
        share = precision / 100 if precision and precision > 1 else precision
        report = loaded.train(tune=tune, precision=share)
    if format is options.ReportFormat.json:
        print_json(report)
    else:
        from firstread.cli.views.training import show_training
        from firstread.readers.local.training.precision import floor_of

        show_training(report, floor_of(loaded.spec))


def learn(
    only: Annotated[Kind | None, typer.Option(help="[default: both]")] = None,
) -> None:
    """Retrain on what people confirmed, restored and marked as spam. The service does it too."""
    with TerminalProgress() as progress, opened_store(progress=progress):
        from firstread.server.desks.live import live
        from firstread.server.learning.services import learning_lock
        from firstread.server.learning.tasks import may_train
        from firstread.server.learning.trainer import retrain

        with learning_lock():
            lines = [
                _summary(retrain(kind.value, progress))
                if may_train(kind.value, live.current)
                else f"{kind}: paused by a rollback. A lead can resume it on the Learning page."
                for kind in ([only] if only else Kind)
            ]
    print(*lines, sep="\n")


def _summary(attempt: "LearnedReader") -> str:
    result = attempt.outcome.replace("_", " ") + (f": {attempt.why}" if attempt.why else "")
    lines = [f"{attempt.kind}: {result}."]
    if attempt.version or attempt.new_score:
        lines.append(f"  learnt from {attempt.learnt:,}, and tested on {attempt.held_out:,}")
    if attempt.unlabelled:
        lines.append(f"  unconfirmed tickets used: {attempt.unlabelled:,}")
    if attempt.old_score and attempt.new_score:
        lines += [
            f"  {name.replace('_', ' ')}: {old:,} before, {attempt.new_score[name]:,} now"
            for name, old in attempt.old_score.items()
            if name != "watched"
        ]
    return "\n".join(lines)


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
        print(f"==== {name}: {_size(len(part))}\n{sanitize(part)}\n")
    print(f"==== in all: {_size(sum(map(len, parts.values())))}")


def _size(characters: int) -> str:
    return f"{characters:,} characters, about {characters // _CHARACTERS_PER_TOKEN:,} tokens"
