from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from firstread.connectors.base import ClashError, ForgedError
from firstread.connectors.zendesk import client
from firstread.errors import InputError
from firstread.failures.errors import CallError, NotCalledError
from firstread.failures.state import Ledger
from tests.connectors import helpdesk_contract as contract
from tests.connectors.helpdesk_contract import LONG_AGO, MARKER, NOTE, connected, drained
from tests.connectors.zendesk.mock_zendesk import MockZendesk
from tests.failures.support import own_home

__all__ = ["own_home"]


@pytest.fixture
def service():
    with MockZendesk(page_size=2) as service:
        yield service


@pytest.fixture
def helpdesk(service):
    return connected(service.settings())


@pytest.fixture
def ticket(service, helpdesk):
    return helpdesk.fetch(service.create("Printer", "It jams.", tags=["vip"]))


@pytest.fixture
def high():
    return "high"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=datetime.now(UTC).timestamp())
    clock.time = clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setattr(client, "time", clock)
    return clock


class TestContract(contract.Contract, contract.SignedWebhooks):
    pass


def test_a_token_is_kept_until_just_before_it_expires(service, helpdesk, clock):
    helpdesk.fetch("1"), helpdesk.fetch("1")
    assert len(service.tokens) == 1
    clock.sleep(service.token_seconds - 30)
    helpdesk.fetch("1")
    assert len(service.tokens) == 2


def test_a_revoked_token_is_replaced_and_is_no_failure(service, helpdesk, ticket):
    service.tokens.clear()
    assert helpdesk.fetch(ticket.id) == ticket
    assert not Ledger().reports()


def test_a_wrong_client_secret_pauses_the_connector(service):
    helpdesk = connected(service.settings(client_secret="mistyped"))
    with pytest.raises(CallError, match="check client_id"):
        helpdesk.groups()
    with pytest.raises(NotCalledError):
        helpdesk.groups()
    assert len(service.requests) == 1


@pytest.mark.parametrize("minutes", [-10, 10])
def test_a_webhook_from_another_time_is_refused(service, helpdesk, minutes):
    headers, body = service.webhook(1, at=datetime.now(UTC) + timedelta(minutes=minutes))
    with pytest.raises(ForgedError, match="5 minutes"):
        helpdesk.ticket_in_webhook(headers, None, body)


def test_a_triggers_webhook_is_understood_and_a_user_event_is_no_ticket(service, helpdesk):
    headers, body = service.webhook(0, payload={"ticket_id": "8"})
    assert helpdesk.ticket_in_webhook(headers, None, body) == "8"
    event = {"type": "zen:event-type:user.created", "detail": {"id": "8"}}
    headers, body = service.webhook(0, payload=event)
    with pytest.raises(InputError):
        helpdesk.ticket_in_webhook(headers, None, body)


def test_the_export_starts_at_since_and_resumes_at_its_cursor(service, helpdesk):
    service.create("Old", "Old.", at=LONG_AGO - timedelta(days=1))
    ids = [service.create("New", "New.") for _ in range(5)]
    first = helpdesk.changed_after(None, LONG_AGO)
    rest, cursor = drained(connected(service.settings()), first.cursor)
    assert [*first.items, *rest] == ids
    assert drained(helpdesk, cursor) == ([], cursor)


def test_an_empty_export_keeps_its_start(service, helpdesk):
    _, cursor = drained(helpdesk, since=datetime.now(UTC))
    id = service.create("New", "New.")
    assert drained(helpdesk, cursor)[0] == [id]


def test_an_import_keeps_to_ten_exports_a_minute_and_a_poll_never_waits(service, clock):
    helpdesk, times = connected(service.settings(exports_per_minute=10)), []
    ids = [service.create("New", "New.") for _ in range(40)]
    for _ in range(99):
        service.before("GET", "incremental", lambda: times.append(clock.now))
    found, cursor = drained(helpdesk)
    assert found == ids
    assert all(later - time >= 60 for time, later in zip(times, times[10:], strict=False))
    assert drained(helpdesk, cursor) == ([], cursor)
    assert (len(times), clock.now) == (20, times[-1])


def test_a_429_is_waited_out(service):
    id = service.create("New", "New.")
    service.fail("GET", "incremental", 429, {"Retry-After": "11"})
    assert drained(connected(service.settings(), sleeps := []))[0] == [id]
    assert sleeps == [11]


def test_html_becomes_text_and_attachments_are_named(service, helpdesk, ticket):
    html = "<p>Now &amp; then</p><blockquote>Which?</blockquote><style>p{}</style>"
    service.reply(ticket.id, "", html_body=html, files=["jam.jpg"])
    service.reply(ticket.id, "", html_body="<div>" * 2000 + "Deep")
    _, reply, deep = helpdesk.fetch(ticket.id).comments
    assert (reply.text, reply.attachments) == ("Now & then\n\n> Which?", ("jam.jpg",))
    assert deep.text == "Deep"


def test_a_ticket_ends_when_it_was_solved(service, helpdesk):
    id = service.create("Old", "Old.", at=LONG_AGO, status="solved")
    service.edit(id, status="closed")
    assert helpdesk.fetch(id).closed_at == LONG_AGO


def test_a_clash_is_not_retried_or_counted(service, helpdesk, ticket):
    service.before("PUT", "", lambda: service.edit(ticket.id, group="Billing"))
    with pytest.raises(ClashError):
        helpdesk.assign(ticket, "Field", "high")
    assert (len(service.seen("PUT")), Ledger().reports()) == (1, [])


def test_an_assignment_whose_answer_was_lost_is_no_clash(service, helpdesk, ticket):
    service.lose_answer("PUT", "")
    helpdesk.assign(ticket, "Field", "high")
    assert (service.group_of(ticket.id), len(service.seen("PUT"))) == ("Field", 1)


def test_tags_are_added_to_those_that_an_agent_adds_meanwhile(service, helpdesk, ticket):
    service.before("PUT", "tags", lambda: service.edit(ticket.id, tags=["vip", "late"]))
    helpdesk.add_tags(ticket, ["Field Swap"])
    assert helpdesk.fetch(ticket.id).tags == {"vip", "late", "field_swap"}


def test_a_note_whose_answer_was_lost_is_found_on_a_later_page(service, helpdesk, ticket):
    for _ in range(4):
        service.reply(ticket.id, "Hello?")
    service.lose_answer("PUT", "")
    helpdesk.add_private_note(ticket, NOTE, MARKER)
    assert service.notes(ticket.id) == [NOTE]


def test_a_note_that_lands_after_it_was_looked_for_is_not_doubled(service, helpdesk, ticket):
    service.fail("PUT", "", 504)
    service.before("PUT", "", lambda: service.answer(service.seen("PUT")[0]))
    helpdesk.add_private_note(ticket, NOTE, MARKER)
    assert service.notes(ticket.id) == [NOTE]


def test_plain_http_is_refused_in_the_settings(service):
    with pytest.raises(ValueError, match="allow_plain_http"):
        connected(service.settings(url="http://desk.invalid"))


@pytest.mark.parametrize("via", [{"channel": "rule"}, {"source": {"rel": "merge"}}])
def test_what_zendesk_writes_by_itself_is_marked(service, helpdesk, ticket, via):
    service.reply(ticket.id, "Request 2 was merged into this one.", by_agent=True)
    service.comments[int(ticket.id)][-1]["via"] = via
    assert [each.is_automatic for each in helpdesk.fetch(ticket.id).comments] == [False, True]
