"""Finding mail addresses, and the one form in which addresses and domains are compared."""

import re
import unicodedata
from contextlib import suppress

from firstread.util.text import SIGNS

_COMMENT_OR_QUOTED = re.compile(r'\\.|"(?:[^"\\]|\\.)*+"|\((?:[^()\\]|\\.|\([^()]*+\))*+\)')
# An accent may be typed as a character of its own, after its letter.
_LETTERS = rf"\w\u0300-\u036f{SIGNS}"
_LOCAL = rf"[{_LETTERS}.!#$%&'*+/=?^`{{|}}~-]"
_LABEL = rf"[{_LETTERS}-]{{1,63}}+"
DOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL}){{1,12}}")
ADDRESS = re.compile(rf"(?<!{_LOCAL}){_LOCAL}{{1,128}}+@{_LABEL}(?:\.{_LABEL}){{0,12}}")
_TAG = re.compile(r"\+[^@]*")
_BRACKETED = re.compile(rf"(?:<|\[mailto:)\s?({ADDRESS.pattern})")


def address_in_line(line: str) -> str | None:
    """Return the first address in a line, normalized. One inside a quoted name comes last."""
    return (first_address(without_comments(line)) or first_address(line)) if "@" in line else None


def without_comments(value: str) -> str:
    """Remove comments and quoted strings, in which a sender can write anything."""
    return _COMMENT_OR_QUOTED.sub(" ", value)


def first_address(text: str) -> str | None:
    if (first := ADDRESS.match(text)) and text.startswith(",", first.end()):
        return normalize_address(first[0])
    if bracketed := _BRACKETED.search(text):
        return normalize_address(bracketed[1])
    return normalize_address(bare[0].lstrip("'*")) if (bare := ADDRESS.search(text)) else None


def normalize_address(address: str) -> str:
    """Return an address, or a bare domain, in lower case and with its domain in punycode.

    That is the form that mail servers use, and in it no domain can pass for another.
    """
    if address.isascii():
        return address.lower()
    import idna

    mailbox, at, domain = address.rpartition("@")
    with suppress(UnicodeError):  # No such domain can exist, so it has no other form.
        domain = idna.encode(domain, uts46=True).decode()
    return unicodedata.normalize("NFC", (mailbox + at + domain).lower())


def with_accents(address: str) -> str:
    """Return a normalized address or domain as people write it, without punycode."""
    mailbox, at, domain = address.rpartition("@")
    if "xn--" in domain:
        import idna

        with suppress(UnicodeError):
            domain = idna.decode(domain)
    return mailbox + at + domain


def spellings(address: str) -> list[str]:
    """Return the ways in which a text may write an address or a domain, whatever their case."""
    normal = normalize_address(address)
    forms = normal, with_accents(normal)
    return list(dict.fromkeys([*forms, *(unicodedata.normalize("NFD", form) for form in forms)]))


def untagged(address: str) -> str:
    """Return an address normalized, and without its +tag."""
    return _TAG.sub("", normalize_address(address.strip("'")))
