"""Own words of texts that are not messages, such as examples, cut just as messages are."""

from collections.abc import Sequence
from datetime import UTC, datetime

from firstread.masking import mask, mask_excerpt
from firstread.message import Message
from firstread.parts.boilerplate import cut_again, cut_boilerplate, recurring_among
from firstread.parts.markup import plain_text
from firstread.parts.quotes import new_words
from firstread.util.phrases import PhraseSet

_NO_TIME = datetime.fromtimestamp(0, UTC)


def own_words(subject: str, body: str) -> Message:
    """Return a subject and body as a masked message with only the writer's own words.

    Raises InputError for HTML that nests too deeply.
    """
    subject, whole = plain_text(subject), plain_text(body)
    new = new_words(whole, subject)
    masked = mask(whole) if new == whole else mask_excerpt(new, whole, mask(whole))
    return cut_boilerplate(Message("", "", _NO_TIME, mask(subject), masked))


def own_text(subject: str, body: str) -> str:
    return own_words(subject, body).text


def cut_together(messages: Sequence[Message], watched: PhraseSet | None = None) -> list[Message]:
    """Return the messages without the boilerplate that shows only by recurring among them."""
    recurring = recurring_among(each for message in messages for each in message.sightings)
    return [cut_again(message, recurring, watched) for message in messages]
