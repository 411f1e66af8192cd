from datetime import timedelta

import pytest

from firstread.connectors import zammad
from firstread.failures.errors import CallError, NotCalledError
from tests.connectors import helpdesk_contract as contract
from tests.connectors.helpdesk_contract import LONG_AGO, MARKER, NOTE, connected, drained
from tests.connectors.zammad.mock_zammad import MockZammad
from tests.failures.support import own_home

__all__ = ["own_home"]


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(zammad, "PAGE_SIZE", 2)
    with MockZammad() as service:
        yield service


@pytest.fixture
def helpdesk(service):
    return connected(service.settings())


@pytest.fixture
def ticket(service, helpdesk):
    return helpdesk.fetch(service.create("Printer", "It jams."))


@pytest.fixture
def high():
    return "3 high"


class TestContract(contract.Contract, contract.SignedWebhooks):
    pass


def test_paging_gets_past_many_tickets_with_one_time(service, helpdesk):
    ids = {service.create("Old", "Old.", at=LONG_AGO + timedelta(1)) for _ in range(7)}
    assert set(drained(helpdesk)[0]) == ids


def test_an_update_between_pages_hides_no_ticket(service, helpdesk):
    ids = [service.create("Old", "Old.", at=LONG_AGO + timedelta(day)) for day in range(6)]
    first = helpdesk.changed_after(None, LONG_AGO)
    service.reply(ids[0], "Again.")
    assert set(drained(helpdesk, first.cursor)[0]) >= {ids[0], *ids[2:]}


def test_a_change_that_is_committed_late_is_still_found(service, helpdesk, ticket):
    _, cursor = drained(helpdesk)
    late = service.create("Late", "Late.", at=ticket.created - timedelta(seconds=1))
    assert late in drained(helpdesk, cursor)[0]


@pytest.mark.parametrize("status", [409, 429])
def test_a_refused_write_is_tried_again(service, ticket, status):
    service.fail("PUT", "", status, {"Retry-After": "9"})
    helpdesk = connected(service.settings(), sleeps := [])
    helpdesk.assign(ticket, "Field", None)
    assert (helpdesk.fetch(ticket.id).group, sleeps) == ("Field", [9])


def test_an_assignment_whose_answer_was_lost_is_no_clash(service, helpdesk, ticket):
    service.lose_answer("PUT", "")
    helpdesk.assign(ticket, "Field", "3 high")
    assert len(service.seen("PUT")) == 1


def test_html_becomes_text_and_automatic_answers_are_left_out(service, helpdesk, ticket):
    service.reply(ticket.id, "Thanks for your inquiry.", sender="System")
    files = [{"filename": "jam.jpg"}]
    service.reply(ticket.id, "a<br>b &lt; c", content_type="text/html", attachments=files)
    _, reply = helpdesk.fetch(ticket.id).comments
    assert (reply.text, reply.attachments) == ("a\nb < c", ("jam.jpg",))


def test_tags_are_added_to_the_others(service, helpdesk, ticket):
    service.tags[int(ticket.id)].add("vip")
    helpdesk.add_tags(ticket, ["a", "b"])
    assert helpdesk.fetch(ticket.id).tags == {"vip", "a", "b"}


def test_a_note_whose_answer_was_lost_is_not_posted_again(service, helpdesk, ticket):
    service.lose_answer("POST", "articles")
    helpdesk.add_private_note(ticket, NOTE, MARKER)
    assert (service.notes(ticket.id), service.mailed) == ([NOTE], [])


@pytest.mark.parametrize("answer", [(504, {}), None])
def test_a_note_with_no_answer_is_given_time_to_land(service, helpdesk, ticket, answer):
    service.intercept("POST", "articles", lambda _: answer)
    with pytest.raises(NotCalledError):
        helpdesk.add_private_note(ticket, NOTE, MARKER)
    service.answer(*service.seen("POST"))
    helpdesk.add_private_note(ticket, NOTE, MARKER)
    assert service.notes(ticket.id) == [NOTE]


def test_no_note_is_posted_with_a_token_that_would_make_it_public(service, helpdesk, ticket):
    service.is_agent = False
    with pytest.raises(CallError, match=r"ticket\.agent"):
        helpdesk.add_private_note(ticket, NOTE, MARKER)
    assert not service.seen("POST")


def test_a_ticket_in_a_forbidden_group_does_not_pause_the_rest(service, helpdesk, ticket):
    service.hidden_groups.add("Billing")
    service.edit(ticket.id, group="Billing")
    assert helpdesk.fetch(ticket.id) is None
    with pytest.raises(CallError, match="no access"):
        helpdesk.assign(ticket, "Field", None)
    assert helpdesk.fetch(service.create("Screen", "It is dark."))


def test_a_token_that_is_refused_everything_does_not_look_like_a_deletion(service, helpdesk):
    service.fail("GET", "", 403, times=2)
    with pytest.raises(CallError, match="bad key"):
        helpdesk.fetch("1")


def test_a_mail_that_zammad_knows_for_an_auto_response_is_marked(service, helpdesk, ticket):
    service.reply(ticket.id, "Back on Monday.", preferences={"is-auto-response": True})
    assert [each.is_automatic for each in helpdesk.fetch(ticket.id).comments] == [False, True]
