"""Choosing a ticket's customer and device from the customer list."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, describe_unknown
from firstread.intake.customers.directory import Customer, Directory, Fleet
from firstread.intake.customers.matcher import Match, Matcher
from firstread.intake.redaction import mask_key
from firstread.message import Device, Message, Record
from firstread.tickets.ticket import Case
from firstread.util.text import normalize_name

_SUGGESTED = 8
_DEVICES_OFFERED = 200


@dataclass(frozen=True)
class Picker:
    """What the correction form offers for the customer that is typed."""

    is_unlisted: bool
    """Something is typed, and it names nobody in the customer list."""
    customer: Customer | None
    devices: list[tuple[str, Device]]
    """Each with the value of its option."""
    devices_left_out: int
    suggestions: list[str]

    @property
    def device_keys(self) -> list[str]:
        return [key for key, _ in self.devices]


def field_values(record: Record) -> dict[str, str]:
    """Return a record as the correction form's fields hold it."""
    return {
        "customer": record.customer_id or "",
        "device": record.serial or "",
        "plan": record.plan or "",
        "family": record.device_family or "",
        "serial": record.serial or "",
    }


def picker(directory: Directory, typed: str, keep: Collection[str] = ()) -> Picker:
    """Look up a customer's id, serial or address. The devices in `keep` are always offered."""
    customer, fleet = _look_up(directory, typed)
    devices = [device for device in fleet.devices if not device.is_placeholder]
    offered = sorted(devices, key=lambda device: _key(device) not in keep)[:_DEVICES_OFFERED]
    part = normalize_name(typed)
    similar = (each.id for key, each in directory.by_id.items() if part in key)
    return Picker(
        is_unlisted=bool(typed and not customer),
        customer=customer,
        devices=[(_key(device), device) for device in offered],
        devices_left_out=len(devices) - len(offered),
        suggestions=list(islice(similar, _SUGGESTED)) if part and not customer else [],
    )


def chosen_record(
    spec: DeskSpec, directory: Directory, case: Case, form: Mapping[str, str]
) -> Record:
    """Return the record that the form's values name. Raises InputError."""
    customer, fleet = _look_up(directory, form["customer"])
    if not customer:
        return _unlisted(spec, form)
    named = [device for device in fleet.devices if _key(device) == form["device"]]
    match = Match(customer, None, Fleet(named[:1]) if named else fleet)
    blank = Message(case.id, "", case.received)
    return Matcher(spec, directory).with_record(blank, match, case.reading).record


def _look_up(directory: Directory, typed: str) -> tuple[Customer | None, Fleet]:
    if customer := directory.by_id.get(normalize_name(typed)):
        return customer, customer.fleet
    if listed := directory.by_serial.get(normalize_name(typed)):
        return listed[0], Fleet([listed[1]])
    if len(owners := list(directory.at_address(typed.strip().lower()))) == 1:
        return owners[0], owners[0].fleet
    return None, Fleet()


def _unlisted(spec: DeskSpec, form: Mapping[str, str]) -> Record:
    name, plan, family, serial = (form[key] for key in ("customer", "plan", "family", "serial"))
    if name and not plan:
        raise InputError(
            f"{name[:60]!r} is not in the customer list. Check it, or choose their plan."
        )
    if max(len(name), len(serial)) > limits.FIELD_CHARACTERS:
        raise InputError(
            f"A customer or serial has at most {limits.FIELD_CHARACTERS:,} characters."
        )
    for what, value, known in (("plan", plan, spec.plans), ("family", family, spec.devices)):
        if value and value not in known:
            raise InputError(describe_unknown(what, value, known))
    families = (family,) if family else ()
    return Record(mask_key(name) or None, plan or None, families, mask_key(serial) or None)


def _key(device: Device) -> str:
    return device.serial or f"{device.family} {device.name}".strip()
