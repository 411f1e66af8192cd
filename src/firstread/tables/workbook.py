"""Reading Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, TYPE_CHECKING, BinaryIO

from firstread import limits
from firstread.errors import InputError
from firstread.tables.columns import Columns
from firstread.tables.grid import Grid, Line, NoHeaderError, find_grid
from firstread.tables.rows import Row, plain_cell

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A cell that closes itself has formatting but no value, and takes no room.
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)><(?!/)')
_CHUNK_BYTES = 2**20
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def workbook_rows(stream: BinaryIO, columns: Columns) -> Iterator[Row]:
    """Yield the rows of every visible sheet that has the columns, and skip other sheets."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(stream)
        workbook = CalamineWorkbook.from_filelike(stream)
        sheets = (
            (sheet.name, workbook.get_sheet_by_name(sheet.name, load_merged_cells=False))
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        )
        has_rows = False
        for name, grid in _grids(sheets, columns):
            is_first = not has_rows
            for row in grid.rows():
                has_rows = True
                yield row if is_first else replace(row, place=f"{name}!{row.place}")
    except (CalamineError, *_UNPACKING_ERRORS) as error:
        raise InputError(f"cannot read the workbook: {error}") from None


def _grids(
    sheets: Iterable[tuple[str, "CalamineSheet"]], columns: Columns
) -> Iterator[tuple[str, Grid]]:
    """Yield the sheets that name the required columns or, with none, those that come closest."""
    unusable: list[NoHeaderError] = []
    unsure: list[tuple[str, Grid]] = []
    is_found = False
    for name, sheet in sheets:
        try:
            grid = find_grid(_lines(sheet), columns)
        except NoHeaderError as error:
            unusable.append(error)
            continue
        if grid and grid.is_named:
            is_found = True
            yield name, grid
        elif grid:
            unsure.append((name, grid))
    if is_found:
        return
    if unusable and not unsure:
        raise unusable[0]
    most = max((len(grid.choice) for _, grid in unsure), default=0)
    yield from ((name, grid) for name, grid in unsure if len(grid.choice) == most)


def _lines(sheet: "CalamineSheet") -> Iterator[Line]:
    from python_calamine import CellError

    if sheet.start is None:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows, 1):
        if cells.count("") < len(cells):
            # An error such as #N/A must not pass for a blank, which would take a default.
            plain = [c.value if isinstance(c, CellError) else plain_cell(c) for c in cells]
            yield Line(str(number), plain)


def _check_size(stream: BinaryIO) -> None:
    """Refuse a workbook that could exhaust memory. Each sheet is read into a dense grid."""
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.DOCUMENT_BYTES:
                raise InputError(
                    f"it unpacks to more than the limit of {limits.DOCUMENT_BYTES:,} bytes;"
                    " save it as CSV"
                )
            for name in archive.namelist():
                if "worksheets/" in name and name.endswith(".xml"):
                    with archive.open(name) as part:
                        _check_extent(part)
    stream.seek(0)


def _check_extent(sheet: IO[bytes]) -> None:
    """Measure a sheet by its cells, since its declared extent is often absent or too large."""
    column, row, tail = b"A", 1, b""
    while chunk := sheet.read(_CHUNK_BYTES):
        if cells := _FILLED_CELL.findall(tail + chunk):
            letters, numbers = map(set, zip(*cells, strict=True))
            column, row = max(column, *letters, key=_width), max(row, *map(int, numbers))
        if _width(column) * row > limits.WORKBOOK_CELLS:
            raise InputError(
                f"a sheet reaches cell {column.decode()}{row}, past the limit of"
                f" {limits.WORKBOOK_CELLS:,} cells; delete the stray cells or save it as CSV"
            )
        tail = chunk[-200:]


def _width(column: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(column[::-1]))
