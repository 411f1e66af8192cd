from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from firstread.server.privacy.erasure import erase
from firstread.server.privacy.retention import delete_expired
from firstread.server.sync.channels import release
from firstread.server.sync.fetcher import fetch_due
from firstread.server.sync.links import queue_fetch
from firstread.server.sync.models import Delivery, Disagreement, Link
from firstread.server.sync.once import sync_once
from firstread.server.sync.status import agreement, notices, open_disagreements
from firstread.server.tickets.actions import confirm, correct
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.timeline import timeline
from tests.server.sync.fakes import HELPDESK, OFFLINE, REFUSAL


def post(path, body):
    return Client(headers={"host": "127.0.0.1"}).post(path, body, content_type="text/plain")


def test_a_webhook_is_acknowledged_before_anything_is_fetched(helpdesk):
    id = helpdesk.open()
    assert [post("/webhooks/help?secret=sesame", id).status_code for _ in range(2)] == [200, 200]
    assert helpdesk.calls == []
    fetch_due()
    assert helpdesk.calls == ["fetch"]
    assert StoredMessage.objects.get().ref == "help:1"


def test_the_timeline_names_the_helpdesk(helpdesk):
    id = helpdesk.open()
    helpdesk.say(id, "Still down.", customer=True)
    sync_once()
    assert [entry.actor for entry in timeline(StoredTicket.objects.get())] == ["through help"] * 2


def test_a_wrong_webhook_notes_nothing(helpdesk, mailbox):
    for path in ("help?secret=wrong", "help", "mail?secret=sesame", "other?secret=sesame"):
        assert post(f"/webhooks/{path}", "1").status_code == 403
    for body in ("", "a\0b"):
        assert post("/webhooks/help?secret=sesame", body).status_code == 400
    assert not Link.objects.exists()


def test_a_change_during_a_fetch_is_fetched_too(helpdesk):
    id = helpdesk.open()
    queue_fetch("help", [id])
    helpdesk.after["fetch"] = [
        lambda: (helpdesk.say(id, "Still down.", customer=True), queue_fetch("help", [id]))
    ]
    fetch_due()
    fetch_due()
    assert StoredMessage.objects.count() == 2


@pytest.mark.parametrize("requester", ["dee@example.invalid", None])
def test_only_the_customers_comments_are_stored_masked_and_in_one_thread(helpdesk, requester):
    id = helpdesk.open(requester=requester)
    sync_once()
    helpdesk.say(id, "Looks like the router.", private=True)
    helpdesk.say(id, "Please restart it.")
    helpdesk.say(id, "It refused my card 4111 1111 1111 1111 too.", customer=True)
    helpdesk.edit(id, requester="other@example.invalid")
    sync_once()
    helpdesk.edit(id)
    sync_once()
    ticket = StoredTicket.objects.get()
    assert [row.status for row in ticket.messages.order_by("pk")] == ["routed", "reply"]
    assert "4111 1111" not in ticket.words
    assert ticket.first_response_at == helpdesk.tickets[id].comments[2].at


def test_tickets_from_before_the_connector_stay_off_the_board(helpdesk):
    helpdesk.open(days_ago=3)
    assert sync_once().stored == 0


def test_a_close_is_an_outcome_and_a_reply_reopens_the_same_ticket(helpdesk):
    id = helpdesk.open()
    helpdesk.say(id, "Restart it.")
    helpdesk.edit(id, closed_at=timezone.now())
    sync_once()
    ticket = StoredTicket.objects.get()
    assert (ticket.state, ticket.outcome["exchanges"]) == ("resolved", 1)
    helpdesk.say(id, "It is down again.", customer=True)
    helpdesk.edit(id, closed_at=None)
    sync_once()
    assert StoredTicket.objects.get().state == "open"


def test_a_move_is_a_disagreement_and_changes_no_reading(helpdesk):
    id = helpdesk.open()
    sync_once()
    before = StoredTicket.objects.get()
    assert not Disagreement.objects.exists()
    helpdesk.edit(id, group="Accounts")
    sync_once()
    assert list(open_disagreements().values_list("queue", "group")) == [
        ("TIER1_REMOTE", "Accounts")
    ]
    assert StoredTicket.objects.get().snapshot == before.snapshot
    correct(before.pk, None, "sam", {"issue_category": "tamper_or_security"})
    assert not open_disagreements().exists()


def test_the_shadow_figure_counts_only_what_agents_chose(helpdesk):
    ids = [helpdesk.open(text) for text in (*[OFFLINE] * 4, "Hello there.")]
    sync_once()
    release("help", "sam")
    confirm(StoredTicket.objects.get(ref="help:4").pk, None, "sam")
    sync_once()
    for id, group in zip(ids, ["Support", "Accounts", "Inbox", "Support", "Support"], strict=True):
        helpdesk.edit(id, group=group)
    helpdesk.say(ids[3], "On it.")
    sync_once()
    found = agreement("help", HELPDESK)
    assert (found.rate.count, found.rate.of, found.refused) == (1, 2, 1)
    assert found.differences == [("TIER1_REMOTE", "Accounts", 1)]


def test_a_ticket_that_cannot_be_fetched_is_shown_and_holds_up_no_other(helpdesk):
    helpdesk.open(), helpdesk.open()
    helpdesk.before["fetch"] = [REFUSAL, None, REFUSAL, REFUSAL]
    assert [sync_once().stored for _ in range(3)] == [1, 0, 0]
    assert notices() == ["1 helpdesk ticket could not be fetched"]
    assert (sync_once().stored, notices()) == (1, [])


def test_erasure_and_retention_reach_the_links_and_nothing_comes_back(helpdesk, monkeypatch):
    id = helpdesk.open()
    release("help", "sam")
    sync_once()
    confirm(StoredTicket.objects.get().pk, None, "sam")
    helpdesk.edit(id, group="Accounts")
    sync_once()
    assert Delivery.objects.exists() and Disagreement.objects.exists()
    erase("c1@example.invalid", "test")
    assert not Delivery.objects.exists() and not Disagreement.objects.exists()
    helpdesk.edit(id)
    assert sync_once().stored == 0
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    delete_expired(timezone.now() + timedelta(days=31))
    assert not Link.objects.exists()


def test_a_burst_of_webhooks_is_fetched_without_a_pause(helpdesk, monkeypatch):
    monkeypatch.setattr("firstread.server.sync.fetcher._TICKETS_PER_BATCH", 2)
    queue_fetch("help", [helpdesk.open() for _ in range(5)])
    fetch_due()
    assert StoredMessage.objects.count() == 5


@pytest.mark.sqlite_only
def test_a_webhook_that_cannot_be_noted_is_not_acknowledged(helpdesk, locked):
    with locked():
        answer = post("/webhooks/help?secret=sesame", helpdesk.open())
    assert (answer.status_code, answer["Retry-After"]) == (503, "5")
    assert answer.text.startswith("The store cannot be used just now: another program has it")
