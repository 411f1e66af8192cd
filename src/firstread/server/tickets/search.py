"""Finding tickets by their words."""

import re
import unicodedata

from firstread.server.db import is_postgresql
from firstread.server.db.locks import query_column
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.util.addresses import DOMAIN, spellings
from firstread.util.text import SIGNS

QUERY_CHARACTERS = 300
# A quoted phrase, or a run without spaces such as a serial or an address.
_TERM = re.compile(r'"([^"]*)"|([^\s"]+)')
_SIGNED_WORD = re.compile(rf"\w[{SIGNS}][\w{SIGNS}]*")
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
    # SQLite's index drops vowel signs, so words that have them are looked for in the text too.
    signed = [word for term, *others in terms if not others for word in _SIGNED_WORD.findall(term)]
    found += f"{' AND instr(words, %s)' * len(signed)} AND {bound.format('rowid')} LIMIT %s"
    return query_column(found, expression, *signed, number, limit)


def _alternatives(term: str) -> list[str]:
    """A listed address also finds its customer's tickets, whoever sent them."""
    if "@" not in term:
        return spellings(term) if DOMAIN.fullmatch(term) else [term]
    return [*spellings(term), *(each.id for each in directory_of(live.current).at_address(term))]


def _quoted(term: str) -> str:
    """So that nothing typed is taken for FTS5's own syntax."""
    return '"{}"'.format(term.replace('"', '""'))


def _terms(query: str) -> list[str]:
    typed = query[:QUERY_CHARACTERS]
    kept = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in typed)
    terms = (phrase or word for phrase, word in _TERM.findall(kept))
    return [term for term in terms if any(map(str.isalnum, term))]
