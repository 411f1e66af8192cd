"""What the desk's own mail server recorded about a mail: its arrival time and DMARC result.

Each server writes its headers above those it was given. So the top Received header is ours, whoever
hosts the mailbox, and the sender could have forged anything below the first outside hop.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from firstread.intake.mail.headers import Domains, decode_raw, parse_time
from firstread.intake.mail.mime import Part
from firstread.util.addresses import DOMAIN, without_comments

_BY_HOST = re.compile(rf"(?:^|\s)by\s++({DOMAIN.pattern})")
_DMARC_RESULT = re.compile(r"(?:^|;)\s*+dmarc\s*+=\s*+(\w++)")
_MICROSOFT = ("outlook.com", "office365.com", "exchangelabs.com")
# One delivery at these providers passes through hosts in several domains.
_PROVIDERS = (_MICROSOFT, ("google.com", "gmail.com"), ("messagingengine.com", "internal"))
_LONGEST_TRACE = 8_000


def arrival(mail: Part, own: Domains) -> datetime | None:
    """Return when our server took the mail, or else when the sender says it was sent."""
    for name, value in _own_headers(mail, own):
        if name == "received" and (time := parse_time(value.rpartition(";")[2])):
            return time
    return parse_time(mail.get("date", ""))


def dmarc_failed(mail: Part, own: Domains) -> bool:
    """Return whether our own server recorded a DMARC failure."""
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
    """Return the `by` host, or None for an internal hop to an IP address or a bare name."""
    names = (name for name in _BY_HOST.findall(_bare(received)) if _is_name(name))
    host = next(names, "")
    return host if host and not host.startswith("localhost.") else None


def _is_name(host: str) -> bool:
    return host.rpartition(".")[2][0].isalpha()


def _provider(host: str) -> Domains:
    for names in _PROVIDERS:
        if host in (provider := Domains(names)):
            return provider
    parent = host.partition(".")[2]
    return Domains([parent if "." in parent else host] if host else [])


def _bare(value: str) -> str:
    return without_comments(decode_raw(value[:_LONGEST_TRACE])).lower()
