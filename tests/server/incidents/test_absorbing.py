from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.server.incidents import services
from firstread.server.incidents.models import Incident
from firstread.server.incidents.tasks import propose_incidents
from firstread.server.tickets import actions
from firstread.server.tickets.models import StoredTicket


def now(ticket):
    return StoredTicket.objects.get(pk=ticket.pk)


@pytest.fixture
def reply(submit):
    def to(ticket, **fields):
        row = submit(id=ticket.ref, customer_id=ticket.customer_id, **SENDER, **fields)
        assert (row.status, row.ticket_id) == ("reply", ticket.pk)
        return now(ticket)

    return to


SENDER = {"from": "dee@example.invalid"}


def test_its_tickets_and_those_that_follow_are_confirmed_together(accepted, report):
    report()
    other = report(issue_category="billing_or_account")
    older = report(minutes_ago=90)
    rows = accepted.tickets.values_list(
        "state", "confirmed_how", "confirmed_by", "counts_as_repeat"
    )
    assert list(rows) == [("confirmed", "bulk", "lead", False)] * 6
    assert (other.state, other.incident, older.state, older.incident) == ("open", None) * 2


def test_a_count_escalates_none_of_its_tickets(proposed, report):
    *_, third = (report(minutes_ago=ago, serial="MX4-1") for ago in (3, 2, 1))
    assert third.queue == "FIELD_SWAP"
    services.accept(proposed.pk, "lead")
    for ticket in (now(third), report(serial="MX4-1")):
        assert (ticket.queue, ticket.ticket.repeat_count) == ("TIER1_REMOTE", 1)
        assert ticket.state == "confirmed"
    services.close(proposed.pk, "lead")
    assert report(serial="MX4-1").ticket.repeat_count == 1


def test_a_later_ticket_that_stays_outside_is_recounted(proposed, report):
    for ago in (3, 2):
        report(minutes_ago=ago, serial="MX4-1")
    unsure = report(serial="MX4-1", confidence=0.3)
    assert unsure.ticket.repeat_count == 3
    services.accept(proposed.pk, "lead")
    unsure = now(unsure)
    assert (unsure.ticket.repeat_count, unsure.state, unsure.incident) == (1, "open", None)


def test_a_persons_work_is_kept_but_is_no_repeat(proposed, report, kiosk):
    confirmed, forced, corrected = kiosk(), report(), report()
    actions.confirm(confirmed.pk, None, "ann")
    actions.force(forced.pk, None, "ann", "BILLING", "They asked for accounts.")
    actions.correct(corrected.pk, None, "ann", {"taking_payments": False})
    services.accept(proposed.pk, "lead")
    assert [
        (each.state, each.confirmed_how, each.queue, each.counts_as_repeat)
        for each in map(now, (confirmed, forced, corrected))
    ] == [
        ("confirmed", "single", "FIELD_SWAP", False),
        ("confirmed", "forced", "BILLING", False),
        ("open", "", "TIER1_REMOTE", False),
    ]


def test_a_real_chance_of_a_watched_value_keeps_a_ticket_out(proposed, report):
    stored = report()
    ticket = stored.ticket
    reading = replace(ticket.case.reading, suspected=("tamper_or_security",))
    doubted = replace(ticket, case=replace(ticket.case, reading=reading))
    stored.project(doubted)
    stored.save()
    services.accept(proposed.pk, "lead")
    assert (now(stored).state, now(stored).incident) == ("open", None)


@pytest.mark.parametrize("family", ["KIOSK-1", "MX-40"])
def test_a_ticket_leaves_when_a_reply_reveals_a_watched_value(accepted, report, reply, family):
    ticket = report(device_family=family, **SENDER)
    assert ticket.incident == accepted
    reply(ticket, issue_category="tamper_or_security")
    propose_incidents()
    ticket = now(ticket)
    assert (ticket.state, ticket.queue, ticket.incident) == ("open", "FRAUD_RISK", None)


def test_a_ticket_leaves_when_a_reply_changes_its_theme(accepted, report, reply):
    ticket = reply(report(**SENDER), issue_category="hardware_fault")
    assert (ticket.state, ticket.incident, ticket.counts_as_repeat) == ("open", None, True)


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_dispatch_stays_held_when_a_reply_raises_it(accepted, kiosk, reply, is_closed):
    ticket = kiosk(**SENDER)
    if is_closed:
        services.close(accepted.pk, "lead")
    ticket = reply(ticket, taking_payments=False)
    assert (ticket.state, ticket.priority) == ("dispatch_held", "P1")


def test_a_released_dispatch_is_not_held_again_for_a_thank_you(accepted, kiosk, reply):
    ticket = kiosk(**SENDER)
    services.decide_held(accepted.pk, {ticket.pk: ticket.revision}, "lead")
    reply(ticket)
    propose_incidents()
    assert now(ticket).has_unread_reply


def test_accepting_neither_hides_a_new_reply_nor_replaces_a_confirmation(proposed, report, reply):
    ticket = actions.confirm(report(**SENDER).pk, None, "ann")
    reply(ticket)
    services.accept(proposed.pk, "lead")
    ticket = now(ticket)
    assert (ticket.has_unread_reply, ticket.confirmed_by) == (True, "ann")
    assert not ticket.counts_as_repeat


def test_a_ticket_that_is_corrected_onto_the_theme_joins(accepted, report):
    ticket = report(issue_category="billing_or_account")
    actions.correct(ticket.pk, None, "ann", {"issue_category": "connectivity"})
    propose_incidents()
    ticket = now(ticket)
    assert (ticket.state, ticket.incident, ticket.counts_as_repeat) == ("open", accepted, False)


def test_an_incident_that_nobody_closes_stops_absorbing(accepted, report, kiosk):
    held = kiosk()
    Incident.objects.update(until=timezone.now() - timedelta(seconds=1))
    assert report(minutes_ago=1).incident is None
    propose_incidents()
    assert (Incident.objects.get().state, now(held).state) == ("closed", "dispatch_held")


def test_a_lead_can_keep_it_open_for_longer(accepted):
    Incident.objects.update(until=timezone.now() + timedelta(minutes=1))
    services.extend(accepted.pk, "lead")
    propose_incidents(timezone.now() + timedelta(hours=11))
    assert Incident.objects.get().state == "accepted"
