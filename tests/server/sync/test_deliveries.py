import json
import re
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from firstread.desk import names
from firstread.desk.rewrite import editable, rewritten
from firstread.errors import InputError
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.sync.channels import check, hold, release
from firstread.server.sync.deliveries import deliver_due
from firstread.server.sync.dry_run import dry_run
from firstread.server.sync.models import Channel, Delivery, Disagreement
from firstread.server.sync.once import sync_once
from firstread.server.tickets.actions import OutcomeUpdate, confirm, correct, force, record_outcome
from firstread.server.tickets.models import StoredTicket
from tests.server.sync.fakes import HELPDESK, OUTAGE, REFUSAL, Helpdesk


@pytest.fixture
def number(helpdesk):
    """Our ticket for the helpdesk's first."""
    helpdesk.open(tags=frozenset({"vip"}))
    sync_once()
    return StoredTicket.objects.get().pk


@pytest.fixture
def confirmed(number):
    release("help", "sam")
    confirm(number, None, "sam")
    return number


def test_a_confirmation_sets_the_group_priority_and_tags_with_one_note(helpdesk, confirmed):
    assert [sync_once().sent for _ in range(2)] == [1, 0]
    theirs, ours = helpdesk.tickets["1"], StoredTicket.objects.get()
    assert (theirs.group, theirs.priority) == ("Support", HELPDESK.priorities[ours.priority])
    assert theirs.tags >= {"vip", "firstread", "firstread_connectivity"}
    (note,) = helpdesk.notes("1")
    assert ours.ticket.decision.why in note and "due by" in note
    assert (ours.state, ours.messages.count(), Disagreement.objects.count()) == ("confirmed", 1, 0)


def test_a_renamed_queue_keeps_its_group(helpdesk):
    old = publishing.latest()
    names.rename(document := editable(old.text), "queues", "TIER1_REMOTE", "REMOTE")
    document["queues"]["REMOTE"]["formerly"] = ["TIER1_REMOTE"]
    publishing.publish({"desk.yaml": rewritten(old.text, document).encode()}, base=old.pk, by="sam")
    live.refresh()
    helpdesk.open()
    sync_once()
    release("help", "sam")
    confirm((ours := StoredTicket.objects.get()).pk, None, "sam")
    sync_once()
    assert (ours.queue, helpdesk.tickets["1"].group) == ("REMOTE", "Support")


def test_releasing_sends_no_backlog(helpdesk, receiver, number):
    confirm(number, None, "sam")
    release("help", "sam"), release("hook", "sam")
    assert sync_once().sent == 0


def test_a_confirmation_that_is_rolled_back_leaves_no_delivery(number):
    release("help", "sam")
    with transaction.atomic():
        confirm(number, None, "sam")
        transaction.set_rollback(True)
    assert not Delivery.objects.exists()


def test_a_wrong_mapping_stops_the_release(add):
    queues = {"BILING": "Accounts", "TIER1_REMOTE": "Suport"}
    add("help", HELPDESK.model_copy(update={"queues": queues}), Helpdesk())
    with pytest.raises(InputError, match=r"mean 'BILLING'.*mean 'Support'"):
        release("help", "sam")
    assert not Channel.objects.exists()
    (warning,) = check("help").warnings
    assert "PAYMENTS_OPS" in warning and "FIELD_SWAP" not in warning


def test_the_dry_run_shows_what_is_then_sent_and_sends_nothing(helpdesk, receiver, number):
    assert "once it is confirmed" in next(dry_run("help", 5))
    release("help", "sam"), release("hook", "sam")
    confirm(number, None, "sam")
    (written,), (posted,) = dry_run("help", 5), dry_run("hook", 5)
    assert (set(helpdesk.calls), receiver.calls) == ({"changed_after", "fetch"}, [])
    sync_once()
    assert "group: Inbox -> Support" in written
    assert re.sub(r"\n +", "\n", written).endswith(helpdesk.notes("1")[0])
    assert [json.loads(posted.partition("\n")[2])] == receiver.events
    assert "network" not in posted


@pytest.mark.parametrize("step", ["assign", "note"])
def test_a_write_whose_answer_is_lost_is_not_repeated_nor_taken_for_a_persons(
    helpdesk, confirmed, step
):
    helpdesk.after[step] = [OUTAGE]
    assert [sync_once().sent for _ in range(2)] == [0, 1]
    assert (helpdesk.calls.count("assign"), len(helpdesk.notes("1"))) == (1, 1)
    assert not Disagreement.objects.exists()


