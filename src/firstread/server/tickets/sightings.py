"""Which lines recur among the stored messages, and so are more likely to be boilerplate."""

from collections import Counter
from collections.abc import Iterable, Mapping

from firstread.message import Message, Sighting
from firstread.parts.boilerplate import RECURS_AT, recurring_among
from firstread.server.db.queries import in_chunks, insert_rows
from firstread.server.tickets.models import StoredSighting


def count_sightings(messages: Mapping[int, Message]) -> None:
    """Keep the sightings of new messages, given by number, until each line is known to recur."""
    known = _stored(messages.values())
    counts = Counter(each.key for each in known)
    rows = []
    for number, message in messages.items():
        for sighting in message.sightings:
            if counts[sighting.key] < RECURS_AT and sighting not in known:
                known.add(sighting)
                counts[sighting.key] += 1
                rows.append((*sighting, number))
    insert_rows(StoredSighting, ("key", "beside", "message_id"), rows)


def recurring_in(messages: Iterable[Message]) -> set[str]:
    """Return the keys of these messages' sightings that recur."""
    return recurring_among(_stored(messages))


def _stored(messages: Iterable[Message]) -> set[Sighting]:
    keys = list({each.key for message in messages for each in message.sightings})
    return {
        Sighting(*row)
        for some in in_chunks(keys)
        for row in StoredSighting.objects.filter(key__in=some).values_list("key", "beside")
    }
