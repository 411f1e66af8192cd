import pytest

from firstread.errors import InputError
from firstread.message import Record
from firstread.server.tickets.actions import OutcomeUpdate, confirm, correct, force, record_outcome

RECORD = Record("CM-1", "priority", ("MX-40",), "MX4-7")
THANKS = {"body": "Thank you.", "issue_category": "unclear"}


def test_a_reply_reopens_a_confirmed_ticket_and_the_confirmation_stands(submit):
    stored = confirm(submit().ticket.pk, None, "ana")
    now = submit(parent_id=stored.ref, **THANKS).ticket
    assert (now, now.state, now.confirmed_by, now.has_unread_reply) == (stored, "open", "ana", True)
    assert confirm(now.pk, now.revision, "ben").state == "confirmed"


def test_a_new_reply_cannot_be_confirmed_in_bulk(submit):
    first = submit().ticket
    submit(parent_id=first.ref, body="Please cancel this.", issue_category="unclear")
    with pytest.raises(InputError, match="has a new reply"):
        confirm(first.pk, None, "token:helpdesk", first.How.BULK)


def test_what_a_reply_reveals_is_kept_and_goes_back_to_a_person(submit):
    stored = confirm(submit().ticket.pk, None, "ana")
    now = submit(parent_id=stored.ref, taking_payments=True).ticket
    assert now.ticket.case.reading.facts["taking_payments"] is True
    assert (now.state, now.confirmed_how) == ("open", "")


def test_thanks_do_not_undo_a_forced_queue_nor_make_it_an_example(submit):
    stored = force(submit(issue_category="hardware_fault").ticket.pk, None, "ana", "BILLING", "Fee")
    now = submit(parent_id=stored.ref, **THANKS).ticket
    assert (now.queue, now.priority, now.state) == ("BILLING", stored.priority, "open")
    assert confirm(now.pk, None, "ben").confirmed_how == "forced"


def test_a_forced_ticket_keeps_its_queue_and_gains_the_replys_facts(submit):
    stored = force(submit().ticket.pk, None, "ana", "PAYMENTS_OPS", "Theirs")
    now = submit(parent_id=stored.ref, taking_payments=True).ticket
    assert (now.queue, now.forced_because) == ("PAYMENTS_OPS", "Theirs")
    assert now.ticket.case.reading.facts["taking_payments"] is True


@pytest.mark.parametrize(
    "news", [{"issue_category": "tamper_or_security"}, {"taking_payments": False}]
)
def test_grave_news_makes_a_forced_ticket_urgent_and_leaves_it_in_its_queue(news, submit):
    stored = force(submit().ticket.pk, None, "ana", "BILLING", "Fee")
    now = submit(parent_id=stored.ref, **news).ticket
    assert (now.priority, now.state, now.confirmed_how) == ("P1", "open", "")
    assert (now.queue, now.forced_because) == ("BILLING", "Fee")
    assert now.due_at < stored.due_at
    assert correct(now.pk, None, "ben", record=RECORD).due_at == now.due_at


def test_a_reply_to_a_resolved_ticket_opens_a_new_one_that_takes_the_thread(submit):
    stored = record_outcome(submit().ticket.pk, None, "ana", OutcomeUpdate(resolved=True))
    again = submit(parent_id=stored.ref)
    assert (again.status, again.ticket.state) == ("routed", "open")
    assert submit(parent_id=stored.ref).ticket == again.ticket


@pytest.mark.parametrize("together", [True, False])
def test_a_reply_that_cites_a_duplicate_joins_the_original(together, imported, exported):
    mail = {"from": "dee@example.invalid", "issue_category": "connectivity", "body": "Offline."}
    rows = [mail | {"message_id": "a@x"}, mail | {"message_id": "b@x"}]
    rows.append(mail | {"body": "Any news?", "parent_id": "b@x"})
    for part in [rows] if together else [[row] for row in rows]:
        imported(*(row | {"id": f"T-{rows.index(row)}"} for row in part))
    assert [line["status"] for line in exported()] == ["routed", "duplicate", "reply"]


def test_importing_history_does_not_take_a_live_tickets_thread(submit):
    stored = submit(id="T").ticket
    submit("history", id="T", received="2026-09-01")
    assert submit(parent_id="T").ticket == stored


@pytest.mark.parametrize(
    "edit",
    [
        ("connectivity}, queue: TIER1_REMOTE", "connectivity}, queue: BILLING"),
        ("connectivity", "network"),
        ("managed", "gold"),
        ("P3", "P4"),
        ("MX-40", "MX-41"),
    ],
    ids=["rule", "theme", "plan", "priority", "device"],
)
def test_a_newer_desk_regrades_nothing_until_there_is_news(edit, own_desk, submit, exported):
    own_desk()
    answered, corrected, forced = (submit(plan="managed").ticket for _ in range(3))
    before = exported()
    own_desk(edit)
    assert exported() == before
    bare = {"plan": None, "device_family": None, "serial": None, "parent_id": answered.ref}
    now = submit(**THANKS, **bare).ticket
    assert (now.ticket.decision, now.desk_version) == (
        (answered.ticket.decision, answered.desk_version)
    )
    assert submit(issue_category="tamper_or_security", **bare).ticket.queue == "FRAUD_RISK"
    facts = {"issue_category": "billing_or_account"}
    assert correct(corrected.pk, None, "ana", facts).queue == "BILLING"
    assert force(forced.pk, None, "ana", "BILLING", "Fee").state == "confirmed"
    assert len(exported()) == 5
