"""What every helpdesk connector does, against a mock or a real server.

A test module subclasses `Contract`, and has the fixtures `service` (the helpdesk, with the methods
of MockZendesk that people use), `helpdesk` (the connector) and `high` (a priority's name).
"""

from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest

from firstread.connectors.base import ClashError, ForgedError, Helpdesk
from firstread.errors import InputError
from firstread.failures.budget import Budget, Clock
from firstread.failures.errors import CallError
from firstread.failures.state import Ledger

MARKER = "[firstread 7f3a]"
NOTE = f"Routed to Field: it's a fault & <urgent>.\nDue at 17:00.\n{MARKER}"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def budget(sleeps=None):
    return Budget(
        "desk", "key", Ledger(), clock=Clock(sleep=([] if sleeps is None else sleeps).append)
    )


def connected(settings, sleeps=None):
    folder = import_module(f"firstread.connectors.{settings['type'].replace('-', '_')}")
    return folder.connect(folder.Settings(**settings), budget(sleeps))


def drained(helpdesk, cursor=None, since=LONG_AGO):
    ids = []
    for _ in range(50):
        page = helpdesk.changed_after(cursor, since)
        ids, cursor = [*ids, *page.items], page.cursor
        if not page.has_more:
            return ids, cursor
    raise AssertionError("the pages never end")


class Contract:
    @pytest.fixture
    def ticket(self, service, helpdesk):
        return helpdesk.fetch(service.create("Printer", "It jams.\nEvery time."))

    def test_a_ticket_comes_with_its_conversation(self, service, helpdesk, ticket):
        service.reply(ticket.id, "Which model?", by_agent=True)
        service.reply(ticket.id, "Ask the field team.", by_agent=True, public=False)
        service.reply(ticket.id, "The café's MX-40.")
        found = helpdesk.fetch(ticket.id)
        assert isinstance(helpdesk, Helpdesk)
        assert (found.subject, found.requester) == ("Printer", "dee@example.invalid")
        assert abs(found.created - datetime.now(UTC)) < timedelta(hours=1)
        assert [(c.text, c.is_customers, c.is_private) for c in found.comments] == [
            ("It jams.\nEvery time.", True, False),
            ("Which model?", False, False),
            ("Ask the field team.", False, True),
            ("The café's MX-40.", True, False),
        ]
        assert found.comments[0] == ticket.comments[0]
        assert found.stamp != ticket.stamp

    def test_a_deleted_ticket_is_none(self, service, helpdesk, ticket):
        service.delete(ticket.id)
        assert helpdesk.fetch(ticket.id) is None

    def test_an_id_cannot_name_another_path(self, helpdesk):
        with pytest.raises(InputError):
            helpdesk.fetch("../users/1")

    def test_it_lists_what_can_be_mapped(self, helpdesk, high):
        assert {"Field", "Billing"} <= set(helpdesk.groups())
        assert high in helpdesk.priorities()

    def test_it_assigns_only_what_it_is_given(self, helpdesk, ticket, high):
        helpdesk.assign(ticket, "Field", None)
        moved = helpdesk.fetch(ticket.id)
        assert (moved.group, moved.priority) == ("Field", ticket.priority)
        helpdesk.assign(moved, None, high)
        raised = helpdesk.fetch(ticket.id)
        assert (raised.group, raised.priority) == ("Field", high)

    def test_an_unknown_group_is_named(self, helpdesk, ticket):
        with pytest.raises(CallError, match="did you mean 'Field'"):
            helpdesk.assign(ticket, "Fields", None)

    def test_a_later_edit_is_not_overwritten(self, service, helpdesk, ticket, high):
        service.edit(ticket.id, group="Billing")
        with pytest.raises(ClashError):
            helpdesk.assign(ticket, "Field", high)
        assert helpdesk.fetch(ticket.id).group == "Billing"

    def test_a_note_is_private_and_is_posted_once(self, service, helpdesk, ticket, high):
        helpdesk.assign(ticket, "Field", high)
        helpdesk.add_tags(ticket, ["firstread"])
        helpdesk.add_private_note(ticket, NOTE, MARKER)
        helpdesk.add_private_note(ticket, NOTE, MARKER)
        found = helpdesk.fetch(ticket.id)
        assert service.notes(ticket.id) == [NOTE]
        assert [(c.text, c.is_private, c.is_customers) for c in found.comments[1:]] == [
            (NOTE, True, False)
        ]
        assert (found.subject, found.group, found.priority) == ("Printer", "Field", high)

    def test_a_customer_cannot_stop_a_note_with_its_marker(self, service, helpdesk, ticket):
        service.reply(ticket.id, MARKER)
        helpdesk.add_private_note(ticket, NOTE, MARKER)
        assert service.notes(ticket.id) == [NOTE]

    def test_a_close_and_a_reopening_show(self, service, helpdesk, ticket):
        service.edit(ticket.id, status="closed")
        assert helpdesk.fetch(ticket.id).closed_at >= ticket.created
        service.edit(ticket.id, status="open")
        assert helpdesk.fetch(ticket.id).closed_at is None

    def test_polling_finds_new_and_changed_tickets(self, service, helpdesk, ticket):
        ids, cursor = drained(helpdesk)
        assert ticket.id in ids
        service.reply(ticket.id, "Still jams.")
        newer = service.create("Screen", "It is dark.")
        assert {ticket.id, newer} <= set(drained(helpdesk, cursor)[0])


class SignedWebhooks:
    def test_a_genuine_webhook_names_its_ticket_without_a_call(self, service, helpdesk):
        headers, body = service.webhook(35)
        assert helpdesk.ticket_in_webhook(headers, None, body) == "35"
        assert not service.requests

    def test_forged_webhooks_are_refused(self, service, helpdesk):
        headers, body = service.webhook(35)
        for forged_headers, forged_body in [
            service.webhook(35, secret="a guess"),
            (headers, body.replace(b"35", b"36")),
            ({}, body),
            (dict.fromkeys(headers, "é\udc80"), body),
        ]:
            with pytest.raises(ForgedError):
                helpdesk.ticket_in_webhook(forged_headers, None, forged_body)

    def test_with_no_secret_set_no_webhook_is_believed(self, service):
        headers, body = service.webhook(35, secret="")
        with pytest.raises(ForgedError, match="webhook_secret"):
            connected(service.settings(webhook_secret=None)).ticket_in_webhook(headers, None, body)

    @pytest.mark.parametrize("payload", [[], {}, {"ticket": {"id": "../1"}}, {"ticket": 3}])
    def test_a_genuine_webhook_may_name_no_ticket(self, service, helpdesk, payload):
        headers, body = service.webhook(35, payload=payload)
        with pytest.raises(InputError):
            helpdesk.ticket_in_webhook(headers, None, body)
