"""Finds what the store holds about one person."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from firstread.errors import InputError
from firstread.intake.rows import address_of
from firstread.server.db.queries import in_chunks
from firstread.server.desks.models import CustomerRow
from firstread.server.judge.findings import finding_texts
from firstread.server.tickets.models import StoredMessage, StoredTicket, TicketEvent
from firstread.tickets.events import Received
from firstread.util.addresses import ADDRESS, spellings, untagged
from firstread.util.text import normalize_name


@dataclass(frozen=True)
class PersonalData:
    """The rows that are one person's. Tickets, messages and findings are given by number."""

    customer_key: str | None
    """None where the person was named by an address."""
    addresses: frozenset[str]
    """Those that are theirs alone."""
    mention: re.Pattern[str]
    """Finds their addresses or customer id in a text."""
    tickets: list[int]
    messages: list[int]
    """Their own, in whoever's ticket."""
    customer_rows: list[CustomerRow]
    findings: list[int]
    """Those put to the judge that give their address or id."""

    def is_in(self, subject: str, body: str, sender: str, customer_id: str) -> bool:
        """Return whether a row of a table is from them, or gives their address or id."""
        if _is_theirs(self.customer_key, self.addresses, address_of(sender) or sender, customer_id):
            return True
        return any(map(self.mention.search, (subject, body, sender, customer_id)))

    def is_named_in(self, content: bytes) -> bool:
        """Return whether a text file, in any common encoding, gives their address or id."""
        return bool(self.mention.search(content.replace(b"\0", b"").decode(errors="replace")))


def find_personal_data(who: str) -> PersonalData:
    """Find the data of a mail address (with any +tag) or a customer id (in any spelling)."""
    if not normalize_name(who := who.strip()):
        raise InputError("name a mail address or a customer's id")
    listed = list(CustomerRow.objects.order_by("pk"))
    if "@" in who:
        key, addresses = None, {untagged(address_of(who) or who)}
        rows = [row for row in listed if addresses & addresses_on(row)]
    else:
        key = normalize_name(who)
        rows = [row for row in listed if _key_of(row) == key]
        addresses = {address for row in rows for address in addresses_on(row)}
        # A bookkeeper may write for several customers.
        addresses -= {a for row in listed if _key_of(row) != key for a in addresses_on(row)}

    is_theirs = partial(_is_theirs, key, addresses)
    sent = StoredMessage.objects.values_list("pk", "sender", "customer_id", "ticket__customer_id")
    # A person may have corrected a ticket's customer since its message was matched.
    messages = {
        pk for pk, sender, matched, filed in sent.iterator() if is_theirs(sender, filed or matched)
    }
    opened = TicketEvent.objects.filter(kind=Received.kind).values_list(
        "ticket_id", "message_id", "ticket__sender", "ticket__customer_id"
    )
    # A ticket cannot outlive its opening message, even if it no longer names the customer.
    tickets = [
        pk for pk, first, *names in opened.iterator() if first in messages or is_theirs(*names)
    ]
    for part in in_chunks(tickets if key else []):
        messages.update(StoredMessage.objects.filter(ticket__in=part).values_list("pk", flat=True))
    written = [form for address in addresses for form in spellings(address)]
    mention = _pattern([*written, *([who, *_spellings(key, rows)] if key else ())])
    unread = StoredMessage.objects.filter(status=StoredMessage.Status.FAILED, data="")
    messages |= {row.pk for row in unread if mention.search(f"{row.ref} {row.reason}")}
    findings = [
        number
        for number, subject, words in finding_texts()
        if is_theirs(subject, "") or mention.search(words)
    ]
    return PersonalData(
        key, frozenset(addresses), mention, sorted(tickets), sorted(messages), rows, findings
    )


def _is_theirs(key: str | None, addresses: Collection[str], sender: str, customer_id: str) -> bool:
    if key and customer_id:
        return normalize_name(customer_id) == key
    # A row's sender may be a phone number or a name.
    return untagged(sender) in addresses if "@" in sender else normalize_name(sender) == key


def addresses_on(row: CustomerRow) -> set[str]:
    """Return the addresses that a row of the customer list gives, without their tags."""
    return set(map(untagged, ADDRESS.findall(str(row.cells.get("email") or ""))))


def _key_of(row: CustomerRow) -> str:
    """The key that 0.1.0 stored lacks the id's vowel signs, so it is made again."""
    return normalize_name(str(row.cells.get("customer_id") or row.customer_key))


def _spellings(key: str, rows: Sequence[CustomerRow]) -> set[str]:
    """Return each way in which the store writes a customer's id."""
    ids = {row.customer_key for row in rows}
    for model in (StoredMessage, StoredTicket):
        ids.update(model.objects.values_list("customer_id", flat=True).distinct())
    return {each for each in ids if normalize_name(each) == key}


def _pattern(names: Sequence[str]) -> re.Pattern[str]:
    """Return a pattern for any of the names as a whole word, even after a JSON line break."""
    # Stored JSON may have its accents escaped.
    forms = dict.fromkeys([*names, *(json.dumps(name)[1:-1] for name in names)])
    either = "|".join(map(re.escape, forms))
    return re.compile(rf"(?:(?<!\w)|(?<=\\[nt]))(?:{either})(?!\w)", re.IGNORECASE)
