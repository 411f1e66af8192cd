"""A change's evidence, verdict and replay in sentences, for the board and the terminal."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from firstread.desk.condition_words import listing, quoted
from firstread.judge.verdict import Outcome
from firstread.review.changes import Change
from firstread.util.text import pluralize

_STANCES: dict[str, str] = {
    Outcome.CONCUR: "The judge concurs.",
    Outcome.DISSENT: "The judge dissents.",
}
# Release 0.1.0 logged the judge's arithmetic on the review's own figures.
_ARITHMETIC = re.compile(r"(\d+) of (\d+) is \S+, so \w+ [<>]=? \S+ (?:holds|does not hold)\.")
_MOVES = {
    "raised": "would be raised",
    "lowered": "would be lowered",
    "queues": "would go to another queue",
    "costly_added": "would become costly dispatches",
    "costly_removed": "would no longer be costly dispatches",
}
_NAMED = 3


def explanation(change: Change) -> list[tuple[str, str]]:
    """Return a heading and some sentences for each thing that is known about a change."""
    examples = change.examples and f"It has {pluralize(change.examples, 'example')} to learn from."
    parts = {
        "Evidence": _evidence(change) if change.evidence else "",
        "Recount": _verdict(change),
        "Replay": _replay(change) if change.replay else "",
        "Reader": examples or "",
    }
    return [(heading, text) for heading, text in parts.items() if text]


def _evidence(change: Change) -> str:
    evidence = change.evidence
    if "outcomes" in evidence:
        missed, level = evidence["over" if change.lowers else "under"], evidence["from"]
        return (
            f"Of {pluralize(evidence['outcomes'], 'outcome')} {_span(change, evidence['months'])},"
            f" {missed:,} ({missed / evidence['outcomes']:.0%}) showed {level} to be"
            f" too {'high' if change.lowers else 'low'}."
        )
    if "empty_months" in evidence:
        span, others = _span(change, evidence["empty_months"]), evidence["other_tickets"]
        return f"It had no tickets {span}, while the desk had {others:,}."
    if "sizes" in evidence:
        sizes = listing([f"{size:,}" for size in evidence["sizes"]])
        return f"The two themes, of {sizes} tickets, agree in {listing(evidence['signals'])}."
    said = []
    if "sides" in evidence:
        sides = listing([f"{side:,}" for side in evidence["sides"]])
        said.append(f"Two groups, of {sides} tickets, differ in {listing(evidence['signals'])}.")
    if phrases := evidence.get("phrases"):
        said.append(f"The new theme's tickets say {quoted(phrases[:_NAMED], 'or')}.")
    if "sent_to" in evidence:
        sent = [f"{n:,} to {queue}" for queue, n in Counter(evidence["sent_to"]).most_common()]
        routed = f"People sent {listing(sent, most=_NAMED)}."
        said.append(routed if sent else "Nobody has sent any of them to a queue.")
    return " ".join(said)


def _span(change: Change, months: Sequence[str]) -> str:
    if not (windows := change.windows[: len(months)]):
        return f"in {listing(months[::-1])}"
    first, last = windows[-1].start, windows[0].end - timedelta(microseconds=1)
    return f"from {first.day} {first:%B} to {last.day} {last:%B %Y}"


def _verdict(change: Change) -> str:
    stance = _STANCES.get(change.judge.get("outcome", ""), "The judge cannot tell.")
    detail = change.judge.get("detail", "")
    detail = _ARITHMETIC.sub(r"It was given the review's own count, \1 of \2.", detail)
    return f"{stance} {detail}".strip()


def _replay(change: Change) -> str:
    counts = change.replay
    moves = [f"{counts[key]:,} {words}" for key, words in _MOVES.items() if counts.get(key)]
    return (
        f"Of {pluralize(counts['tickets'], 'past ticket')}, {listing(moves) or 'none would move'}."
    )
