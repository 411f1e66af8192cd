"""What a person decided stands, whatever replies and other people's actions follow."""

from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.errors import InputError
from firstread.message import Record
from firstread.server.desks.customers import replace_customers
from firstread.server.desks.live import live
from firstread.server.review.ledger import stored_tickets
from firstread.server.tickets.actions import (
    ConflictError,
    OutcomeUpdate,
    confirm,
    correct,
    force,
    record_outcome,
)
from firstread.server.tickets.events import replay
from firstread.server.tickets.search import search
from firstread.server.tickets.timeline import Change, timeline
from firstread.tables.table import TableOptions
from firstread.util.progress import Progress

PAPER = {"issue_category": "consumable_supply"}
OTHER_DEVICE = Record("CM-1", "standard", ("MX-40",), "MX4-7")


@pytest.fixture
def paper_order(submit):
    blank = submit(body="The receipts come out blank", issue_category="hardware_fault").ticket
    correct(blank.pk, None, "ana", PAPER)
    return confirm(blank.pk, None, "ana")


def test_a_reply_that_is_misread_in_the_same_way_changes_nothing(paper_order, submit):
    again = "Any news? The receipts still come out blank"
    now = submit(body=again, issue_category="hardware_fault", parent_id=paper_order.ref).ticket
    assert (now.theme, now.queue, now.priority) == ("consumable_supply", "TIER1_REMOTE", "P3")
    assert (now.state, now.has_unread_reply, now.confirmed_by) == ("open", True, "ana")
    assert now.ticket.suggestion is None


def test_a_watched_value_in_a_reply_is_put_to_a_person_at_once(paper_order, submit):
    reply = submit(issue_category="tamper_or_security", parent_id=paper_order.ref)
    now = reply.ticket
    assert (now.theme, now.queue) == ("consumable_supply", "TIER1_REMOTE")
    assert now.ticket.suggestion.facts == {"issue_category": "tamper_or_security"}
    assert (now.state, now.priority, now.urgency) == ("open", "P1", now.Urgency.WATCHED)
    assert now.due_at == reply.received + timedelta(hours=2)
    with pytest.raises(InputError, match="A reply reads as tamper_or_security"):
        confirm(now.pk, None, "ben")
    with pytest.raises(InputError, match="A reply reads as tamper_or_security"):
        force(now.pk, None, "ben", "TIER1_REMOTE", "Paper")
    accepted = correct(now.pk, None, "ben", now.ticket.suggestion.facts)
    assert (accepted.queue, accepted.due_at) == ("FRAUD_RISK", now.due_at)
    assert accepted.ticket.suggestion is None


def test_a_rejected_suggestion_gives_back_the_priority_and_is_not_made_again(paper_order, submit):
    declined = {"issue_category": "payment_decline", "parent_id": paper_order.ref}
    assert submit(**declined).ticket.priority == "P2"
    now = correct(paper_order.pk, None, "ben", PAPER)
    assert (now.priority, now.due_at) == ("P3", paper_order.due_at)
    assert submit(**declined).ticket.priority == "P3"


def test_a_theme_that_was_confirmed_yields_only_to_a_watched_value(submit):
    stored = confirm(submit().ticket.pk, None, "ana")
    now = submit(issue_category="hardware_fault", parent_id=stored.ref).ticket
    assert (now.theme, now.queue, now.priority) == ("connectivity", "TIER1_REMOTE", "P2")
    now = submit(issue_category="tamper_or_security", parent_id=stored.ref).ticket
    assert (now.queue, now.state, now.confirmed_at) == ("FRAUD_RISK", "open", None)


def test_a_reply_does_not_undo_a_corrected_fact(submit):
    stored = submit(taking_payments=False).ticket
    correct(stored.pk, None, "ana", {"taking_payments": True})
    now = submit(taking_payments=False, parent_id=stored.ref).ticket
    assert (now.ticket.case.reading.facts["taking_payments"], now.priority) == (True, "P3")


