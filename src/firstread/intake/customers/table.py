"""Reading a customers file into the directory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.intake.customers.directory import Directory
from firstread.intake.rows import record_of
from firstread.masking import mask
from firstread.message import Device
from firstread.tables.columns import SYNONYMS, Columns, with_synonyms
from firstread.tables.rows import Row, excerpt
from firstread.tables.table import Table, TableOptions
from firstread.util.addresses import ADDRESS, DOMAIN
from firstread.util.progress import Progress
from firstread.util.text import normalize_name

CUSTOMER_COLUMNS: dict[str, Sequence[str]] = {
    **with_synonyms("plan", "device_family", "serial"),
    "customer_id": (*SYNONYMS["customer_id"], "id"),
    "email": (
        *("email address", "contact email", "customer email", "emails", "email addresses"),
        *("contact address", "mail", "contact"),
    ),
    "name": ("customer name", "account name", "merchant name"),
    "company": ("company name", "business name", "organization", "organisation"),
    "company_domain": (),
    "site": ("location", "branch", "store"),
    "nickname": ("device name", "alias"),
}
_EFFECT_IF_MISSING = {
    "email": "no sender will be matched",
    "serial": "no repeats will be counted",
    "device_family": "no rule about devices will apply",
}


def load_customers(
    spec: DeskSpec,
    directory: Directory,
    source: Path | bytes,
    options: TableOptions,
    progress: Progress,
    keep: Callable[[Row], None] | None = None,
) -> None:
    """Add a table's customers to `directory`, and report bad rows and missing columns.

    `keep` is called with each row that was added.
    """
    name = str(source) if isinstance(source, Path) else "the list"
    required = ("customer_id", "plan") if len(spec.plans) > 1 else ("customer_id",)
    table = Table(source, Columns(CUSTOMER_COLUMNS, required, options.renames), options)
    seen: set[str] = set()

    def rows() -> Iterator[Row]:
        for row in table.noted(name, progress):
            seen.update(row.cells)
            yield row

    try:
        problems = add_rows(spec, directory, rows(), keep)
        # JSON has no header, so only now is it known what every row lacks.
        if seen and (missing := [column for column in required if column not in seen]):
            raise InputError(f"no {missing[0]} column; name it with --map {missing[0]}=HEADING")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for problem in problems:
        progress.skipped(f"{name}:{problem}")
    if not (seen or problems):
        progress.note(f"{name} lists no customers.")
    for column in _EFFECT_IF_MISSING if spec.devices else ("email",):
        if seen and column not in seen:
            hint = f"If it has another heading, use --map {column}=HEADING."
            progress.note(f"{name} has no {column} column, so {_EFFECT_IF_MISSING[column]}. {hint}")


def add_rows(
    spec: DeskSpec,
    directory: Directory,
    rows: Iterable[Row],
    keep: Callable[[Row], None] | None = None,
) -> list[str]:
    """Add rows to `directory`, and return the place and cause of each that was refused."""
    problems: list[str] = []
    planless: list[Row] = []
    for row in rows:
        with _collecting_error(problems.append, row):
            row.check()
            if len(spec.plans) > 1 and not row.name("plan"):
                planless.append(row)
                continue
            _add_device(spec, directory, row)
            if keep:
                keep(row)
    for row in planless:
        with _collecting_error(problems.append, row):
            _add_contact(spec, directory, row)
            if keep:
                keep(row)
    return problems


@contextmanager
def _collecting_error(note: Callable[[str], None], row: Row) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        note(f"{row.place}: {mask(str(error))}")


def _add_device(spec: DeskSpec, directory: Directory, row: Row) -> None:
    record, contacts = record_of(spec, row), _contacts(row)
    if not record.customer_id or not normalize_name(record.customer_id):
        raise InputError("the row has no customer_id")
    name = ", ".join(filter(None, (row.name("nickname"), row.name("site"))))
    device = Device(record.serial, record.device_family, record.plan or spec.default_plan, name)
    customer = directory.add_device(record.customer_id, device)
    directory.add_contacts(customer, *contacts, row.name("name"), row.name("company"))


def _add_contact(spec: DeskSpec, directory: Directory, row: Row) -> None:
    """Add the addresses of a row that has no plan to a customer who is already listed."""
    record = record_of(spec, row)
    customer = directory.by_id.get(normalize_name(record.customer_id or ""))
    if not customer or record.serial or record.families:
        raise InputError(f"the row has no plan; expected one of: {', '.join(spec.plans)}")
    directory.add_contacts(customer, *_contacts(row), row.name("name"), row.name("company"))


def _contacts(row: Row) -> tuple[list[str], list[str] | None]:
    written = row.name("email") or ""
    addresses = [address.strip("'") for address in ADDRESS.findall(written)]
    if written and not addresses and written.lower() != "none":
        raise InputError(f"{excerpt(written, 60)!r} is not a mail address")
    if not (stated := (row.name("company_domain") or "").lower()):
        return addresses, None
    if not (domains := DOMAIN.findall(stated)) and stated != "none":
        raise InputError(
            f"{excerpt(stated, 60)!r} is not a domain; write one like example.com, or none"
        )
    return addresses, domains
