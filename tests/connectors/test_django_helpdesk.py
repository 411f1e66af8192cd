"""What needs no real django-helpdesk. The contract runs against one, in tests/services."""

from datetime import timedelta

import pytest

from firstread.connectors import django_helpdesk
from firstread.connectors.base import ForgedError
from firstread.errors import InputError
from tests.connectors.helpdesk_contract import LONG_AGO, MARKER, NOTE, connected, drained
from tests.connectors.mock_service import MockService
from tests.failures.support import own_home

__all__ = ["own_home"]

SECRET, BODY = "a-long-enough-secret", b'{"ticket": {"id": 4}, "queue_slug": "support"}'
TICKET = {"id": 1, "queue": 1, "title": "Printer", "description": "It jams.", "status": 1}
TICKET |= {"priority": 3, "submitter_email": None, "assigned_to": None}


class FollowUps(MockService):
    def __init__(self):
        super().__init__()
        self.rows = []

    def add(self, ticket=1, **fields):
        id = len(self.rows) + 1
        row = {"id": id, "ticket": int(ticket), "date": (LONG_AGO + timedelta(id)).isoformat()}
        row |= {"user": None, "title": "", "comment": "", "public": True, "new_status": None}
        self.rows.append(row | {"followupattachment_set": []} | fields)
        return self.rows[-1]

    def answer(self, request):
        routes = [
            ("GET", "/api/tickets/1/", lambda _: (200, TICKET | {"followup_set": self.rows})),
            ("GET", "/api/followups/", self._list),
            ("POST", "/api/followups/", lambda r: (201, self.add(**r.json))),
            (
                "PATCH",
                r"/api/followups/(\d+)/",
                lambda r, n: (200, self.rows[n - 1].update(r.json)),
            ),
        ]
        return self.routed(request, routes)

    def _list(self, request):
        size, page = int(request.query["page_size"]), request.query["page"]
        index = (len(self.rows) - 1) // size if page == "last" else int(page) - 1
        return 200, {"count": len(self.rows), "results": self.rows[index * size :][:size]}


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(django_helpdesk, "PAGE_SIZE", 3)
    with FollowUps() as service:
        yield service


def connect(service, **more):
    login = {"username": "firstread", "password": "word", "webhook_secret": SECRET}
    return connected({"type": "django-helpdesk", "url": service.url} | login | more)


def test_only_the_secret_makes_a_webhook_genuine(service):
    helpdesk = connect(service)
    assert helpdesk.ticket_in_webhook({}, SECRET, BODY) == "4"
    for guess in (None, "", SECRET[:-1], "é"):
        with pytest.raises(ForgedError):
            helpdesk.ticket_in_webhook({}, guess, BODY)
    with pytest.raises(ForgedError):
        connect(service, webhook_secret=None).ticket_in_webhook({}, None, BODY)
    with pytest.raises(InputError):
        helpdesk.ticket_in_webhook({}, SECRET, b"\xff")


@pytest.mark.parametrize(
    "mistake",
    [
        {"webhook_secret": "short"},
        {"queue_ids": {"A": 1, "B": 1}},
        {"queue_ids": {"A": 1}, "queues": {"FIELD_SWAP": 1}},
    ],
)
def test_weak_or_ambiguous_settings_are_refused(service, mistake):
    with pytest.raises(ValueError, match=next(iter(mistake))):
        connect(service, **mistake)


@pytest.mark.parametrize("skipped", [0, 1, 3, 8, 9, 10])
def test_polling_starts_at_since_on_any_page(service, skipped):
    ids = [str(service.add(ticket)["ticket"]) for ticket in range(1, 11)]
    found, cursor = drained(connect(service), since=LONG_AGO + timedelta(skipped + 0.5))
    assert found == ids[skipped:]
    assert drained(connect(service), cursor) == ([], cursor)


def test_a_deletion_between_pages_hides_no_ticket(service):
    ids = [str(service.add(ticket)["ticket"]) for ticket in range(1, 11)]
    first = connect(service).changed_after(None, LONG_AGO)
    del service.rows[:2]
    assert [*first.items, *drained(connect(service), first.cursor)[0]] == ids


@pytest.mark.parametrize("method", ["POST", "PATCH"])
def test_a_note_whose_answer_was_lost_is_not_posted_again(service, method):
    service.add(), service.lose_answer(method, "")
    (helpdesk := connect(service)).add_private_note(helpdesk.fetch("1"), NOTE, MARKER)
    assert [(row["comment"], row["public"]) for row in service.rows[1:]] == [(NOTE, False)]


def test_an_escalation_is_not_the_customers_reply(service):
    service.add(), service.add(title="Ticket Escalated", comment="Ticket escalated after 2 days")
    assert [comment.text for comment in connect(service).fetch("1").comments] == ["It jams."]


def test_a_ticket_ends_when_it_was_last_resolved(service):
    moves = [service.add(new_status=status) for status in (None, 3, 2, 3, None, 4)]
    service.intercept("GET", "", lambda _: (200, TICKET | {"status": 4, "followup_set": moves}))
    assert connect(service).fetch("1").closed_at.isoformat() == moves[3]["date"]
