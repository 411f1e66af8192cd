"""Choosing the messages of a mailbox or export that are worth learning from."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest

from firstread.desk.template import blank_desk
from firstread.desk.unlabelled import MOST_UNLABELLED, wording_of
from firstread.encoders import ENGLISH_ENCODER
from firstread.errors import InputError
from firstread.intake.gate import FullGate
from firstread.message import Failure, Message
from firstread.parts.own_words import cut_together
from firstread.util.progress import Progress

# Enough that MOST_UNLABELLED are left when most are replies, and it bounds the memory used.
_MOST_CONSIDERED = 4 * MOST_UNLABELLED


def worth_keeping(items: Iterable[Message | Failure], progress: Progress) -> list[Message]:
    """Return the newest messages that open a ticket, oldest first, with their own words cut.

    Robots' mail, spam, replies and copies are left out. Raises InputError if none is left.
    """
    progress.start("Reading the tickets")
    left_out: Counter[str] = Counter()

    def usable() -> Iterable[tuple[int, Message]]:
        for position, item in enumerate(items):
            progress.advance()
            if isinstance(item, Failure):
                progress.skipped(str(item))
            else:
                left_out["older ones"] += 1
                yield position, item

    newest = nlargest(_MOST_CONSIDERED, usable(), key=lambda each: (each[1].received, each[0]))
    gate = FullGate(blank_desk(ENGLISH_ENCODER), progress)
    kept: dict[str, Message] = {}
    threads: set[str] = set()
    for message in cut_together([message for _, message in reversed(newest)]):
        if not (wording := wording_of(message.text)):
            left_out["with no words"] += 1
        elif gate(message, False):
            left_out["from robots or spammers"] += 1
        elif not threads.isdisjoint(message.references):
            left_out["replies"] += 1
        elif kept.setdefault(wording, message) is not message:
            left_out["copies"] += 1
        threads.update(message.references, filter(None, (message.message_id, message.id)))
    left_out["older ones"] -= len(newest) - max(len(kept) - MOST_UNLABELLED, 0)
    listed = ", ".join(f"{count:,} {kind}" for kind, count in left_out.most_common() if count)
    if not kept:
        raise InputError("there are no tickets to learn from" + (listed and f", only {listed}"))
    if listed:
        progress.note(f"Left out: {listed}.")
    return list(kept.values())[-MOST_UNLABELLED:]
