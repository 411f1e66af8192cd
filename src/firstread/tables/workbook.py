"""Reading Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, TYPE_CHECKING, BinaryIO

from firstread import limits
from firstread.errors import InputError
from firstread.tables.columns import Columns
from firstread.tables.rows import Line, NoHeaderError, Row, grid_rows, plain_cell

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A cell that closes itself has formatting but no value, and takes no room.
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)><(?!/)')
_CHUNK_BYTES = 2**20
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def workbook_rows(stream: BinaryIO, columns: Columns) -> Iterator[Row]:
    """Yield the rows of every visible sheet that has the columns, and skip other sheets."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    unusable: list[NoHeaderError] = []
    has_rows = False
    try:
        _check_size(stream)
        workbook = CalamineWorkbook.from_filelike(stream)
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                continue
            cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            lines = _lines(cells, f"{sheet.name}!" if has_rows else "")
            try:
                for row in grid_rows(lines, columns):
                    has_rows = True
                    yield row
            except NoHeaderError as error:
                unusable.append(error)
    except (CalamineError, *_UNPACKING_ERRORS) as error:
        raise InputError(f"cannot read the workbook: {error}") from None
    if unusable and not has_rows:
        raise unusable[0]


def _lines(sheet: "CalamineSheet", prefix: str) -> Iterator[Line]:
    from python_calamine import CellError

    if sheet.start is None:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows, 1):
        if cells.count("") < len(cells):
            # An error such as #N/A must not pass for a blank, which would take a default.
            plain = [c.value if isinstance(c, CellError) else plain_cell(c) for c in cells]
            yield Line(f"{prefix}{number}", plain)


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
