"""The exchanges on a helpdesk's ticket: the agents' answers, and the customer's returns."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import groupby
from pathlib import Path

from firstread.connectors.base import Comment, RemoteTicket
from firstread.errors import InputError
from firstread.intake.mail.robots import announces_absence, reads_as_automatic
from firstread.parts.own_words import own_words
from firstread.util.phrases import STOP, PhraseSet, words_with_stops
from firstread.util.text import split_words, split_words_and_stops

# Messages this close together, with no answer between, are one that was sent in pieces.
_ONE_SITTING = timedelta(hours=1)
_MOST_WORDS_OF_THANKS = 60
_MOST_WORDS_OF_WELCOME = 12
# A clause this short is a greeting or a name.
_WORDS_IN_A_GREETING = 2
_CHARACTERS_READ = 4_000
_QUESTION = re.compile(r"[?？؟](?!\w+=)")


def exchanges(remote: RemoteTicket) -> list[Comment]:
    """Return the comment that stands for each exchange, oldest first.

    All that agents write before the customer next comes back is one answer. So a notice that an
    order has shipped adds nothing, and nor does a reply to a thank-you.
    """
    if not (said := _conversation(remote)):
        return []
    counted, last = list[Comment](), said[0]
    for number, comment in enumerate(said[1:], 1):
        reply = next((each for each in said[number + 1 :] if not each.is_customers), None)
        if not comment.is_customers:
            is_exchange = last.is_customers
        elif _is_thanks(comment, reply, is_answered=not last.is_customers):
            continue
        else:
            is_exchange = not last.is_customers or comment.at - last.at > _ONE_SITTING
        if is_exchange:
            counted.append(comment)
        last = comment
    return counted


def _conversation(remote: RemoteTicket) -> Sequence[Comment]:
    """Return the customer's first comment, and what people wrote in public after it."""
    opening = next((n for n, each in enumerate(remote.comments) if each.is_customers), 0)
    later = remote.comments[opening + 1 :]
    public = [each for each in later if not (each.is_private or is_robots(each))]
    return [*remote.comments[opening : opening + 1], *public]


def is_robots(comment: Comment) -> bool:
    """Return whether the helpdesk, or the comment's own words, say that nobody wrote it."""
    words = _own_words(comment)
    is_absence = comment.is_customers and announces_absence(words) and not _QUESTION.search(words)
    return comment.is_automatic or is_absence or reads_as_automatic(words)


def _is_thanks(comment: Comment, reply: Comment | None, *, is_answered: bool) -> bool:
    """Return whether a customer's comment asks for nothing more. `reply` is the agents' next."""
    text = _own_words(comment)
    words = words_with_stops(text)
    if _QUESTION.search(text) or len(words) > _MOST_WORDS_OF_THANKS or _is_unsettled(words):
        return False
    # Whatever its language, it needed no answer.
    if is_answered and reply is None:
        return True
    if not any(map(str.isalnum, text)):
        return not comment.attachments
    thanks, replied = _phrases("thanks"), split_words(_own_words(reply)) if reply else []
    if _phrases("welcome").occurs_in(replied):
        return thanks.occurs_in(words) or len(replied) <= _MOST_WORDS_OF_WELCOME
    return thanks.occurs_in(words) and all(
        len(clause) <= _WORDS_IN_A_GREETING or thanks.occurs_in(clause) for clause in _clauses(text)
    )


def _is_unsettled(words: Sequence[str]) -> bool:
    # The "again" of "thanks again" is no complaint.
    polite = {n for match in _phrases("thanks").find(words) for n in range(match.start, match.end)}
    rest = [STOP if n in polite else word for n, word in enumerate(words)]
    return _phrases("unsettled").occurs_in(rest)


def _clauses(text: str) -> Iterator[list[str]]:
    """Yield the words of each clause, apart from the names and numbers of a signature."""
    first, *rest = text.splitlines()
    text = "\n".join([first, *(x for x in rest if any(map(str.isalpha, x)) and not x.istitle())])
    return (list(words) for is_word, words in groupby(split_words_and_stops(text), bool) if is_word)


def _own_words(comment: Comment) -> str:
    """Return the comment without the quoted mail and signature that it may carry."""
    text = comment.text[:_CHARACTERS_READ]
    try:
        return own_words("", text).body
    except InputError:
        return text


@cache
def _phrases(kind: str) -> PhraseSet:
    lists = tomllib.loads(Path(__file__).with_name("courtesies.toml").read_text("utf-8"))
    return PhraseSet(phrase.strip() for phrase in lists[kind].split(","))
