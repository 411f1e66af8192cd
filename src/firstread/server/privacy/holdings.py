"""Finding what the store holds about one person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from firstread.errors import InputError
from firstread.intake.mail.headers import ADDRESS
from firstread.intake.rows import address_of
from firstread.server.desks.models import CustomerRow
from firstread.server.judge.findings import words_of_findings
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.util.text import fold

_TAG = re.compile(r"\+[^@]*")


@dataclass(frozen=True)
class Holdings:
    customer_key: str | None
    """None where the person was named by an address."""
    addresses: frozenset[str]
    """Those that are theirs alone."""
    mention: re.Pattern[str]
    tickets: list[int]
    messages: list[int]
    """Their own, in whoever's ticket."""
    customer_rows: list[CustomerRow]
    findings: list[int]
    """Those put to the judge that give their address or id."""

    def __bool__(self) -> bool:
        return bool(self.tickets or self.messages or self.customer_rows or self.findings)


def holdings_of(who: str) -> Holdings:
    """`who` is a mail address, with any +tag, or a customer's id, in any case and punctuation."""
    if not fold(who := who.strip()):
        raise InputError("name a mail address or a customer's id")
    listed = list(CustomerRow.objects.order_by("pk"))
    if "@" in who:
        key, addresses = None, {untagged(address_of(who) or who)}
        rows = [row for row in listed if addresses & addresses_on(row)]
    else:
        key = fold(who)
        rows = [row for row in listed if fold(row.customer_key) == key]
        addresses = {address for row in rows for address in addresses_on(row)}
        # A bookkeeper may write for several customers.
        addresses -= {a for r in listed if fold(r.customer_key) != key for a in addresses_on(r)}

    def is_theirs(sender: str, customer_id: str) -> bool:
        if key and customer_id:
            return fold(customer_id) == key
        # A row's sender may be a phone number or a name.
        return untagged(sender) in addresses if "@" in sender else fold(sender) == key

    opened = StoredTicket.objects.values_list("pk", "sender", "customer_id").order_by("pk")
    tickets = [pk for pk, *names in opened.iterator() if is_theirs(*names)]
    own_tickets, mention = set(tickets), _pattern([*addresses, *([who] if key else ())])
    sent = StoredMessage.objects.order_by("pk").values_list(
        "pk", "sender", "customer_id", "ticket_id", "ticket__customer_id"
    )
    # A person may have corrected a ticket's customer since its message was matched.
    messages = {
        pk
        for pk, sender, matched, ticket, filed in sent.iterator()
        if is_theirs(sender, filed or matched) or (key and ticket in own_tickets)
    }
    unread = StoredMessage.objects.filter(status=StoredMessage.Status.FAILED, data="")
    messages |= {row.pk for row in unread if mention.search(f"{row.ref} {row.reason}")}
    findings = [
        number
        for number, subject, words in words_of_findings()
        if is_theirs(subject, "") or mention.search(words)
    ]
    return Holdings(key, frozenset(addresses), mention, tickets, sorted(messages), rows, findings)


def addresses_on(row: CustomerRow) -> set[str]:
    return set(map(untagged, ADDRESS.findall(str(row.cells.get("email") or ""))))


def untagged(address: str) -> str:
    return _TAG.sub("", address.strip("'").lower())


def _pattern(names: Sequence[str]) -> re.Pattern[str]:
    """In stored JSON a name may follow an escaped line break."""
    either = "|".join(map(re.escape, names))
    return re.compile(rf"(?:(?<!\w)|(?<=\\[nt]))(?:{either})(?!\w)", re.IGNORECASE)
