"""Agents' questions that are kept because a short answer such as "yes" needs them."""

import re

from firstread.util.text import split_sentences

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
    """Return the agent's last question if `answer` needs it to make sense, or else ""."""
    if len(answer.split()) > _LONGEST_SHORT_ANSWER:
        return ""
    sentences = split_sentences(agent_said, wrapped=True)
    question = next(filter(_QUESTION.search, reversed(sentences)), "")
    if _COURTESY.search(question):
        return ""
    if _NO.match(answer):
        return question if _no_is_bad_news(question) else ""
    return question if _YES.match(answer) else ""


def _no_is_bad_news(question: str) -> bool:
    """Return whether the question asks if all is well, before it names any fault."""
    well = _ASKS_IF_ALL_IS_WELL.search(question)
    return well is not None and not _ASKS_AFTER_A_FAULT.search(question, 0, well.start())
