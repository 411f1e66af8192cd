"""The service's customer list: the one in the store or, with none there, the desk's own."""

import logging
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, describe_unknown
from firstread.intake.customers.directory import Directory
from firstread.intake.customers.table import CUSTOMER_COLUMNS, add_rows, load_customers
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.models import CustomerRow
from firstread.server.desks.served import LoggedProgress, Served
from firstread.tables.rows import Row
from firstread.tables.table import TableOptions
from firstread.tickets.history import Records
from firstread.util.progress import Progress
from firstread.util.text import normalize_name

_VERSION = "customers_version"
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class LoadCounts:
    customers: int
    devices: int
    rows: int


def replace_customers(
    spec: DeskSpec, path_or_bytes: Path | bytes, options: TableOptions, progress: Progress, by: str
) -> LoadCounts:
    """Replace the stored list with a table.

    Bad rows go to `progress.skipped`. If that raises, or no row is good, the old list stays.
    """
    if mistaken := [name for name in options.renames if name not in CUSTOMER_COLUMNS]:
        raise InputError(describe_unknown("column", mistaken[0], CUSTOMER_COLUMNS))
    directory = Directory(spec)
    rows: list[CustomerRow] = []

    def keep(row: Row) -> None:
        cells = {column: text for column in row.cells if (text := row.name(column))}
        rows.append(
            CustomerRow(customer_key=normalize_name(row.key("customer_id") or ""), cells=cells)
        )

    load_customers(spec, directory, path_or_bytes, options, progress, keep)
    if not rows:
        raise InputError("no row can be used, so the customer list is unchanged")
    with write_transaction():
        CustomerRow.objects.all().delete()
        CustomerRow.objects.bulk_create(rows)
        customers_changed()
        AuditEntry.add(by, "customers loaded", customers=len(directory.by_id), rows=len(rows))
    return LoadCounts(len(directory.by_id), len(directory.by_serial), len(rows))


@write_transaction()
def clear_customers(by: str) -> None:
    """Delete the stored list, so that the desk's own is used again."""
    CustomerRow.objects.all().delete()
    customers_changed()
    AuditEntry.add(by, "customers cleared")


def customers_changed() -> None:
    """Make every process reload the list. Call it in any transaction that changes a CustomerRow."""
    Setting.put(_VERSION, secrets.token_hex(8))


class _DirectoryCache:
    """The customer list in memory, reloaded when the stored list or the desk changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._key: object = None
        self._stored: Directory | None = None
        self._records: Records
        self._last_good: dict[Path, Directory] = {}
        self._problem = ""

    def get(self, served: Served) -> Directory:
        with self._lock:
            # The version is read before the rows, so that a load in between is seen next time.
            key = Setting.get(_VERSION), served.folder.path, served.spec.version
            if key != self._key:
                self._stored = _from_store(served.spec)
                self._records, self._key = Records(served.folder, LoggedProgress()), key
            return self._stored or self._from_folder(served.folder.home)

    def _from_folder(self, folder: Path) -> Directory:
        try:
            self._last_good = {folder: self._records.customers(None, TableOptions())}
            self._problem = ""
        except InputError as error:
            if folder not in self._last_good:
                raise
            if self._problem != str(error):
                self._problem = str(error)
                _log.error("The last good customer list is still used. %s", error)
        return self._last_good[folder]


def directory_of(served: Served) -> Directory:
    """Return the customer list. It costs one small query, unless the list or the desk changed."""
    return _cache.get(served)


def _from_store(spec: DeskSpec) -> Directory | None:
    if not CustomerRow.objects.exists():
        return None
    directory = Directory(spec)
    stored = CustomerRow.objects.order_by("pk").values_list("cells", flat=True).iterator()
    rows = (Row(str(place), cells) for place, cells in enumerate(stored, 1))
    if faults := add_rows(spec, directory, rows):
        _log.warning(
            "%d stored customer rows do not fit the desk as it now is; load the list again. Row %s",
            len(faults),
            faults[0],
        )
    return directory


_cache = _DirectoryCache()
