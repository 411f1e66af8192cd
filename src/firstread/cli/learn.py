"""firstread learn"""

import enum
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli.store import opened_store
from firstread.cli.terminal import TerminalProgress

if TYPE_CHECKING:
    from firstread.server.desks.models import LearnedReader


class Kind(enum.StrEnum):
    reader = "reader"
    spam = "spam"


def learn(
    only: Annotated[Kind | None, typer.Option(help="[default: both]")] = None,
) -> None:
    """Retrain on what people confirmed, restored and marked as spam. The service does it too."""
    with TerminalProgress() as progress, opened_store(progress=progress):
        from firstread.server.learning.services import PAUSED, learning_lock
        from firstread.server.learning.trainer import retrain

        with learning_lock():
            lines = [
                f"{kind}: paused by a rollback. A lead can resume it on the Learning page."
                if PAUSED.is_on(kind)
                else _summary(retrain(kind.value, progress))
                for kind in ([only] if only else Kind)
            ]
    print(*lines, sep="\n")


def _summary(attempt: "LearnedReader") -> str:
    result = attempt.outcome.replace("_", " ") + (f": {attempt.why}" if attempt.why else "")
    lines = [f"{attempt.kind}: {result}."]
    if attempt.old_score and attempt.new_score:
        lines.append(f"  learnt from {attempt.learnt:,}, and tested on {attempt.held_out:,}")
        lines += [
            f"  {name.replace('_', ' ')}: {old:,} before, {attempt.new_score[name]:,} now"
            for name, old in attempt.old_score.items()
            if name != "watched"
        ]
    return "\n".join(lines)
