"""Limits on input, each well above real use. docs/reference/input.md states them."""

MESSAGE_BYTES = 64 * 2**20
TEXT_CHARACTERS = 1_000_000
FIELD_CHARACTERS = 1_000
TABLE_COLUMNS = 2_000
# Formats that must be read whole: a JSON document, a workbook unpacked, a table on a pipe.
DOCUMENT_BYTES = 512 * 2**20
WORKBOOK_CELLS = 20_000_000
DESK_BYTES = 8 * 2**20
DESK_NODES = 1_000_000
LISTED_EARLIER_TICKETS = 50
LISTED_CANDIDATES = 50
