"""Parsing the text, ids, times and addresses in header values."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from firstread.intake.mail.charsets import decode
from firstread.intake.mail.mime import Part
from firstread.util.addresses import first_address, normalize_address, without_comments

_ENCODED_WORD = r"=\?[\w*.:-]{1,40}\?[bBqQ]\?[^?\x00-\x1f]*+\?="
# Neighbours are decoded together, because a character may be split between them.
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*+{_ENCODED_WORD}){{0,200}}", re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_BRACKETED_ID = re.compile(r"<([^<>]++)>")
_PLAUSIBLE_YEARS = range(1990, 2100)
_LONGEST_DATE = 100

_LONGEST_MAILBOX = 2_000
_MOST_RECIPIENTS = 50


def header_text(raw: str, charset: str | None = None) -> str:
    """Return a header decoded, on one line. Raw 8-bit text is tried in the body's `charset`."""
    text = _ENCODED_WORDS.sub(_decode_words, decode_raw(raw, charset))
    return text.replace("\n", " ").replace("\t", " ").strip()


def decode_raw(raw: str, charset: str | None = None) -> str:
    """Return a header with its 8-bit bytes decoded, and its encoded words as they are."""
    return decode(raw.encode("utf-8", "surrogateescape"), charset)


def _decode_words(words: re.Match[str]) -> str:
    # Some senders leave accents unescaped, which the library cannot take.
    escaped = _NOT_ASCII.sub(lambda found: quote(found[0]).replace("%", "="), words[0])
    try:
        pieces = decode_header(escaped)
    except HeaderParseError:
        return words[0]
    return "".join(
        piece if isinstance(piece, str) else decode(piece, (label or "").partition("*")[0])
        for piece, label in pieces
    )


def message_ids(raw: str) -> list[str]:
    """Return each id without its angle brackets, however badly it is formed."""
    value = decode_raw(raw)
    ids = _BRACKETED_ID.findall(value) or [
        word for word in value.split() if "@" in word or word == value
    ]
    return [bare for found in ids if (bare := "".join(found.split()).strip("<>,"))]


def references(mail: Part) -> tuple[str, ...]:
    """Return the ids of the mails that this one answers, nearest first."""
    parents = message_ids(mail.get("in-reply-to", ""))
    ancestors = message_ids(mail.get("references", ""))
    return tuple(dict.fromkeys([*parents, *reversed(ancestors)]))


def recipients(mail: Part) -> tuple[str, ...]:
    """Return the first addresses in To and Cc, in lower case."""
    values = (mail.get(name, "")[: _MOST_RECIPIENTS * 200] for name in ("to", "cc"))
    nameless = without_comments(_ENCODED_WORDS.sub(" ", decode_raw(", ".join(values))))
    addresses = dict.fromkeys(filter(None, map(first_address, re.split("[,;]", nameless))))
    return tuple(addresses)[:_MOST_RECIPIENTS]


def parse_time(raw: str) -> datetime | None:
    """Return the time in a header, or None if it is implausible. With no zone, it is in UTC."""
    for read in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError, IndexError):
            time = read(raw.strip()[:_LONGEST_DATE])
            if time.year in _PLAUSIBLE_YEARS:
                return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def address_in(mailbox: str) -> str | None:
    """Return the first address in a header or a line, normalized.

    The name is set aside before anything is decoded: it may hold a comma, or another address.
    """
    if "@" not in mailbox and "=?" not in mailbox:
        return None
    mailbox = mailbox[:_LONGEST_MAILBOX]
    nameless = without_comments(_ENCODED_WORDS.sub(" ", decode_raw(mailbox)))
    return first_address(nameless) or first_address(header_text(mailbox))


class Domains:
    """Some mail domains and their subdomains. Ask whether an address or a host is `in` them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._suffixes = tuple("." + normalize_address(name.strip(" @.")) for name in names)

    def __contains__(self, address: str | None) -> bool:
        domain = normalize_address((address or "").rpartition("@")[2])
        return bool(address) and f".{domain}".endswith(self._suffixes)

    def outsider(self, address: str | None) -> str | None:
        """Return the address if it is outside these domains, or else None."""
        return None if address in self else address
