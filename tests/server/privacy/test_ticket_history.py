"""Erasure and export reach everything that a ticket's events keep."""

import json
from dataclasses import replace

import pytest

from firstread.message import Record
from firstread.readers.given import GivenReader
from firstread.server.privacy.erasure import erase
from firstread.server.tickets.actions import OutcomeUpdate, correct, force, record_outcome
from firstread.server.tickets.events import replay
from firstread.server.tickets.models import StoredTicket, TicketEvent
from firstread.server.tickets.search import search
from firstread.server.tickets.spam import mark_as_spam
from tests.server.test_upgrade import desk, upgraded  # noqa: F401

ADDRESS = "quokka@zanzibar.invalid"
THEM, BOSS = {"from": ADDRESS}, {"from": "boss@example.invalid"}
WORDS = "Xylophonist says that it is broken."
TRACES = ("quokka", "xylophonist")


@pytest.fixture(autouse=True)
def quoting_reader(monkeypatch):
    """Each reading relies on its message's first word, as a trained reader's might."""
    read = GivenReader.read

    def quoting(reader, messages):
        pairs = zip(read(reader, messages), messages, strict=True)
        return [replace(reading, relied_on=(each.text.split()[0],)) for reading, each in pairs]

    monkeypatch.setattr(GivenReader, "read", quoting)


@pytest.fixture
def left(files_holding):
    """Those of some words that are in an event, a ticket, the search index or any file."""

    def find(*words):
        rows = str([*TicketEvent.objects.values(), *StoredTicket.objects.values()]).lower()
        return [word for word in words if word in rows or search(word, 9) or files_holding(word)]

    return find


def test_their_own_tickets_events_go(submit, left):
    stored = submit(body=WORDS, **THEM).ticket
    submit(parent_id=stored.ref, **BOSS)
    force(stored.pk, None, "ana", "BILLING", f"{ADDRESS} asked.")
    record_outcome(stored.pk, None, "ana", OutcomeUpdate(answer="We rang the xylophonist."))
    assert left(*TRACES) == list(TRACES)
    assert erase(ADDRESS, "ana").leftovers == []
    assert (TicketEvent.objects.count(), left(*TRACES)) == (0, [])


@pytest.mark.parametrize("is_chosen", [False, True], ids=["became the reading", "was a suggestion"])
def test_their_reply_leaves_nothing_in_anothers_ticket(is_chosen, submit, left):
    stored = submit(issue_category="consumable_supply", **BOSS).ticket
    if is_chosen:
        correct(stored.pk, None, "ana", {"issue_category": "billing_or_account"})
    reply = {"parent_id": stored.ref, "serial": None, "issue_category": "tamper_or_security"}
    before = submit(id="quokka-1", body=WORDS, **reply, **THEM).ticket.ticket
    assert bool(before.suggestion) == is_chosen
    submit(body="Any news?", **reply, **BOSS)
    assert left(*TRACES) == list(TRACES)
    assert erase(ADDRESS, "ana").leftovers == []
    assert left(*TRACES) == []
    stored = StoredTicket.objects.get()
    assert (stored.ticket.case.replies, stored.ticket.decision) == (("Any news?",), before.decision)
    assert (replay(stored), search("news", 9)) == (stored.ticket, [stored.pk])


def test_their_reply_goes_from_an_upgraded_ticket(upgraded, left):  # noqa: F811
    traces = ["rafi@larkstow", "send the rolls to me"]
    assert left(*traces) == traces
    erased = erase("rafi@larkstow-deli.example", "ana")
    assert (erased.counts["tickets"], erased.counts["messages"]) == (0, 1)
    assert left(*traces) == []
    stored = StoredTicket.objects.get(pk=82)
    assert (stored.ticket.case.replies, replay(stored)) == ((), stored.ticket)
    assert 82 in search("edie", 9)


def test_an_upgraded_ticket_goes_with_its_events(upgraded, left):  # noqa: F811
    erase("edie@larkstow-deli.example", "ana")
    assert not TicketEvent.objects.filter(ticket=82).exists()
    assert left("edie@larkstow", "send the rolls to me") == []


@pytest.mark.parametrize("who", ["CM-77", "cm 77"])
def test_a_ticket_that_was_corrected_away_from_them_is_listed(who, submit):
    stored = submit(customer_id="CM-77").ticket
    correct(stored.pk, None, "ana", record=Record("CM-2", "priority"))
    assert erase(who, "ana").leftovers == [f"other people's tickets that mention them: {stored.pk}"]


def test_a_ticket_that_they_opened_goes_though_it_has_lost_their_id(submit, left):
    stored = submit(body=WORDS, customer_id="CM-77", serial=None, **THEM).ticket
    correct(stored.pk, None, "ana", record=Record(plan="standard"))
    assert StoredTicket.objects.get().customer_id == ""
    erase("CM-77", "ana")
    assert (StoredTicket.objects.count(), left(*TRACES)) == (0, [])


def test_a_replaced_answer_or_an_actor_that_names_them_is_listed(submit):
    answered, corrected = submit().ticket, submit().ticket
    for answer in (f"Write to {ADDRESS}.", "Restart it."):
        record_outcome(answered.pk, None, "ana", OutcomeUpdate(answer=answer))
    correct(corrected.pk, None, ADDRESS, {"issue_category": "integration"})
    listed = f"other people's tickets that mention them: {answered.pk}, {corrected.pk}"
    assert erase(ADDRESS, "ana").leftovers == [listed]


def test_an_export_has_the_answers_and_reasons_that_were_replaced(submit, command):
    stored = submit(**THEM).ticket
    submit(parent_id=stored.ref, **BOSS)
    for text in ("First.", "Second."):
        force(stored.pk, None, "ana", "BILLING", f"Reason: {text}")
        record_outcome(stored.pk, None, "ana", OutcomeUpdate(answer=text))
    (line,) = json.loads(command("person", "export", ADDRESS).stdout)["messages"]
    assert line["answers"] == ["First.", "Second."]
    assert line["forced_reasons"] == ["Reason: First.", "Reason: Second."]
    assert "First." not in command("person", "export", BOSS["from"]).stdout


def test_an_export_has_the_answers_on_a_ticket_that_became_spam(submit, command):
    stored = submit(**THEM).ticket
    record_outcome(stored.pk, None, "ana", OutcomeUpdate(answer="First."))
    mark_as_spam(stored.pk, None, "ana")
    (line,) = json.loads(command("person", "export", ADDRESS).stdout)["messages"]
    assert (line["status"], line["answers"]) == ("held", ["First."])
