import numpy as np
import pytest

from firstread import load_desk
from firstread.parts import boilerplate
from firstread.server.privacy.erasure import erase
from firstread.server.tickets import routing
from firstread.server.tickets.models import StoredMessage, StoredSighting

MOTTO = "Quality since 1962"
ROWS = [
    {
        "id": f"T-{number}",
        "from": f"shop{number}@example.invalid",
        "body": f"The terminal is offline, report {number}.\n\n{MOTTO}",
        "issue_category": "connectivity",
    }
    for number in range(5)
]


@pytest.fixture(autouse=True)
def doubtful_motto(monkeypatch):
    class Stub:
        def log_odds(self, texts, lines):
            return np.array([-1 if text == MOTTO else -8 for text in texts])

    monkeypatch.setattr(boilerplate, "shipped_classifier", Stub)


def test_an_import_cuts_what_recurs_as_route_does(table, imported, exported, monkeypatch):
    monkeypatch.setattr(routing, "_BATCH", 2)
    imported(path := table("tickets.jsonl", ROWS))
    routed = load_desk("payments").route_many(path, reader="given")
    texts = [(line["text"], line["full_text"]) for line in exported()]
    assert texts == [(each.text, each.full_text) for each in routed]
    assert all(MOTTO in whole and MOTTO not in text for text, whole in texts)
    assert imported(path).already_stored == len(ROWS)


def test_live_messages_learn_from_earlier_ones_and_erasure_forgets(submit):
    stored = [submit(**row) for row in ROWS]
    assert [MOTTO in row.ticket.ticket.case.text for row in stored] == [True] * 2 + [False] * 3
    # Three witnesses of the line, and one for each sender.
    assert StoredSighting.objects.count() == 3 + len(ROWS)
    for row in ROWS:
        erase(row["from"], "test")
    assert not StoredSighting.objects.exists()


def test_a_file_that_an_earlier_version_read_otherwise_is_not_stored_again(
    table, imported, monkeypatch
):
    path = table("tickets.jsonl", [ROWS[0] | {"body": "<p>The terminal is offline.</p>"}])
    with monkeypatch.context() as earlier:
        earlier.setattr("firstread.intake.prepare.plain_text", str)
        imported(path)
    assert imported(path).already_stored == StoredMessage.objects.count() == 1


def test_the_tickets_page_folds_each_other_part_away(submit, signed_in):
    quote = "On 7 Sep 2026 at 15:10, Desk <help@desk.example> wrote:\n> Is it plugged in?"
    for row in ROWS[:3]:
        submit(**row | {"body": f"{row['body']}\n\n{quote}"})
    own, cuts, whole, *_ = (
        signed_in().get("/tickets/3").text.split('class="card thread"')[1].split("<details")
    )
    assert "report 2" in own and MOTTO not in own and "plugged" not in own
    assert "Signature, footers" in cuts and MOTTO in cuts and "plugged" not in cuts
    assert "quoted history" in whole and "plugged" in whole
