"""Matching a message to a customer and a device, and building the record that rules see."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.intake.customers.directory import Customer, Directory, Fleet
from firstread.message import Device, Flag, Message, Record
from firstread.reading import Reading
from firstread.util.text import is_letters, normalize_name, split_words

_MOST_PARTS = 4
_LEAST_LENGTH = 5
# A shorter number with no letters is more likely an amount, a date or a postcode.
_LEAST_DIGITS_ALONE = 6

_NO_DEVICES = Fleet()

_NO_RECORD = Record()


@dataclass(frozen=True, slots=True)
class Match:
    """The customer of a message, if one was found, and `by` what."""

    customer: Customer | None = None
    by: str | None = None
    fleet: Fleet = _NO_DEVICES
    """The devices that the message names, or else all of the customer's."""
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class Matcher:
    spec: DeskSpec
    directory: Directory
    defaults: Record = _NO_RECORD

    def match(self, message: Message) -> Match:
        """Find the customer by the row's own record, else by the sender, else by the text."""
        if not self.directory.by_id or Flag.DMARC_FAILED in message.flags:
            return Match()
        if message.record.customer_id or message.record.serial:
            return _by_record(self.directory, message)
        return _by_sender_or_text(self.directory, message)

    def knows(self, message: Message, found: Match) -> bool:
        """Return whether the message is from a customer, even if it is not clear which."""
        # The defaults are given to every message, a stranger's too, so they vouch for none.
        return bool(found.customer or found.flags) or message.record != _NO_RECORD

    def with_record(self, message: Message, found: Match, reading: Reading | None) -> Message:
        """Return the message with its record, from its row, else the match, else the defaults.

        This comes after reading, since the ticket may describe which device it means.
        """
        own, defaults, fact = message.record, self.defaults, self.spec.device_fact
        described = own.device_family or (reading.facts[fact] if reading and fact else None)
        fleet = found.fleet.described_as(described if isinstance(described, str) else None)
        devices, families = fleet.devices, fleet.families
        is_ambiguous = len(devices) > 1 and not own.serial and not devices[0].is_placeholder
        record = Record(
            customer_id=own.customer_id
            or (found.customer.id if found.customer else defaults.customer_id),
            plan=own.plan or self._slowest_plan(fleet.plans) or defaults.plan,
            # With a candidate of unknown family, nothing is known to hold for all of them.
            families=own.families
            or (tuple(filter(None, families)) if all(families) else ())
            or defaults.families,
            serial=own.serial or (devices[0].serial if len(devices) == 1 else defaults.serial),
            matched_by=found.by or (None if own == _NO_RECORD else "record"),
            candidates=devices[: limits.LISTED_CANDIDATES] if is_ambiguous else (),
        )
        flags = (*message.flags, *found.flags, *([Flag.AMBIGUOUS_DEVICE] * is_ambiguous))
        return replace(message, record=record, flags=flags)

    def _slowest_plan(self, plans: Sequence[str]) -> str | None:
        """Return the slowest of the candidates' plans, which is the only one surely paid for."""
        return max(plans, key=lambda plan: sum(self.spec.plans[plan].hours.values()), default=None)


def _by_sender_or_text(directory: Directory, message: Message) -> Match:
    identifiers = _identifiers_in(message.uncut_text)
    named = [found for each in identifiers if (found := directory.by_serial.get(each))]
    numbered = [customer for each in identifiers if (customer := directory.by_id.get(each))]
    mentioned = list(dict.fromkeys([*numbered, *(owner for owner, _ in named)]))

    by, customers = _by_sender(directory, message.sender or "")
    flags: tuple[Flag, ...] = ()
    if len(customers) > 1:
        # A bookkeeper or a franchise: the text may say which of them is meant.
        customers = [each for each in mentioned if each in customers] or customers
    if not customers or (by == "domain" and len(customers) > 1 and mentioned):
        by, customers, flags = "text", mentioned, (Flag.MATCHED_BY_TEXT,)
    if len(customers) != 1:
        return Match(flags=(Flag.AMBIGUOUS_CUSTOMER,) if customers else ())
    return _with_devices(next(iter(customers)), by, named, flags)


def _by_sender(directory: Directory, sender: str) -> tuple[str, Collection[Customer]]:
    if customers := directory.at_address(sender):
        return "address", customers
    return "domain", directory.at_domain(sender) if "@" in sender else []


def _by_record(directory: Directory, message: Message) -> Match:
    """Match by the customer or serial that the message's own row names."""
    record = message.record
    customer = directory.by_id.get(normalize_name(record.customer_id or ""))
    if not record.serial:
        named = filter(None, map(directory.by_serial.get, _identifiers_in(message.uncut_text)))
        return _with_devices(customer, "record", list(named), ()) if customer else Match()
    owner, device = directory.by_serial.get(normalize_name(record.serial), (None, None))
    by, senders = _by_sender(directory, message.sender or "")
    if record.customer_id:
        by, senders = "record", [customer] if customer else []
    if owner and device and (owner in senders or not (senders or record.customer_id)):
        return Match(owner, "record", Fleet([device]))
    flags: tuple[Flag, ...] = (Flag.OTHER_CUSTOMERS_SERIAL,) if owner else ()
    if len(senders) != 1:
        return Match(flags=flags + (Flag.AMBIGUOUS_CUSTOMER,) * bool(senders))
    (customer,) = senders
    # A device that is not on their list tells nothing of its family.
    unlisted = Fleet(Device(None, None, plan) for plan in customer.fleet.plans)
    return Match(customer, by, unlisted, flags)


def _with_devices(
    customer: Customer, by: str, named: list[tuple[Customer, Device]], flags: tuple[Flag, ...]
) -> Match:
    own = [device for owner, device in named if owner is customer]
    if len(own) < len(named):
        flags += (Flag.OTHER_CUSTOMERS_SERIAL,)
    return Match(customer, by, Fleet(own) if own else customer.fleet, flags)


def _identifiers_in(text: str) -> list[str]:
    """Return possible ids and serials, normalized so that "MX4-282137" equals "mx4 282137"."""
    words = split_words(text)
    found: dict[str, None] = {}
    for place, word in enumerate(words):
        if is_letters(word):
            continue
        for start in range(max(0, place - _MOST_PARTS + 1), place + 1):
            for end in range(place + 1, min(start + _MOST_PARTS, len(words)) + 1):
                joined = "".join(words[start:end])
                if len(joined) >= (_LEAST_DIGITS_ALONE if joined.isdigit() else _LEAST_LENGTH):
                    found[joined] = None
    return list(found)
