import pytest

from firstread.message import Record
from firstread.server.accounts.models import AuditEntry
from firstread.server.incidents import services
from firstread.server.tickets.actions import (
    LeadOnlyError,
    OutcomeUpdate,
    confirm,
    correct,
    force,
    record_outcome,
)
from firstread.server.tickets.models import StoredTicket

RELEASES = {
    "confirm": lambda n, **who: confirm(n, None, "kim", **who),
    "bulk": lambda n, **who: confirm(n, None, "kim", StoredTicket.How.BULK, **who),
    "force": lambda n, **who: force(n, None, "kim", "FIELD_SWAP", "Urgent.", **who),
    "theme": lambda n, **who: correct(n, None, "kim", {"issue_category": "hardware_fault"}, **who),
    "device": lambda n, **who: correct(n, None, "kim", record=Record(families=("MX-40",)), **who),
}


@pytest.fixture
def held(accepted, kiosk):
    return kiosk().pk


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_only_a_lead_ends_a_hold(held, release):
    stood, logged = StoredTicket.objects.values().get(pk=held), AuditEntry.objects.count()
    with pytest.raises(LeadOnlyError):
        release(held)
    assert StoredTicket.objects.values().get(pk=held) == stood
    assert AuditEntry.objects.count() == logged
    assert release(held, is_lead=True).state in ("open", "confirmed")


def test_anyone_may_correct_it_within_the_hold_or_to_a_watched_value(held):
    stored = correct(held, None, "ann", {"taking_payments": False})
    assert (stored.state, stored.priority) == ("dispatch_held", "P1")
    stored = correct(held, None, "ann", {"issue_category": "tamper_or_security"})
    assert (stored.state, stored.incident) == ("open", None)


def test_resolving_it_is_no_way_round(held):
    record_outcome(held, None, "ann", OutcomeUpdate(resolved=True))
    with pytest.raises(LeadOnlyError):
        RELEASES["force"](held)
    with pytest.raises(LeadOnlyError):
        correct(held, None, "ann", {"issue_category": "connectivity"})
    assert record_outcome(held, None, "ann", OutcomeUpdate(resolved=False)).state == "dispatch_held"


def test_a_correction_that_makes_a_dispatch_is_held(accepted, report):
    stored = correct(report().pk, None, "ann", record=Record(families=("KIOSK-1",)))
    assert (stored.state, stored.confirmed_at) == ("dispatch_held", None)


def test_the_page_says_how_many_customers_it_takes(signed_in):
    page = signed_in().get("/incidents").text
    assert "7 where 1 would be usual; 16 where 5 would be usual." in page


def test_a_ticket_that_is_corrected_onto_the_theme_is_held_at_once(accepted, kiosk):
    stored = kiosk(issue_category="integration")
    now = correct(stored.pk, None, "ana", {"issue_category": "connectivity"})
    assert (now.incident_id, now.queue, now.state) == (accepted.pk, "FIELD_SWAP", "dispatch_held")
    with pytest.raises(LeadOnlyError):
        confirm(now.pk, None, "ana")


def test_a_dispatch_that_was_corrected_before_the_incident_is_held_too(proposed, kiosk):
    stored = kiosk(issue_category="integration")
    correct(stored.pk, None, "ana", {"issue_category": "connectivity"})
    services.accept(proposed.pk, "lead")
    assert StoredTicket.objects.get(pk=stored.pk).state == "dispatch_held"


def test_a_dispatch_with_a_new_reply_is_not_released_with_the_rest(accepted, kiosk, submit):
    quiet, replied = kiosk(), kiosk()
    replied = submit(parent_id=replied.ref, customer_id=replied.customer_id, serial=None).ticket
    seen = {each.pk: each.revision for each in (quiet, replied)}
    assert services.decide_held(accepted.pk, seen, "lead") == 1
    assert StoredTicket.objects.get(pk=replied.pk).state == "dispatch_held"


def test_a_dispatch_that_is_reopened_within_an_incident_is_held(proposed, kiosk):
    number = record_outcome(kiosk().pk, None, "ann", OutcomeUpdate(resolved=True)).pk
    services.accept(proposed.pk, "lead")
    assert (
        record_outcome(number, None, "ann", OutcomeUpdate(resolved=False)).state == "dispatch_held"
    )
