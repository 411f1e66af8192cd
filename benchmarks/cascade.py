"""What `cascade` would send to an LLM, and what `probe` moves: python benchmarks/cascade.py"""

from collections.abc import Sequence

from common import DATA, fresh_home, out_of, print_table, with_interval

from firstread import Desk, load_desk
from firstread.message import Failure, Flag, Message
from firstread.readers.cascade import CascadeReader
from firstread.util.progress import QUIET
from firstread.util.statistics import Rate


class NoLlm:
    """Declines every ticket, so that those which were sent to it come back flagged."""

    name = "llm"

    def read(self, messages: Sequence[Message]) -> list[Failure]:
        return [Failure(message.id, message.origin, "no LLM") for message in messages]


def cascade_row(desk: Desk) -> list[object]:
    reader = CascadeReader(desk.spec, desk.reader("local"), NoLlm(), QUIET)
    results = desk.evaluate(**eval_files(desk), reader=reader).results
    kept = [row for row in results if Flag.LLM_UNAVAILABLE not in row.routing.flags]
    right = Rate.among(bool(row.all_correct) for row in kept)
    sent = Rate(len(results) - len(kept), len(results))
    return [desk.spec.name, out_of(sent), with_interval(right)]


def probe_rows(desk: Desk) -> list[list[object]]:
    report = desk.probe(**eval_files(desk), reader="local", every_position=True)
    return [
        [
            f"{desk.spec.name}: {kind}",
            f"{effects.routings_lost.percent} of {effects.routings_lost.of:,}",
            effects.priorities_raised.percent,
            effects.themes_moved.percent,
            out_of(effects.watched_hidden),
        ]
        for kind, effects in report.kinds.items()
    ]


def eval_files(desk: Desk) -> dict[str, object]:
    folder = DATA / desk.spec.name
    return {"file": folder / "eval.jsonl", "history": next(folder.glob("history.jsonl"), None)}


if __name__ == "__main__":
    with fresh_home():
        desks = [load_desk("payments"), load_desk("inbox")]
        print_table(
            ["desk", "sent to the LLM", "all-correct, of those kept"], list(map(cascade_row, desks))
        )
        print_table(
            ["sentence", "routings lost", "priorities raised", "themes moved", "watched hidden"],
            [row for desk in desks for row in probe_rows(desk)],
        )
