"""Keep the customer's side of a chat log or call transcript.

Losing a customer's sentence is far worse than keeping an agent's, so every doubt is settled by
keeping more.
"""

import re
from collections.abc import Iterator

from firstread.intake.transcripts.speakers import cast, is_conversation
from firstread.intake.transcripts.turns import Role, Turn, split_turns

_LONGEST_SHORT_ANSWER = 12
_HESITATION = r"\W*(?:(?:u+[hm]+|e+r+m*|oh|well|hm+|sadly|unfortunately|actually)\W+)*"
_NO = re.compile(
    rf"""{_HESITATION}(?: no(?:pe)? | nah | not | never | nothing | none | non | nein
      | (?:i['’]m[ ])?afraid[ ]not | (?:i[ ])?don['’]?t[ ]think[ ]so
      | (?:it|i|we|they)[ ](?:\w+n['’]?t | cannot | \w+[ ]not)(?=\W*$) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_YES = re.compile(
    rf"""{_HESITATION}(?: y(?:es|eah?|ep|up)? | aye | correct | exactly | indeed | definitely | sure
      | absolutely | uh[ -]huh | mm-?hm+ | oui | ja | s[ií] | that['’]?s[ ](?:right|it|correct)
      | (?:i[ ])?(?:think|believe)[ ]so | (?:i['’]m[ ])?afraid[ ]so | (?:it[ ])?looks[ ]like[ ]it
      | a[ ](?:bit|little) | both | (?:it|i|we|they|there)[ ]
        (?:is|are|am|was|has|have|do|does|did|can)(?=\s*(?:[,.!]|$)) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Speech recognition often leaves out the question mark.
_QUESTION = re.compile(
    r"[?？]$|^(?:(?:and|so|ok|okay),? )?(?:is|are|was|were|do|does|did|has|have|can|could|will)\b",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?？])\s+")
_COURTESY = re.compile(r"anything else|still there|(?:can|may) (?:i|we) (?:help|put you)", re.I)
_ASKS_IF_ALL_IS_WELL = re.compile(
    r"""\b(?: can[ ](?:you|it|they|customers)[ ](?!see|tell|confirm|check|try|send|hold|hear|smell)
      | able[ ]to | (?:tak|accept|process)(?:e|ing)?[ ](?:\w+[ ])?(?:cards|payments)
      | (?:work|print|charg|connect|boot|respond|load|sync)(?:e|s|ing)?\b | connected | online
      | (?:turn|switch|power|com|light)\w*[ ](?:back[ ])?(?:on|up)\b | (?:go|gone|going)[ ]through
      | arrived? | received? | intact | fix(?:ed)?\b | help(?:ed)?\b | resolved? | better
      | recogni[sz]e | authori[sz]e | expecting | (?:ok|okay|on)\W*$
      | any[ ](?:lights?|signal|power)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKS_AFTER_A_FAULT = re.compile(
    r"\b(?:not|stop(?:ped)?|fail\w*|trouble|problems?|errors?|damage\w*|tried)\b", re.IGNORECASE
)


def question_worth_keeping(agent_said: str, *, answer: str) -> str:
    """The agent's last question if `answer` leans on it, or else nothing."""
    if len(answer.split()) > _LONGEST_SHORT_ANSWER:
        return ""
    sentences = _SENTENCE_BREAK.split(agent_said)
    question = next(filter(_QUESTION.search, reversed(sentences)), "")
    if _COURTESY.search(question):
        return ""
    if _NO.match(answer):
        return question if _no_is_bad_news(question) else ""
    return question if _YES.match(answer) else ""


def _no_is_bad_news(question: str) -> bool:
    """Whichever is named first is what the question is about: "taking cards since the error?"."""
    well = _ASKS_IF_ALL_IS_WELL.search(question)
    return well is not None and not _ASKS_AFTER_A_FAULT.search(question, 0, well.start())


__all__ = ["customer_lines"]

_LIVE_CHANNEL = re.compile(r"chat|phone|call|voice|messag|whatsapp|sms", re.IGNORECASE)


def customer_lines(text: str, channel: str | None = None) -> str:
    """The customer's turns and any preamble if `text` is a transcript; otherwise `text` itself."""
    if "\n" not in text and text.count(":") < 2 and "<v" not in text:
        return text
    preamble, turns = split_turns(text)
    if len(turns) < 2:
        return text
    live = bool(channel and _LIVE_CHANNEL.search(channel))
    roles = cast(turns)
    if not is_conversation(turns, roles, expected=live or not preamble):
        return text
    pasted = bool(preamble) and not live
    return "\n".join(filter(None, [preamble, *_kept(turns, roles, pasted=pasted)]))


def _kept(turns: list[Turn], roles: dict[str, Role], *, pasted: bool) -> Iterator[str]:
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
