"""A card, however it arrives, is in nothing that is stored, printed or sent."""

import csv
import json
import re

import pytest

from firstread.starter import start_desk
from tests.llm.fake_provider import FakeProvider

CARD = "4012888888881881"
# Not the same digits inside a hash or a time.
SHOWN = re.compile(r"(?<![\da-f.])8888(?![\da-f])|88888888")
ROWS = [
    {"body": "<p>Refund 4012&nbsp;<b>8888</b><br>8888&#160;1881</p>"},
    {"body": "Refund it:\n- 4012\n- 8888\n- 8888\n- 1881"},
    {"body": "Refund card exp 04/2027 4012 8888 8888 1881 737"},
    {"body": "Agent: How can I help?\nCustomer: 4012 8888\nAgent: Go on\nCustomer: 8888 1881"},
    {"body": "Refund https://pay.example.invalid/?pan=" + CARD},
    *(
        {"body": f"Please refund, see the {column}", column: CARD}
        for column in ("id", "serial", "customer_id", "from", "channel", "parent_id", "attachments")
    ),
]
READING = {"issue_category": "billing"}
BAD_ROWS = [{"id": CARD, "body": ""}, {"body": "Refund", "plan": CARD}]


@pytest.fixture
def cards(tmp_path):
    rows = ROWS + BAD_ROWS
    with (path := tmp_path / "cards.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_no_card_is_stored_or_exported(cards, cli, files_holding):
    imported, exported = cli("import", cards, "--reader", "keywords"), cli("export")
    assert exported.stdout.count("payment_data_masked") >= len(ROWS)
    assert files_holding("card ending 1881")
    assert not any(map(files_holding, (CARD, "4012 8888", "8888 1881", ">8888", "- 8888")))
    assert not SHOWN.search(imported.stdout + imported.stderr + exported.stdout)


def test_no_card_is_printed_or_sent_to_the_llm(cards, cli):
    with FakeProvider(READING) as provider:
        env = provider.settings()
        done = cli("route", cards, "--reader", "llm", "--format", "jsonl", env=env)
    sent = "".join(request.text for request in provider.requests)
    assert "card ending 1881" in sent and len(done.stdout.splitlines()) == len(ROWS + BAD_ROWS)
    assert not SHOWN.search(sent + done.stdout + done.stderr)


def test_no_card_reaches_a_new_desk(tmp_path):
    rows = (json.dumps(row | {"label": "ab"[n % 2]}) for n, row in enumerate(ROWS))
    (path := tmp_path / "labelled.jsonl").write_text("\n".join(rows))
    start_desk(tmp_path / "desk", examples=path)
    written = "".join(file.read_text() for file in (tmp_path / "desk").iterdir())
    assert "card ending 1881" in written and not SHOWN.search(written)
