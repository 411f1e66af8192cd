"""A desk's records: its customer list, and the history of earlier tickets that count as repeats."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeVar

from firstread.desk.examples import fact_columns
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.intake.customers.directory import Directory
from firstread.intake.customers.table import load_customers
from firstread.intake.redaction import mask_key
from firstread.masking import mask
from firstread.message import UNSURE_MATCH, Failure
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.dates import Dates
from firstread.tables.rows import Row
from firstread.tables.table import Table, TableOptions, mapped_headings_in
from firstread.tickets.repeats import Occurrence, Repeats
from firstread.tickets.routing import NEVER_A_TICKET
from firstread.util.progress import Progress


def read_history(
    spec: DeskSpec, path: Path, options: TableOptions
) -> Iterator[Occurrence | Failure]:
    """Yield what each row of a history table counts as, or why it cannot be used."""
    main = spec.main_fact
    columns = Columns(
        with_synonyms("id", "serial", "received", "time", "status", "queue", "flags")
        | {main: fact_columns(spec)[main]},
        required=("serial", "received", main),
        renames=options.renames,
    )
    table = Table(path, columns, options)
    dates = table.dates(spec.zone)
    try:
        for row in table:
            try:
                if past := _occurrence(spec, row, dates):
                    yield past
            except InputError as error:
                yield Failure(f"{path.name}:{row.place}", f"{path}:{row.place}", mask(str(error)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _occurrence(spec: DeskSpec, row: Row, dates: Dates) -> Occurrence | None:
    row.check()
    # `route`'s own output serves as history, less the lines that were never routed tickets.
    if row.name("status") in NEVER_A_TICKET:
        return None
    if (flags := row.cells.get("flags")) and any(flag in str(flags) for flag in UNSURE_MATCH):
        return None
    if "serial" not in row.cells:
        raise InputError("the row has no serial")
    if row.name("queue") == spec.refusal or not (serial := row.key("serial")):
        return None
    if not (received := dates.parse(row.cells.get("received"), row.cells.get("time"))):
        raise InputError("the row has no received time")
    if not (theme := row.name(spec.main_fact)):
        raise InputError(f"the row has no {spec.main_fact}")
    id = row.key("id")
    return Occurrence(
        serial, spec.vocabularies[spec.main_fact].parse(theme), received, id and mask_key(id)
    )


FilePath = str | PathLike[str]
_Loaded = TypeVar("_Loaded")


class Records:
    """Loads the customers and the history when first needed, and again when their files change.

    A file that the caller names replaces the tables of that kind in the desk's folder.
    """

    def __init__(self, desk: DeskFolder, progress: Progress) -> None:
        self._desk, self._progress = desk, progress
        self._directories: dict[str, tuple[Directory, set[str]]] = {}
        self._histories: dict[str, tuple[Repeats, set[str]]] = {}

    def customers(self, file: FilePath | None, options: TableOptions) -> Directory:
        def load(paths: list[Path]) -> Directory:
            directory = Directory(self._desk.spec)
            for path in paths:
                load_customers(self._desk.spec, directory, path, options, self._progress)
            return directory

        return _latest(self._directories, self._paths("customers", file), options, load)

    def history(self, file: FilePath | None, options: TableOptions) -> Repeats:
        def load(paths: list[Path]) -> Repeats:
            repeats = Repeats(self._desk.spec)
            for path in paths:
                for past in read_history(self._desk.spec, path, options):
                    if isinstance(past, Failure):
                        self._progress.skipped(str(past))
                    else:
                        repeats.add_history(*past)
            return repeats

        return _latest(self._histories, self._paths("history", file), options, load)

    def _paths(self, kind: str, file: FilePath | None) -> list[Path]:
        return [Path(file)] if file else self._desk.tables(kind)


def _latest(
    kept: dict[str, tuple[_Loaded, set[str]]],
    paths: list[Path],
    options: TableOptions,
    load: Callable[[list[Path]], _Loaded],
) -> _Loaded:
    key = repr([options, *_stamps(paths)])
    if (entry := kept.get(key)) is None:
        kept.clear()
        mapped = {heading for path in paths for heading in mapped_headings_in(path, options)}
        entry = kept[key] = load(paths), mapped
    loaded, mapped = entry
    options.found_in_records.update(mapped)
    return loaded


def _stamps(paths: list[Path]) -> Iterable[tuple[Path, int, int]]:
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        yield path.resolve(), status.st_size, status.st_mtime_ns
