import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from firstread import DeskError, data
from firstread.desk.folder import parse_desk
from firstread.desk.json_schema import desk_schema_text
from firstread.desk.source import Source
from firstread.starter import start_desk

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads(desk_schema_text())
PAGE = (DOCS / "reference" / "desk.md").read_text("utf-8")
EXAMPLE, *FRAGMENTS = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)


def objections(text):
    """As an editor sees the file: by YAML 1.2, with dates and keys as text."""
    document = json.loads(json.dumps(YAML(typ="safe").load(text), default=str))
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(document)]


def edited(old, new):
    assert old in EXAMPLE
    return EXAMPLE.replace(old, new, 1)


def test_the_command_prints_a_valid_schema(cli):
    assert json.loads(cli("schema").stdout) == SCHEMA
    Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("name", data.DESK_NAMES)
def test_the_built_in_desks_fit(name):
    assert objections((data.DESKS / name / "desk.yaml").read_text("utf-8")) == []


def test_the_manuals_example_fits_alone_and_with_its_other_sections():
    assert objections(EXAMPLE) == objections(EXAMPLE + "".join(FRAGMENTS)) == []


def test_a_new_desk_and_its_copy_name_a_schema_that_they_fit(tmp_path):
    start_desk(tmp_path / "new", examples=DOCS / "tutorial" / "tickets.csv")
    start_desk(tmp_path / "copy", like=str(tmp_path / "new"))
    for folder in (tmp_path / "new", tmp_path / "copy"):
        text = (folder / "desk.yaml").read_text("utf-8")
        [named] = re.findall(r"^# yaml-language-server: \$schema=(.+)", text, re.M)
        assert json.loads((folder / named).read_text("utf-8")) == SCHEMA
        assert objections(text) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "name: shop",
            "name: 2026\nformat: 1\ndescription:\nreader:\nflag_rules:\nreview:\njudge:",
        ),
        ("[parcel, deliver*]", "parcel"),
        ("[parcel, deliver*]", "[parcel, 404]"),
        ("{topic: delivery}", "{topic: [delivery, refund], serial: 123}"),
        ("{topic: delivery}", "{topic: {not: [refund]}, device_family: null}"),
        ("name: shop", "name: shop\nincidents: {}\nmail_domains: example.com"),
        ("name: shop", "name: shop\ncalendars: {a: {hours: {mon: '09:00-17:00', sun: null}}}"),
    ],
)
def test_a_shorthand_that_firstread_takes_fits(old, new):
    parse_desk(Source(Path("desk.yaml"), edited(old, new)))
    assert objections(edited(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("priority_rules:", "priority_rule:"),
        ("name: shop", "name: shop\nbusiness_hours: 9-5"),
        ("name: shop", "name: shop\nformat: 2"),
        ("name: shop", "name: shop\ndate_order: uk"),
        ("name: shop", "name: shop\ncalendars: {office: {hours: '09:00-17:00'}}"),
        ("{phrases: [parcel", "{keywords: [parcel"),
        ("urgent: 2,", "urgent: 2h,"),
        ("urgent: 2,", "urgent: 0,"),
        ("0.55", "55"),
        ("0.55", ""),
        ("{id: money, queue: accounts}", "{queue: accounts}"),
        ("{id: money, queue: accounts}", "{id: money}"),
        ("{topic: delivery}", "topic is delivery"),
        ("{topic: delivery}", "{topic: {is: delivery}}"),
        ("{topic: delivery}", "{topic: []}"),
        ("{warehouse: {}, accounts: {}}", "[warehouse, accounts]"),
    ],
)
def test_a_mistake_that_firstread_refuses_does_not_fit(old, new):
    with pytest.raises(DeskError):
        parse_desk(Source(Path("desk.yaml"), edited(old, new)))
    assert objections(edited(old, new))
