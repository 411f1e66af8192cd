"""Which speakers are agents, and whether labelled lines are a conversation at all."""

import re
from collections import Counter

from firstread.intake.transcripts.turns import Role, Turn, role_named_by

_GREETING = re.compile(
    r"""\b(?: (?:how|what)[ ](?:can|may)[ ](?:i|we)[ ](?:help|assist|do[ ]for[ ]you)
      | thank(?:s|[ ]you)[ ]for[ ](?:contacting|calling(?![ ](?:me|us|back))|chatting[ ]with[ ]us)
      | you(?:['’]re|[ ]are)[ ](?:through[ ]to|chatting[ ]with|speaking[ ]with)
      | (?:welcome[ ]to|(?:this[ ]is|i['’]m)[ ]\w+[ ](?:from|at|with))[ ](?:\w+[ ]){0,2}support
      | (?:calling|ringing)[ ]about[ ]your[ ](?:ticket|case|request) | returning[ ]your[ ]call
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_REPORTED = re.compile(r"[\"“]|\b(?:says?|said|shows?|reads?|stuck)\b", re.IGNORECASE)
_ADDRESSES_SOMEONE = re.compile(
    r"[?？]|\b(?:i|you|your|we|let['’]s|please|thanks|hello|hi|sorry|ok(?:ay)?|try)\b",
    re.IGNORECASE,
)
# More than the name that a form would give after "Customer:".
_SENTENCE = re.compile(r"[?!。]|(?<!Ltd)(?<!Inc)(?<!Co)\.$|(?: [a-z][\w'’]*+,?){2}")


def assign_roles(turns: list[Turn]) -> dict[str, Role]:
    """Return each speaker's role. A label that is only part of someone's words is left out."""
    first_turns = {turn.speaker: turn for turn in reversed(turns)}
    named = {speaker: role_named_by(turn.name) for speaker, turn in first_turns.items()}
    uses = Counter(turn.speaker for turn in turns)
    customer_is_named = Role.CUSTOMER in named.values()
    roles = {}
    for speaker, role in named.items():
        opening = first_turns[speaker]
        if role is Role.UNKNOWN and _greets_as_agent(opening.words):
            roles[speaker] = Role.AGENT
        elif role is Role.UNKNOWN and customer_is_named and uses[speaker] == 1:
            if opening.formal:
                roles[speaker] = role
        elif role is not None:
            roles[speaker] = role
    return roles


def is_conversation(turns: list[Turn], roles: dict[str, Role], *, expected: bool) -> bool:
    """Whether an agent and somebody else talk to each other, unlike in a form or a log.

    One line each could be a quotation, so that is enough only where a transcript is `expected`.
    """
    spoken = [turn for turn in turns if turn.speaker in roles]
    agent = [_first_line(turn) for turn in spoken if roles[turn.speaker] is Role.AGENT]
    others = [_first_line(turn) for turn in spoken if roles[turn.speaker] is not Role.AGENT]
    if not others or not any(map(_ADDRESSES_SOMEONE.search, agent)):
        return False
    if len(agent) > 1:
        return True
    if not any(map(_SENTENCE.search, others)) and roles[spoken[0].speaker] is not Role.AGENT:
        return False
    if _greets_as_agent(agent[0]):
        return True
    has_customer = Role.CUSTOMER in roles.values() or all(turn.formal for turn in spoken)
    takes_turns = len({turn.speaker for turn in spoken}) < len(spoken)
    return takes_turns or (expected and has_customer and len(spoken) == len(turns))


def _first_line(turn: Turn) -> str:
    return turn.words.partition("\n")[0]


def _greets_as_agent(words: str) -> bool:
    greeting = _GREETING.search(words, 0, 200)
    return greeting is not None and not _REPORTED.search(words, 0, greeting.start())
