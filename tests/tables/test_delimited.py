from pathlib import Path

import pytest

from firstread import limits
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.delimited import delimited_rows

FIXTURES = Path(__file__).parents[1] / "fixtures" / "mail"
CLEAN = 'id,body,plan\n1,"Café offline, lost £40",managed\n2,More rolls,standard\n'
SAVED = {
    "semicolons": "id;body;plan\n1;Café offline, lost £40;managed\n2;More rolls;standard\n",
    "tabs": "id\tbody\tplan\n1\tCafé offline, lost £40\tmanaged\n2\tMore rolls\tstandard\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title": "Ticket export\n\nSeptember, 2026\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n2", "\n\n,,\n2"),
    "synonyms": CLEAN.replace("id,body,plan", "Ticket No., Description ,SUPPORT_PLAN"),
    "repeated header": CLEAN.replace("\n2", "\nid,body,plan\n2"),
    "totals": CLEAN + "Total,,\n",
    "comment": CLEAN + "# exported on Monday\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "ids as floats": CLEAN.replace("\n1,", "\n1.0,"),
    "space after a quote": CLEAN.replace('",', '" ,'),
    "capitals": CLEAN.replace("managed", "Managed "),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(route, way):
    assert [(r.id, r.text, r.plan) for r in route(SAVED[way])] == [
        ("1", "Café offline, lost £40", "managed"),
        ("2", "More rolls", "standard"),
    ]


def test_an_excel_export_keeps_its_accents_quotes_and_line_break(desk):
    (routing,) = desk.route_many(FIXTURES / "25-excel-bom-semicolon.csv", reader="keywords")
    assert routing.sender == "zoe@cafemistral.example.invalid"
    assert routing.text.endswith(
        '41,50 €; the screen said "BATCH ERROR".\nTerminal CX2-472238, Café Mistral.'
    )


def test_cells_that_look_like_formulas_reach_the_reader_intact(desk):
    (routing,) = desk.route_many(FIXTURES / "26-formula-cells.csv", reader="keywords")
    assert routing.text.startswith("=412.50-388.20\n\n-24.30 is the gap")


@pytest.mark.parametrize("body", ['"Dead" screen', 'a 5" screen', "\x1b[31mE5\x1b[0m shows"])
def test_typed_quotes_and_pasted_colour_codes_are_kept(route, body):
    assert route(f"id,body\n1,{body}\n")[0].text == body


def test_undoubled_quotes_are_read_where_they_pair_up(route):
    (routing,) = route('body,plan\n"It says "NO SIGNAL", again",managed\n')
    assert (routing.text, routing.plan) == ('It says "NO SIGNAL", again', "managed")


def test_a_single_column_is_not_split(route):
    assert route("text\nHello, it is; broken\n")[0].text == "Hello, it is; broken"


def test_a_subject_that_looks_like_a_comment_is_a_ticket(route):
    assert [r.text for r in route("subject,body\n# 2 till is dead,\n")] == ["# 2 till is dead"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,Offline,gold,", "unknown plan 'gold'"),
        ("1,Offline,#N/A,", "spreadsheet error"),
        ("1,Offline,,1.23457E+11", "rounded serial"),
        ("1,,managed,", "body is empty"),
        ('1,"never closed,managed,', "quoted cell"),
        ("1,Offline, again,managed,S1", "5 cells under 4 headings"),
    ],
)
def test_a_bad_row_names_its_place_and_cause_and_spares_the_rest(route, row, cause):
    bad, good = route(f'id,body,plan,serial\n{row}\n2,"More\nrolls",,\n')
    assert (bad.status, good.text) == ("failed", "More\nrolls")
    assert "t.csv:2: " in bad.reason and cause in bad.reason


def test_a_cause_never_quotes_a_card_number(route):
    assert "4111 1111" not in route("body,plan\nOffline,4111 1111 1111 1111\n")[0].reason


def test_an_unknown_heading_is_named_with_map(route):
    assert "--map body=HEADING" in route("id,Notes\n1,Offline\n")[0].reason
    assert route("id,Notes\n1,Offline\n", renames={"body": "notes"})[0].text == "Offline"


def test_a_misspelt_map_does_not_give_the_default_plan(route):
    assert "'Teir'" in route("body,Tier\nOffline,managed\n", renames={"plan": "Teir"})[0].reason


def test_two_columns_with_one_heading_are_refused(route):
    assert "two columns" in route("body,Body\na,b\n")[0].reason


def test_a_named_encoding_is_used(route):
    assert route("body\nŁódź\n".encode("cp1250"), encoding="cp1250")[0].text == "Łódź"


def test_a_binary_file_is_refused(route):
    assert "not text" in route(bytes(range(256)) * 30)[0].reason


def test_a_huge_cell_fails_its_row_alone(route):
    huge, small = route(f"id,body\n1,{'a' * (limits.TEXT_CHARACTERS + 1)}\n2,Offline\n")
    assert "the limit is 1,000,000" in huge.reason and small.status == "routed"


def test_a_quote_reopened_on_every_line_swallows_no_row():
    lines = ["id,body\n", *['1,a","b\n'] * 30_000]
    assert (
        len(list(delimited_rows(lines, Columns(with_synonyms("id", "body"), ["body"])))) == 30_000
    )
