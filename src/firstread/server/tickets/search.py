"""Finding tickets by their words."""

import re
import unicodedata

from firstread.server.db import is_postgresql
from firstread.server.db.locks import query_column
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live

QUERY_CHARACTERS = 300
# A quoted phrase, or a run without spaces such as a serial or an address.
_TERM = re.compile(r'"([^"]*)"|([^\s"]+)')
_LAST_NUMBER = 2**63 - 1


def search(query: str, limit: int, before: int | None = None) -> list[int]:
    """Return the numbers of the tickets that have every term, the latest first.

    They are not ranked, since ranking reads every match and this stops at `limit`.
    """
    return _matches(query, "{0} < %s ORDER BY {0} DESC", before or _LAST_NUMBER, limit)


def search_upwards(query: str, limit: int, after: int) -> list[int]:
    return _matches(query, "{0} > %s ORDER BY {0}", after, limit)


def _matches(query: str, bound: str, number: int, limit: int) -> list[int]:
    if not (terms := [_alternatives(term) for term in _terms(query)]):
        return []
    if is_postgresql():
        phrase = "phraseto_tsquery('ticket_words', plain_words(%s))"
        phrases = " && ".join(f"({' || '.join([phrase] * len(each))})" for each in terms)
        words = [word for each in terms for word in each]
        found = f"SELECT id FROM firstread_storedticket WHERE searched @@ ({phrases})"
        return query_column(f"{found} AND {bound.format('id')} LIMIT %s", *words, number, limit)
    expression = " AND ".join(f"({' OR '.join(map(_quoted, each))})" for each in terms)
    found = "SELECT rowid FROM ticket_search WHERE ticket_search MATCH %s"
    return query_column(f"{found} AND {bound.format('rowid')} LIMIT %s", expression, number, limit)


def _alternatives(term: str) -> list[str]:
    """A listed address also finds its customer's tickets, whoever sent them."""
    if "@" not in term:
        return [term]
    return [term, *(each.id for each in directory_of(live.current).at_address(term.lower()))]


def _quoted(term: str) -> str:
    """So that nothing typed is taken for FTS5's own syntax."""
    return '"{}"'.format(term.replace('"', '""'))


def _terms(query: str) -> list[str]:
    typed = query[:QUERY_CHARACTERS]
    kept = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in typed)
    terms = (phrase or word for phrase, word in _TERM.findall(kept))
    return [term for term in terms if any(map(str.isalnum, term))]
