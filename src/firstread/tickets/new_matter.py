"""Telling a new matter that was sent as a reply from more about the old one.

Splitting a thread wrongly hides its history from the agent, so the reader must be sure of another
theme, and the customer must have said so too: with a new subject, or in words.
"""

from firstread.desk.schema import DeskSpec
from firstread.message import Message
from firstread.parts.markers import FORWARD_SUBJECT, REPLY_SUBJECT
from firstread.reading import Reading
from firstread.tickets.ticket import Ticket
from firstread.util.phrases import PhraseSet, words_with_stops
from firstread.util.text import split_words

_LEAST_CONFIDENCE = 0.7
# People say that they are changing the subject before they do.
_OPENING_CHARACTERS = 300
_MATTERS = "matter issue problem question request thing topic subject note fault query"
_CHANGE_OF_SUBJECT = PhraseSet(
    [
        *(
            f"{adjective} {noun}"
            for adjective in ("separate", "different", "new", "another", "second")
            for noun in _MATTERS.split()
        ),
        *("unrelated", "not related", "nothing to do with", "separately", "something else"),
        *(
            "by the way",
            "while i have you",
            "while i am here",
            "while i'm here",
            "while i remember",
        ),
        *("anderes thema", "anderes problem", "neues problem", "andere frage", "unabhängig davon"),
        *("autre sujet", "autre problème", "nouveau problème", "autre question", "sans rapport"),
        *("otro tema", "otro asunto", "otro problema", "otra cosa", "nuevo problema"),
        *("altro problema", "altra questione", "altra cosa", "nuovo problema"),
        *("outro assunto", "outro problema", "ander probleem", "andere vraag", "iets anders"),
    ]
)


def is_new_matter(spec: DeskSpec, ticket: Ticket, reply: Message, reading: Reading) -> bool:
    """Whether a reply is plainly about something else, and so is a ticket of its own."""
    theme = reading.facts[spec.main_fact]
    is_sure = not reading.unreadable and reading.confidence >= _LEAST_CONFIDENCE
    if not is_sure or theme in (spec.main.unknown, ticket.case.theme(spec)):
        return False
    # A refused ticket has no matter yet, and a helpdesk's ticket cannot be split there.
    if not ticket.decision.priority or reply.id == ticket.case.id:
        return False
    if (spec.main_fact, theme) in ticket.overruled:
        return False
    opening = words_with_stops(reply.text[:_OPENING_CHARACTERS])
    return _has_new_subject(ticket, reply) or _CHANGE_OF_SUBJECT.occurs_in(opening)


def _has_new_subject(ticket: Ticket, reply: Message) -> bool:
    prefix = REPLY_SUBJECT.match(reply.subject) or FORWARD_SUBJECT.match(reply.subject)
    words = set(split_words(reply.subject[prefix.end() if prefix else 0 :]))
    # A subject that an agent changed comes back with "Re:" too, but is not about this reply.
    if prefix and 2 * len(words.intersection(split_words(reply.body))) < len(words):
        return False
    earlier = (text.partition("\n\n")[0] for text in (ticket.case.text, *ticket.case.replies[-1:]))
    return bool(words) and all(
        2 * len(words.intersection(split_words(each))) <= len(words) for each in earlier
    )
