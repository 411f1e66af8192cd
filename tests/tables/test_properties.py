import csv
import io
import json
from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from firstread import InputError, TableOptions
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.dates import Dates
from firstread.tables.table import Table

quick = settings(derandomize=True, max_examples=60, deadline=None)
COLUMNS = Columns(with_synonyms("id", "body"), ["body"])
bodies = st.lists(st.text("ab ,;|\t\n\"'{}]\\é€", max_size=20).map("x{}x".format), min_size=1)


def read(data):
    return list(Table(data, COLUMNS, TableOptions(encoding="utf-8")))


@quick
@given(bodies, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_a_csv_writer_writes_is_read_back(texts, separator, quoting):
    writer = csv.writer(out := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerows([("id", "body"), *enumerate(texts)])
    assert [row.text("body") for row in read(out.getvalue().encode())] == texts


@quick
@given(bodies)
def test_forgiving_a_last_comma_never_changes_a_string(texts):
    document = json.dumps([{"body": text} for text in texts]).removesuffix("]") + ",]"
    assert [row.text("body") for row in read(document.encode())] == texts


@quick
@given(st.sampled_from(["", "id,body\n", '{"body":', "PK\x03\x04"]), st.text('a,"\n\r\0{}[]:\\'))
def test_any_file_gives_rows_or_a_cause(opening, rest):
    with suppress(InputError):
        read((opening + rest).encode())


@quick
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M", "%d.%m.%y %H:%M", "%b %d, %Y %I:%M %p", "%Y-%m-%d %H:%M"]),
)
def test_a_written_time_is_read_back(moment, spelling):
    expected = moment.replace(second=0, microsecond=0, tzinfo=UTC)
    assert Dates(UTC, "dmy").parse(moment.strftime(spelling)) == expected


@quick
@given(st.text("0123456789/-.:+ TZapm", max_size=25))
def test_any_cell_gives_a_time_or_a_cause(cell):
    with suppress(InputError):
        Dates(UTC).parse(cell)
