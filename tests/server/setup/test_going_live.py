import logging
from datetime import UTC, datetime, timedelta

import pytest
from django.conf import settings
from django.test import Client

from firstread.errors import InputError
from firstread.server.accounts.models import AuditEntry
from firstread.server.accounts.services import add_token
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.setup.models import Setup, SetupTicket
from firstread.server.setup.services import open_setup
from firstread.server.sync.poller import poll_due
from firstread.server.tickets.events import replay
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.routing import route_live
from firstread.util.progress import Progress
from tests.connectors.imap.mock_imap import MockImap
from tests.server.setup.invented import THEMES, TICKETS, mail

PASSWORD = "spokes and sprockets"
CLOCKS = {
    "name": "Bike shop",
    "timezone": "Europe/London",
    "days": ["mon", "tue", "wed", "thu", "fri"],
    "opens": "09:00",
    "closes": "17:00",
    "holidays": "GB-ENG",
    "hours-urgent": 0.5,
    "hours-high": 4,
    "hours-normal": 8,
    "hours-low": 24,
    "words-urgent": "accident, can't ride",
}


@pytest.fixture
def api():
    token = add_token("crm", ["submit", "decide"], "test")
    client = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {token}"})
    return lambda path="", **row: client.post(f"/api/v1/tickets{path}", row, "application/json")


@pytest.fixture
def imap():
    with MockImap() as server:
        yield server
        server.shutdown()


def connect(lead, imap, path="/setup/mailbox", **changed):
    where = {"host": "127.0.0.1", "port": imap.port, "security": "plain"}
    return lead.post(path, **where | {"username": "help", "password": PASSWORD} | changed).text


def test_a_lead_is_led_to_set_up_and_others_wait(lead, signed_in):
    page = lead.see("/reports")
    assert "Set up your desk" in page and "Rulebook" not in page
    for role in ("agent", "auditor"):
        assert "not ready yet" in signed_in(role).get("/").text
        assert signed_in(role).get("/setup").status_code == 403
    lead.name_themes()
    assert "What comes first" in lead.see("/")
    lead.go_live()
    assert "not ready yet" not in signed_in("agent").get("/").text
    assert lead.client.get("/setup").url == "/" and not open_setup()


def test_priorities_and_hours_decide_the_first_tickets(lead, api):
    lead.bring(labelled=True)
    form = lead.client.get("/setup/hours").context["form"]
    by_theme = {each.name: "high" for each in form.theme_fields() if each.label == "Refunds"}
    bad = lead.post("/setup/hours", **CLOCKS | {"words-high": "*soon"}).text
    assert "a * can only end a word" in bad and 'value="Bike shop"' in bad
    lead.post("/setup/hours", **CLOCKS | by_theme)
    assert 'value="accident, can&#x27;t ride"' in lead.see("/setup/hours")
    lead.go_live()
    assert not SetupTicket.objects.exists()
    assert (publishing.active().author, live.current.spec.name) == ("lead", "Bike shop")
    before_easter = "2026-04-02T16:00+01:00"
    refund = api(body="Please refund my money.", received=before_easter).json()
    assert (refund["queue"], refund["priority"]) == ("Refunds", "high")
    assert datetime.fromisoformat(refund["due_at"]) == datetime(2026, 4, 7, 11, tzinfo=UTC)
    crash = api(body="After an accident it is broken, can the workshop repair it?").json()
    assert (crash["queue"], crash["priority"], crash["sla_hours"]) == ("Repairs", "urgent", 0.5)


