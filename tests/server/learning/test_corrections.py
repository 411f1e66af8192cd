"""One correction counts for the next like ticket, with no training."""

import pytest

from firstread.server.desks.models import LearnedReader
from firstread.server.learning.tasks import resume, roll_back
from firstread.server.privacy.erasure import erase
from firstread.server.tickets.actions import confirm, correct
from firstread.server.tickets.corrections import recent_corrections
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.spam import mark_as_spam
from tests.server.learning.conftest import ROOMS

TEXT = "The franking machine in the {} is broken and will not turn on"


@pytest.fixture
def next_one(write_in):
    rooms = iter(ROOMS)
    return lambda **fields: write_in(TEXT.format(next(rooms)), **fields).ticket


@pytest.fixture
def corrected(next_one):
    stored = next_one(**{"from": "dee@example.invalid"})
    assert stored.theme == "laptop"
    return correct(stored.pk, None, "ada", {"topic": "printer", "at_home": True})


def test_the_next_like_ticket_follows_it_and_says_so(corrected, next_one, write_in, signed_in):
    stored = next_one()
    assert stored.ticket.case.reading.facts == {"topic": "printer", "at_home": True}
    assert "follows a correction" in signed_in().get(f"/tickets/{stored.pk}").text
    assert write_in("My laptop is broken").ticket.theme == "laptop"
    assert not LearnedReader.objects.exists()


def test_a_wrong_one_is_undone_by_correcting_the_next_ticket(corrected, next_one):
    correct(next_one().pk, None, "bo", {"topic": "laptop"})
    assert next_one().theme == "laptop"


def test_a_hurried_one_is_outvoted_by_confirmations(next_one):
    confirm(next_one().pk, None, "bo")
    correct(next_one().pk, None, "ada", {"topic": "printer"})
    assert next_one().theme == "laptop"


def test_one_that_no_person_made_is_not_remembered(next_one):
    correct(next_one().pk, None, "bot", {"topic": "printer"}, how=StoredTicket.How.BULK)
    assert next_one().theme == "laptop"


@pytest.mark.parametrize("way", ["erasure", "spam", "button"])
def test_it_can_be_taken_back(corrected, next_one, signed_in, way):
    assert next_one().theme == "printer"
    if way == "erasure":
        erase("dee@example.invalid", "lee")
    elif way == "spam":
        mark_as_spam(corrected.pk, None, "ada")
    else:
        lead = signed_in("lead")
        assert "1 recent correction is applied" in lead.get("/learning").text
        lead.post("/learning/change", {"kind": "reader", "action": "forget"})
    assert (next_one().theme, recent_corrections().count()) == ("laptop", 0)


def test_a_rollback_forgets_them_and_none_is_remembered_until_a_lead_resumes(
    teach, learn, next_one
):
    first = teach()[0]
    roll_back("reader", learn().pk, "lee")
    correct(first, None, "ada", {"topic": "password"})
    assert not recent_corrections().exists()
    resume("reader", "lee")
    correct(first, None, "ada", {"topic": "printer"})
    assert recent_corrections().count() == 1


def test_it_follows_its_theme(corrected, next_one, edit):
    edit("      printer:\n", "      printer: {merged_into: password}\n")
    assert next_one().theme == "password"
