"""The customer list, indexed for matching."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.intake.customers.domains import is_big_provider, is_own_domain
from firstread.intake.mail.headers import Domains
from firstread.message import Device
from firstread.util.addresses import normalize_address, untagged
from firstread.util.text import normalize_name


class Fleet:
    """A customer's devices, or some of them."""

    def __init__(self, devices: Iterable[Device] = ()) -> None:
        self.devices = tuple(devices)
        self.families = tuple(dict.fromkeys(device.family for device in self.devices))
        self.plans = tuple(dict.fromkeys(device.plan for device in self.devices))
        self._narrowed: dict[str, Fleet] = {}

    def described_as(self, family: str | None) -> "Fleet":
        """Return the devices that may be of that family, or all if none is known to be."""
        if family is None or family not in self.families:
            return self
        if family not in self._narrowed:
            self._narrowed[family] = Fleet(d for d in self.devices if d.family in (family, None))
        return self._narrowed[family]


class Customer:
    def __init__(self, id: str) -> None:
        self.id = id
        self.rows: dict[Device, None] = {}
        self.names = {id}

    @cached_property
    def fleet(self) -> Fleet:
        """The devices, or else the placeholder rows that carry the plan. Use it after loading."""
        return Fleet([device for device in self.rows if not device.is_placeholder] or self.rows)


class Directory:
    """Looks customers up by id, serial, address or domain. Ids and serials are normalized."""

    def __init__(self, spec: DeskSpec) -> None:
        self._own = Domains(spec.mail_domains)
        self.by_id: dict[str, Customer] = {}
        self.by_serial: dict[str, tuple[Customer, Device]] = {}
        self._by_address: dict[str, dict[Customer, None]] = defaultdict(dict)
        self._by_stated_domain: dict[str, dict[Customer, None]] = defaultdict(dict)
        self._mailboxes_at: dict[str, dict[Customer, set[str]]] = defaultdict(dict)

    def add_device(self, id: str, device: Device) -> Customer:
        """Add a device, and its customer if new. Raises InputError if rows of a serial disagree."""
        serial = normalize_name(device.serial or "")
        customer = self.by_id.get(normalize_name(id)) or Customer(id)
        if listed := self.by_serial.get(serial):
            _check_same(listed, customer, device)
            return customer
        if serial:
            self.by_serial[serial] = customer, device
        customer.rows[device] = None
        self.by_id[normalize_name(id)] = customer
        return customer

    def add_contacts(
        self,
        customer: Customer,
        addresses: Iterable[str],
        domains: Iterable[str] | None,
        *names: str | None,
    ) -> None:
        """Add a customer's addresses, and the domains that are stated to be theirs.

        With `domains` None, the addresses and the `names` may show that a domain is.
        """
        customer.names.update(filter(None, names))
        # An account manager's address on a record does not make their mail the customer's.
        for address in filter(self._own.outsider, map(normalize_address, addresses)):
            self._by_address[address][customer] = None
            if domains is None:
                mailbox, _, domain = untagged(address).rpartition("@")
                self._mailboxes_at[domain].setdefault(customer, set()).add(mailbox)
        for domain in map(normalize_address, domains or ()):
            if domain not in self._own and not is_big_provider(domain):
                self._by_stated_domain[domain][customer] = None

    def at_address(self, address: str) -> Collection[Customer]:
        """Return the customers with that address, or else with the address less its +tag."""
        listed = self._by_address
        return listed.get(normalize_address(address)) or listed.get(untagged(address), ())

    def at_domain(self, address: str) -> Collection[Customer]:
        """Return the customers whose own domain the address is at."""
        domain = normalize_address(address).rpartition("@")[2]
        if stated := self._by_stated_domain.get(domain):
            return stated
        users = self._mailboxes_at.get(domain, {})
        # Where several customers have addresses, so may someone who is none of them.
        if len(users) != 1:
            return ()
        return [each for each in users if is_own_domain(domain, each.names, users[each])]


def _check_same(listed: tuple[Customer, Device], customer: Customer, device: Device) -> None:
    """Raise InputError unless two rows of one device agree. It may have one for each contact."""
    owner, first = listed
    if owner is not customer:
        raise InputError(f"the serial {device.serial} is already listed, for {owner.id}")
    if (first.family, first.plan) != (device.family, device.plan):
        raise InputError(f"{device.serial} is already listed, with another plan or family")