def test_a_reply_that_disputes_a_corrected_fact_is_urgent_until_a_person_answers(submit, signed_in):
    stored = correct(submit().ticket.pk, None, "ana", {"taking_payments": True})
    now = submit(taking_payments=False, parent_id=stored.ref).ticket
    assert (now.ticket.case.reading.facts["taking_payments"], now.priority) == (True, "P1")
    agent, page = signed_in(), f"/tickets/{now.pk}"
    assert "A reply reads as taking_payments: false" in agent.get(page).text
    agent.post(page, {"action": "correct", "revision": now.revision, "keep": "taking_payments"})
    now.refresh_from_db()
    assert (now.ticket.suggestion, now.priority, now.due_at) == (None, "P3", stored.due_at)


def test_a_forced_queue_needs_confirming_again_for_another_customer(submit):
    stored = force(submit().ticket.pk, None, "ana", "FIELD_SWAP", "Asked for")
    now = correct(stored.pk, None, "token:crm", record=Record("CM-2", "priority", ("MX-40",), "S2"))
    assert (now.queue, now.state, now.confirmed_at) == ("FIELD_SWAP", "open", None)


@pytest.mark.parametrize(
    "change",
    [
        {"record": Record("CM-1", "priority", ("KIOSK-1",))},
        {"facts": {"issue_category": "hardware_fault"}},
    ],
)
def test_correcting_a_resolved_ticket_confirms_no_dispatch(change, submit):
    number = confirm(submit().ticket.pk, None, "ana").pk
    record_outcome(number, None, "ana", OutcomeUpdate(resolved=True))
    correct(number, None, "ben", **change)
    now = record_outcome(number, None, "ben", OutcomeUpdate(resolved=False))
    assert (now.queue, now.state, now.confirmed_at) == ("FIELD_SWAP", "open", None)


@pytest.mark.parametrize(
    "act",
    [
        lambda number: correct(number, None, "ana", {"symptom_hardware": "printer"}),
        lambda number: correct(number, None, "ana", record=OTHER_DEVICE),
        lambda number: correct(number, None, "ana", {"issue_category": "tamper_or_security"}),
        lambda number: force(number, None, "ana", "BILLING", "Theirs"),
    ],
    ids=["fact", "device", "theme", "force"],
)
def test_a_clock_that_a_reply_shortened_stays(act, submit):
    old = submit(received=(timezone.now() - timedelta(days=2)).isoformat(), plan="standard").ticket
    raised = submit(taking_payments=False, parent_id=old.ref, plan="standard").ticket
    assert (old.priority, raised.priority) == ("P3", "P1")
    assert act(old.pk).due_at == raised.due_at > timezone.now()


def test_undoing_what_a_reply_said_gives_back_the_first_clock(submit):
    old = submit(received=(timezone.now() - timedelta(hours=1)).isoformat()).ticket
    submit(taking_payments=False, parent_id=old.ref)
    assert correct(old.pk, None, "ana", {"taking_payments": True}).due_at == old.due_at


def test_choosing_the_device_keeps_a_forced_queue(submit):
    stored = force(
        submit(serial=None, plan="standard").ticket.pk, None, "ana", "BILLING", "A fee dispute"
    )
    now = correct(stored.pk, None, "ben", record=OTHER_DEVICE)
    assert (now.queue, now.forced_because, now.state) == ("BILLING", "A fee dispute", "confirmed")


def test_a_new_theme_ends_a_forced_queue_and_its_reason_stays_in_the_history(submit):
    stored = force(submit().ticket.pk, None, "ana", "BILLING", "A fee dispute")
    now = correct(stored.pk, None, "ben", {"issue_category": "integration"})
    assert (now.queue, now.state) == ("CERT_INTEGRATION", "open")
    assert "Reason: A fee dispute" in [entry.note for entry in timeline(now)]


