from datetime import UTC, datetime, timedelta

import pytest

from firstread.server.accounts.services import add_person, deactivate
from firstread.server.tickets.models import StoredTicket

LIST = "customer_id,plan,device_family,serial\nCM-2,standard,CX-200,CX2-200002\n"


@pytest.fixture
def act(api, submit):
    number = submit(received=(datetime.now(UTC) - timedelta(hours=2)).isoformat()).ticket_id
    return lambda action, **body: api.send(f"/tickets/{number}/{action}", body)


@pytest.mark.parametrize(
    ("person", "how"),
    [("Sam", "single"), (None, "bulk"), ("nobody", "bulk"), ("ida", "bulk"), ("gone", "bulk")],
)
def test_only_a_named_worker_makes_a_confirmation_single(act, person, how):
    for name, role in (("sam", "agent"), ("ida", "auditor"), ("gone", "agent")):
        add_person(name, role, "lead")
    deactivate("gone", "lead")
    assert act("confirm", revision=1, person=person).json()["confirmed_how"] == how
    by = StoredTicket.objects.get().confirmed_by
    assert by == ("sam via token:helpdesk1" if how == "single" else "token:helpdesk1")


def test_a_stale_revision_changes_nothing(act):
    assert act("correct", revision=1, facts={"issue_category": "hardware_fault"}).status_code == 200
    stood = StoredTicket.objects.values().get()
    for action, body in {
        "confirm": {},
        "correct": {"facts": {"issue_category": "connectivity"}},
        "force": {"queue": stood["queue"], "reason": "Asked for."},
        "response": {},
        "outcome": {"lost": True},
    }.items():
        assert act(action, revision=1, **body).status_code == 409
    assert StoredTicket.objects.values().get() == stood


def test_a_machines_correction_of_a_resolved_ticket_is_not_learnt_from(act):
    revision = act("outcome", resolved=True).json()["revision"]
    assert act("correct", revision=revision, facts={"issue_category": "hardware_fault"}).json()
    stored = StoredTicket.objects.get()
    assert (stored.theme, stored.confirmed_how == "single") == ("hardware_fault", False)


def test_a_corrected_customer_brings_their_plan_and_device(act, api):
    api.send("/customers", LIST, "put", "text/csv")
    assert "another customer" in act("correct", revision=1, record={"serial": "CX2-200002"}).text
    act("correct", revision=1, record={"customer_id": "CM-2"})
    record = StoredTicket.objects.get().ticket.case.record
    assert (record.plan, record.serial, record.families) == ("standard", "CX2-200002", ("CX-200",))
    act("correct", revision=2, record={"plan": "priority"})
    record = StoredTicket.objects.get().ticket.case.record
    assert (record.plan, record.serial) == ("priority", "CX2-200002")


def test_forcing_needs_a_reason(act):
    assert act("force", revision=1, queue="FIELD_SWAP", reason=" ").status_code == 422
    forced = act("force", revision=1, queue="FIELD_SWAP", reason="Agreed by phone.").json()
    assert (forced["queue"], forced["confirmed_how"]) == ("FIELD_SWAP", "forced")


def test_mistaken_calls_name_their_cause(act, api):
    for action, body, cause in (
        ("confirm", {}, "revision: Field required"),
        ("confirm", {"revision": 1, "persn": "sam"}, "persn"),
        ("correct", {"revision": 1}, "needs facts or a record"),
        ("correct", {"revision": 1, "facts": {"issue_category": "x"}}, "unknown"),
        ("force", {"revision": 1, "queue": "FIELD_SWAP", "reason": "\ud83d"}, "reason"),
        ("outcome", {"exchanges": -1}, "exchanges"),
        ("response", {"at": "2999-01-01T00:00:00Z"}, "future"),
        ("response", {"at": "2001-01-01T00:00:00Z"}, "before"),
    ):
        answer = act(action, **body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), answer.text
    assert api.send("/tickets/99/confirm", {"revision": 1}).status_code == 404


def test_a_first_response_needs_no_body(api, submit):
    assert api.send(f"/tickets/{submit().ticket_id}/response", "").status_code == 200
    assert StoredTicket.objects.get().first_response_at


def test_outcomes_add_up_and_answer_with_no_text(act):
    at = datetime.now(UTC) - timedelta(hours=1)
    act("response", at=at.isoformat())
    act("outcome", exchanges=3, answer="Restart it.")
    assert "offline" not in act("outcome", resolved=True, at=at.isoformat()).text
    stored = StoredTicket.objects.get()
    assert (stored.first_response_at, stored.state) == (at, "resolved")
    assert (stored.outcome["exchanges"], stored.outcome["hours_to_resolve"]) == (3, 1)


def test_a_held_dispatch_needs_a_named_lead(act, hold):
    add_person("sam", "agent", "lead")
    add_person("kim", "lead", "lead")
    revision = hold().revision
    for person in (None, "sam"):
        for action, body in {
            "confirm": {},
            "correct": {"facts": {"issue_category": "hardware_fault"}},
            "force": {"queue": "FIELD_SWAP", "reason": "Asked for."},
        }.items():
            assert act(action, revision=revision, person=person, **body).status_code == 403
    assert act("confirm", revision=revision, person="kim").json()["state"] == "confirmed"