def test_the_api_routes_by_payments_until_then_and_no_ticket_is_lost(lead, api, signed_in):
    offline = api(body="The terminal is offline and has no connection to the network.")
    assert (offline.status_code, offline.json()["queue"]) == (201, "TIER1_REMOTE")
    assert "terminal is offline" in signed_in("agent").get("/").text
    assert "Set up your own" in lead.see("/")
    lead.bring(labelled=True)
    assert api(body="Where is the delivery? My parcel has not arrived.").status_code == 201
    assert api(body="The terminal is offline again, with no network.").status_code == 201
    assert api("/3/confirm", revision=1).status_code == 200
    lead.go_live()
    first, parcel, confirmed = StoredTicket.objects.order_by("pk")
    assert first.desk_version == parcel.desk_version == live.current.spec.version
    assert (parcel.queue, confirmed.queue) == ("Delivery", "TIER1_REMOTE")
    assert replay(parcel) == parcel.ticket
    live.open(None, "keywords", Progress())
    assert not live.problem and list(live.current.spec.queues) == sorted(THEMES)
    for path in ("/", "/tickets/2", "/tickets/3", "/reports", "/learning", "/automation"):
        assert lead.client.get(path).status_code == 200


@pytest.mark.parametrize("name", ["payments", "inbox"])
def test_a_built_in_desk_is_a_choice(lead, api, name):
    api(body="The terminal is offline.")
    lead.upload(a_eml=mail("My bell is broken."))
    lead.post("/setup", desk=name)
    lead.work()
    assert not Setup.current() and not SetupTicket.objects.exists()
    assert live.current.spec.name == name and not open_setup()


def test_naming_a_desk_on_the_command_line_ends_it(lead):
    live.open("inbox", "keywords", Progress())
    assert not open_setup()


def test_a_desk_that_fails_to_train_gives_the_work_back(lead, monkeypatch):
    def fail(served):
        raise InputError("the disk is full")

    lead.bring(labelled=True)
    with monkeypatch.context() as patch:
        patch.setattr(live, "_train", fail)
        lead.post("/setup/live")
        lead.work()
    lead.work()
    assert "the disk is full" in lead.see("/setup/live") and SetupTicket.objects.count() == 36
    lead.go_live()


def test_a_mailbox_is_tried_learnt_from_and_polled_once_live(lead, imap, files_holding, caplog):
    caplog.set_level(logging.DEBUG)
    for number, text in enumerate(TICKETS):
        imap.inbox.add(mail(text, number), datetime.now(UTC) - timedelta(days=40 - number))
    imap.fault = lambda command: "NO wrong" if "wrong" in command else None
    pages = [connect(lead, imap, password="wrong"), connect(lead, imap, folder="Nope")]
    assert "refused that user name and password" in pages[0]
    assert "no folder of that name" in pages[1] and 'value="Nope"' in pages[1]
    pages += [connect(lead, imap, host="imap://x"), connect(lead, imap)]
    assert "host should be a name" in pages[2]
    lead.name_themes()
    assert SetupTicket.objects.count() == 36
    lead.label(9)
    imap.inbox.add(mail("Please refund my money for the trailer.", 99))
    poll_due(at_once=True)
    assert not StoredMessage.objects.exists()
    lead.go_live()
    poll_due()
    route_live()
    assert StoredTicket.objects.get().queue == "Refunds"
    pages += [lead.see("/connectors"), lead.see("/connectors/mailbox?name=mailbox")]
    audit = str(list(AuditEntry.objects.values()))
    assert PASSWORD not in "".join([*pages, caplog.text, audit]) and not files_holding(PASSWORD)


def test_a_mailbox_outlives_a_new_secret_key_once_its_password_is_typed(lead, imap, monkeypatch):
    lead.name_themes()
    lead.go_live()
    connect(lead, imap, "/connectors/mailbox")
    user = lead.client.get("/").context["user"]
    monkeypatch.setattr(settings, "SECRET_KEY", "another")
    lead.client.force_login(user)
    assert "must enter its password again" in lead.see("/")
    assert "password again" not in connect(lead, imap, "/connectors/mailbox")
    imap.inbox.add(mail("My bell is broken."))
    poll_due()
    assert StoredMessage.objects.get().submitted_by == "mailbox"
    lead.post("/connectors/disconnect", name="mailbox")
    imap.inbox.add(mail("My lamp is broken.", 1))
    poll_due(at_once=True)
    assert StoredMessage.objects.count() == 1
