"""The text, ids and times in header values."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from firstread.intake.mail.charsets import decode
from firstread.intake.mail.mime import Part

_ENCODED_WORD = r"=\?[\w*.:-]{1,40}\?[bBqQ]\?[^?\x00-\x1f]*+\?="
# Neighbours are decoded together, because a character may be split between them.
ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*+{_ENCODED_WORD}){{0,200}}", re.ASCII)
_ASIDE = re.compile(r'\\.|"(?:[^"\\]|\\.)*+"|\((?:[^()\\]|\\.|\([^()]*+\))*+\)')
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_BRACKETED_ID = re.compile(r"<([^<>]++)>")
_PLAUSIBLE_YEARS = range(1990, 2100)
_LONGEST_DATE = 100


def header_text(raw: str, charset: str | None = None) -> str:
    """A header as its reader sees it. Raw 8-bit text is most likely in the body's `charset`."""
    text = ENCODED_WORDS.sub(_decode_words, unescaped(raw, charset))
    return text.replace("\n", " ").replace("\t", " ").strip()


def unescaped(raw: str, charset: str | None = None) -> str:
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


def without_asides(value: str) -> str:
    """Without comments and quoted strings, where a sender can write what they like."""
    return _ASIDE.sub(" ", value)


def message_ids(raw: str) -> list[str]:
    """Each id without its angle brackets, however badly it is formed."""
    value = unescaped(raw)
    ids = _BRACKETED_ID.findall(value) or [
        word for word in value.split() if "@" in word or word == value
    ]
    return [bare for found in ids if (bare := "".join(found.split()).strip("<>,"))]


def references(mail: Part) -> tuple[str, ...]:
    """The ids of the mails that this one answers, nearest first."""
    parents = message_ids(mail.get("in-reply-to", ""))
    ancestors = message_ids(mail.get("references", ""))
    return tuple(dict.fromkeys([*parents, *reversed(ancestors)]))


def moment(raw: str) -> datetime | None:
    """The time in a header, if there is a plausible one. With no zone, it is in UTC."""
    for read in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError, IndexError):
            time = read(raw.strip()[:_LONGEST_DATE])
            if time.year in _PLAUSIBLE_YEARS:
                return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None


_LOCAL = r"[\w.!#$%&'*+/=?^`{|}~-]"
ADDRESS = re.compile(rf"(?<!{_LOCAL}){_LOCAL}{{1,128}}+@[\w-]{{1,63}}+(?:\.[\w-]{{1,63}}+){{0,12}}")
_BRACKETED = re.compile(rf"(?:<|\[mailto:)\s?({ADDRESS.pattern})")
_LONGEST_MAILBOX = 2_000


def address_in(mailbox: str) -> str | None:
    """The first address in a header or a line, in lower case.

    The name is set aside before anything is decoded: it may hold a comma, or another address.
    """
    if "@" not in mailbox and "=?" not in mailbox:
        return None
    mailbox = mailbox[:_LONGEST_MAILBOX]
    nameless = without_asides(ENCODED_WORDS.sub(" ", unescaped(mailbox)))
    return _first_address(nameless) or _first_address(header_text(mailbox))


def _first_address(text: str) -> str | None:
    if (first := ADDRESS.match(text)) and text.startswith(",", first.end()):
        return first[0].lower()
    if bracketed := _BRACKETED.search(text):
        return bracketed[1].lower()
    return bare[0].lstrip("'*").lower() if (bare := ADDRESS.search(text)) else None


class Domains:
    """Some mail domains and their subdomains. Ask whether an address or a host is `in` them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._suffixes = tuple("." + name.strip(" @.").lower() for name in names)

    def __contains__(self, address: str | None) -> bool:
        return bool(address) and f".{(address or '').rpartition('@')[2]}".endswith(self._suffixes)

    def outsider(self, address: str | None) -> str | None:
        return None if address in self else address


# What our own mail server says about a mail.
#
# Each server writes its headers above those it was given. So the top Received header is ours,
# whoever hosts the mailbox, and all below the first stranger's hop is the sender's to invent.


_BY_HOST = re.compile(r"(?:^|\s)by\s++((?:[\w-]++\.)++[a-z][\w-]*+)")
_DMARC_RESULT = re.compile(r"(?:^|;)\s*+dmarc\s*+=\s*+(\w++)")
_MICROSOFT = ("outlook.com", "office365.com", "exchangelabs.com")
# One delivery at these providers passes through hosts in several domains.
_PROVIDERS = (_MICROSOFT, ("google.com", "gmail.com"), ("messagingengine.com", "internal"))
_LONGEST_TRACE = 8_000


def arrival(mail: Part, own: Domains) -> datetime | None:
    """When our server took the mail or, failing that, when the sender says it was sent."""
    for name, value in _own_headers(mail, own):
        if name == "received" and (time := moment(value.rpartition(";")[2])):
            return time
    return moment(mail.get("date", ""))


def dmarc_failed(mail: Part, own: Domains) -> bool:
    for name, value in _own_headers(mail, own):
        if name == "authentication-results" and (results := _DMARC_RESULT.findall(_bare(value))):
            return "fail" in results
    return False


def _own_headers(mail: Part, own: Domains) -> Iterator[tuple[str, str]]:
    hosts = filter(None, map(_receiving_host, mail.get_all("received", [])))
    last_host = next(hosts, "")
    provider = Domains([]) if last_host in own else _provider(last_host)
    for field, value in mail.items():
        name = field.lower()
        if name == "received":
            host = _receiving_host(value)
            if host and host not in own and host not in provider:
                return
            yield name, value
        elif name == "authentication-results":
            author = re.split(r"[\s;/]", _bare(value).strip(), maxsplit=1)[0]
            # Microsoft leaves out its own name, and starts with the first result.
            unsigned = "=" in author and (not last_host or last_host in Domains(_MICROSOFT))
            if unsigned or author in own or author in provider:
                yield name, value


def _receiving_host(received: str) -> str | None:
    """None for a hop inside one site, which names an IP address or a bare machine."""
    host = _BY_HOST.search(_bare(received))
    return host[1] if host and not host[1].startswith("localhost.") else None


def _provider(host: str) -> Domains:
    for names in _PROVIDERS:
        if host in (provider := Domains(names)):
            return provider
    parent = host.partition(".")[2]
    return Domains([parent if "." in parent else host] if host else [])


def _bare(value: str) -> str:
    return without_asides(value[:_LONGEST_TRACE]).lower()