def test_forcing_works_where_the_rules_differ_for_the_candidate_devices(own_desk, submit):
    families = ", ".join(name for name in live.current.spec.devices if name != "MX-40")
    by_family = (
        "  - {id: handheld, when: {device_family: MX-40}, priority: P2}\n"
        f"  - {{id: other, when: {{device_family: [{families}, null]}}, priority: P3}}\n"
    )
    own_desk(("  - id: everything_else\n    priority: P3\n", by_family))
    load_customers("C,dee@cafe.example,priority,MX-40,S1", "C,dee@cafe.example,priority,PT-9,S2")
    stored = submit(**from_address("dee@cafe.example")).ticket
    assert stored.priority == ""
    now = force(stored.pk, None, "ana", "BILLING", "Fee")
    assert (now.queue, now.priority) == ("BILLING", "P2")


def load_customers(*rows):
    table = "\n".join(["id,email,plan,family,serial", *rows]).encode()
    replace_customers(live.current.spec, table, TableOptions(), Progress(), "lead")


def from_address(address):
    return {"from": address} | dict.fromkeys(("customer_id", "plan", "device_family", "serial"))


def test_a_thread_and_search_follow_a_corrected_customer(submit):
    load_customers(
        "OLD-1,dee@cafe.example,priority,MX-40,S1",
        "OLD-1,al@cafe.example,priority,MX-40,S1",
        "NEW-2,bo@farm.example,managed,PT-9,S2",
    )
    stored = submit(**from_address("dee@cafe.example")).ticket
    correct(stored.pk, None, "ana", record=Record("NEW-2", "managed", ("PT-9",), "S2"))
    assert not search("OLD-1", 9) and not search("S1", 9)
    assert search("NEW-2", 9) == search("bo@farm.example", 9) == [stored.pk]
    for address in ("dee@cafe.example", "bo@farm.example"):
        now = submit(parent_id=stored.ref, **from_address(address)).ticket
        assert (now.pk, now.customer_id) == (stored.pk, "NEW-2")
    assert submit(parent_id=stored.ref, **from_address("al@cafe.example")).status == "routed"


def test_an_answer_that_was_replaced_stays_in_the_history(submit):
    number = submit().ticket.pk
    record_outcome(number, None, "ana", OutcomeUpdate(answer="Restarted it."))
    second, first, _ = timeline(
        record_outcome(number, None, "ben", OutcomeUpdate(answer="New SIM."))
    )
    assert (first.actor, first.changes) == ("by ana", [Change("answer", "", "Restarted it.")])
    assert second.changes == [Change("answer", "Restarted it.", "New SIM.")]


def test_a_conflict_names_the_reply_and_not_the_last_person(submit):
    seen = correct(submit().ticket.pk, None, "ana", PAPER)
    submit(body="Please cancel this", parent_id=seen.ref, **PAPER)
    with pytest.raises(ConflictError, match="had it open: the customer replied"):
        confirm(seen.pk, seen.revision, "ben")
    for agent in ("bo", "cy", "di"):
        record_outcome(seen.pk, None, agent, OutcomeUpdate(exchanges=1))
    with pytest.raises(ConflictError, match=r"open: the customer replied; .* cy; and 1 more"):
        confirm(seen.pk, seen.revision, "ben")


def test_a_long_thread_is_kept_whole(submit, exported):
    texts = [f"Part {n}. " + "It is still offline. " * 30 for n in range(4)]
    stored = submit(body=texts[0]).ticket
    for text in texts[1:]:
        stored = submit(body=text, parent_id=stored.ref).ticket
    whole = "\n\n".join(text.strip() for text in texts)
    assert exported()[0]["thread"] == replay(stored).case.thread == whole
    assert next(stored_tickets()).ticket.case.thread == whole


def test_a_quiet_thread_closes_unless_someone_has_dealt_with_it(submit):
    left, handled = (submit(received="2026-09-01").ticket for _ in range(2))
    confirm(handled.pk, None, "ana")
    late = [submit(parent_id=each.ref, received="2026-10-15") for each in (left, handled)]
    assert [each.status for each in late] == ["routed", "reply"]
