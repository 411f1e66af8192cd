from datetime import timedelta

from django.utils import timezone

from firstread.server.desks.live import live
from firstread.server.learning.examples import confirmations
from firstread.server.tickets.actions import confirm, correct, force
from firstread.server.tickets.models import StoredTicket

How = StoredTicket.How


def examples():
    return [each.example for each in confirmations(live.current.spec).tickets]


def test_only_a_single_confirmation_is_an_example(write_in):
    single, bulk, auto, forced, corrected, _ = (
        write_in(f"The printer is jammed, {word}").ticket_id for word in "abcdef"
    )
    confirm(single, None, "ada")
    confirm(bulk, None, "ada", How.BULK)
    confirm(auto, None, "firstread", How.AUTO)
    force(forced, None, "ada", "other", "They asked for it")
    correct(corrected, None, "ada", {"topic": "laptop"})
    assert [each.text for each in examples()] == ["The printer is jammed, a"]


def test_an_example_is_the_thread_as_it_stood_when_confirmed(write_in):
    first = write_in("It has stopped working", id="A")
    assert write_in("I mean the printer", parent_id="A").status == "reply"
    correct(first.ticket_id, None, "ada", {"topic": "printer"})
    confirm(first.ticket_id, None, "ada")
    assert write_in("Thank you", parent_id="A").status == "reply"
    (example,) = examples()
    assert example.text == "It has stopped working\n\nI mean the printer"
    assert example.facts["topic"] == "printer"


def test_what_the_desk_no_longer_has_is_not_taught(write_in, edit):
    edit("      laptop:\n", "      laptop:\n      kettle:\n")
    for text, topic in (("It will not boil", "kettle"), ("It will not print", "printer")):
        number = write_in(text).ticket_id
        correct(number, None, "ada", {"topic": topic, "at_home": True})
        confirm(number, None, "ada")
    edit("      kettle:\n", "")
    edit("  at_home:\n    values: {true: , false: }\n", "")
    assert [each.facts for each in examples()] == [{"topic": "printer"}]


def test_a_ticket_that_will_soon_expire_is_not_learnt(write_in, monkeypatch):
    confirm(write_in("The printer is jammed").ticket_id, None, "ada")
    StoredTicket.objects.update(confirmed_at=timezone.now() - timedelta(days=80))
    assert examples()
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "90")
    assert not examples()