@pytest.mark.parametrize("when", ["before confirming", "seen", "unseen", "during the write"])
def test_a_persons_edit_is_never_overwritten(helpdesk, number, when):
    def move():
        helpdesk.edit("1", group="Accounts")

    release("help", "sam")
    if when == "before confirming":
        move(), sync_once()
    confirm(number, None, "sam")
    helpdesk.before["assign"] = [move] if when == "during the write" else []
    if when in ("seen", "unseen"):
        move()
    sync_once() if when == "seen" else deliver_due()
    assert helpdesk.tickets["1"].group == "Accounts"
    assert helpdesk.tickets["1"].priority != "low"
    assert "The group was changed here" in helpdesk.notes("1")[0]


def test_a_queue_chosen_after_the_edit_is_written_but_a_removed_tag_stays_off(helpdesk, confirmed):
    sync_once()
    helpdesk.edit("1", group="Accounts", tags=frozenset())
    sync_once()
    force(confirmed, None, "sam", "FIELD_SWAP", "It is dead.")
    sync_once()
    assert helpdesk.tickets["1"].group == "Field swap"
    assert "firstread" not in helpdesk.tickets["1"].tags


def test_confirming_again_after_a_reply_that_changes_nothing_sends_nothing(helpdesk, confirmed):
    sync_once()
    helpdesk.say("1", "Any news?", customer=True)
    sync_once()
    confirm(confirmed, None, "sam")
    assert Delivery.objects.count() == 1


def test_correcting_a_resolved_ticket_hands_it_on_unless_it_becomes_a_refusal(receiver, number):
    release("hook", "sam")
    confirm(number, None, "sam")
    record_outcome(number, None, "sam", OutcomeUpdate(resolved=True))
    for theme in ("billing_or_account", "billing_or_account", "unclear"):
        correct(number, None, "sam", {"issue_category": theme})
    deliver_due()
    assert [event["data"]["queue"] for event in receiver.events] == ["TIER1_REMOTE", "BILLING"]


def test_the_dry_run_promises_no_tags_to_a_helpdesk_that_has_none(number, monkeypatch):
    assert "add tags" in next(dry_run("help", 1))
    monkeypatch.setattr(type(HELPDESK), "has_tags", False)
    assert "add tags" not in next(dry_run("help", 1))


def test_a_closed_ticket_is_left_alone(helpdesk, confirmed):
    helpdesk.edit("1", closed_at=timezone.now())
    sync_once()
    assert (Delivery.objects.get().state, helpdesk.notes("1")) == ("dropped", [])


def test_a_tickets_deliveries_keep_their_order_and_id_through_an_outage(receiver, number):
    release("hook", "sam")
    confirm(number, None, "sam")
    receiver.before["send"] = [OUTAGE]
    deliver_due()
    force(number, None, "sam", "BILLING", "It is about a bill.")
    deliver_due()
    assert receiver.events == []
    Delivery.objects.update(send_at=timezone.now())
    deliver_due()
    assert [event["data"]["queue"] for event in receiver.events] == ["TIER1_REMOTE", "BILLING"]
    assert receiver.ids[0] == receiver.ids[1] != receiver.ids[2]


def test_a_dispatch_that_was_withdrawn_while_it_waited_is_not_sent(receiver, number):
    release("hook", "sam")
    force(number, None, "sam", "FIELD_SWAP", "It needs a visit.")
    force(number, None, "sam", "BILLING", "It is about a bill.")
    deliver_due()
    assert [event["data"]["queue"] for event in receiver.events] == ["BILLING"]


def test_two_workers_send_a_delivery_once_and_a_dead_workers_is_taken_over(helpdesk, confirmed):
    Delivery.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    helpdesk.before["note"] = [sync_once]
    deliver_due()
    assert len(helpdesk.notes("1")) == 1


def test_a_failed_delivery_stays_on_the_board_until_it_is_sent_again(
    helpdesk, confirmed, signed_in
):
    agent, helpdesk.before["assign"] = signed_in(), [REFUSAL]
    sync_once(), sync_once()
    assert "1 confirmed routing could not be delivered" in agent.get("/").text
    assert "wrong request (HTTP 422)" in agent.get("/connectors").text
    agent.post("/connectors/settle", {"action": "send", "number": Delivery.objects.get().pk})
    assert sync_once().sent == 1
    assert "could not be delivered" not in agent.get("/").text


def test_holding_stops_what_waits_and_keeps_it_in_sight(helpdesk, confirmed):
    assert hold("help", "sam") == 1
    release("help", "sam")
    assert (sync_once().sent, Delivery.objects.get().state) == (0, "failed")


def test_a_lead_tries_and_releases_a_channel_on_the_page(helpdesk, number, signed_in):
    lead = signed_in("lead")
    helpdesk.edit("1", group="Accounts")
    sync_once()
    assert "private note" in lead.get("/connectors/dry-run/help").text
    page = lead.post("/connectors/switch", {"name": "help", "action": "release"}, follow=True).text
    assert "help is released" in page and "0.0% (0 of 1" in page and "Disagreements (1)" in page
    lead.post("/connectors/settle", {"action": "looked", "number": number})
    assert not Disagreement.objects.exists()
