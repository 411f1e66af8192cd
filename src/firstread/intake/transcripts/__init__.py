"""Keeping the customer's side of a chat log or call transcript.

Losing a customer's sentence is far worse than keeping an agent's, so a line in doubt is kept.
"""

import re
from collections.abc import Iterator

from firstread.intake.transcripts.questions import question_worth_keeping
from firstread.intake.transcripts.speakers import assign_roles, is_conversation
from firstread.intake.transcripts.turns import Role, Turn, split_turns

_LIVE_CHANNEL = re.compile(r"chat|phone|call|voice|messag|whatsapp|sms", re.IGNORECASE)


def customer_lines(text: str, channel: str | None = None) -> str:
    """Return a transcript's preamble and customer turns. Any other text is returned unchanged."""
    if "\n" not in text and text.count(":") < 2 and "<v" not in text:
        return text
    preamble, turns = split_turns(text)
    if len(turns) < 2:
        return text
    live = bool(channel and _LIVE_CHANNEL.search(channel))
    roles = assign_roles(turns)
    if not is_conversation(turns, roles, expected=live or not preamble):
        return text
    pasted = bool(preamble) and not live
    return "\n".join(filter(None, [preamble, *_kept_lines(turns, roles, pasted=pasted)]))


def _kept_lines(turns: list[Turn], roles: dict[str, Role], *, pasted: bool) -> Iterator[str]:
    agent_said: list[str] = []
    for turn in turns:
        role = roles.get(turn.speaker)
        if role is None:
            yield turn.as_written
        elif role is Role.AGENT:
            # Whoever pasted a chat into a message may carry on after it, with no label.
            boundary = "\n" if pasted and turn is turns[-1] else "\n\n"
            said, _, unattributed = turn.words.partition(boundary)
            agent_said.append(said)
            yield unattributed.strip()
        else:
            yield question_worth_keeping("\n".join(agent_said), answer=turn.words)
            yield turn.words
            agent_said.clear()
