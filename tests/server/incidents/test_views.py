import re

import pytest

from firstread.server.incidents import services
from firstread.server.incidents.models import Incident
from firstread.server.tickets import actions
from firstread.server.tickets.models import StoredTicket


def seen(*tickets):
    return [f"{ticket.pk}:{ticket.revision}" for ticket in tickets]


def states(*tickets):
    rows = StoredTicket.objects.filter(pk__in=[ticket.pk for ticket in tickets]).order_by("pk")
    return list(rows.values_list("state", "queue"))


HELD, DISPATCHED = ("dispatch_held", "FIELD_SWAP"), ("confirmed", "FIELD_SWAP")


@pytest.fixture
def post(proposed, signed_in):
    def to(path, role="lead", **fields):
        return signed_in(role).post(f"/incidents/{proposed.pk}/{path}", fields, follow=True)

    return to


@pytest.mark.parametrize("role", ["agent", "auditor"])
def test_others_can_look_but_only_a_lead_decides(proposed, post, signed_in, role):
    page = signed_in(role).get(f"/incidents/{proposed.pk}").text
    assert "report 5" in page
    assert 'value="accept"' not in page
    assert post("decide", role, action="accept").status_code == 403
    assert post("held", role).status_code == 403


def test_the_second_of_two_leads_is_told(post):
    post("decide", action="accept")
    assert "is accepted, by lead" in post("decide", action="dismiss").text
    assert Incident.objects.get().state == "accepted"


def test_a_lead_dispatches_some_and_sends_the_rest_elsewhere(accepted, kiosk, post):
    first, second = kiosk(), kiosk()
    post("held", which="ticked", ticket=seen(first), decision="dispatch")
    assert states(first, second) == [DISPATCHED, HELD]
    elsewhere = {"decision": "redirect", "queue": "TIER1_REMOTE", "reason": "Our host is down."}
    post("held", which="all", all=seen(second), **elsewhere)
    assert states(first, second) == [DISPATCHED, ("confirmed", "TIER1_REMOTE")]
    assert StoredTicket.objects.get(pk=second.pk).forced_because == "Our host is down."


@pytest.mark.parametrize(
    "fields",
    [
        {"decision": "redirect", "queue": "BILLING", "reason": " "},
        {"decision": "redirect", "queue": "NOWHERE", "reason": "Why not."},
        {"decision": "dispatch", "queue": "BILLING"},
        {},
    ],
)
def test_an_unclear_decision_changes_nothing_and_keeps_the_ticks(accepted, kiosk, post, fields):
    ticket = kiosk()
    response = post("held", which="ticked", ticket=seen(ticket), **fields)
    assert response.status_code == 400
    assert re.search(r'name="ticket"[^>]* checked', response.text)
    assert states(ticket) == [HELD]


def test_all_means_those_that_the_lead_saw(accepted, kiosk, post, signed_in):
    same, changed = kiosk(), kiosk()
    page = signed_in("lead").get(f"/incidents/{accepted.pk}").text
    actions.force(changed.pk, None, "bo", "BILLING", "They have left.", is_lead=True)
    unseen = kiosk()
    shown = re.search(r'name="all" value="(.*?)"', page)[1]
    assert "1 changed while" in post("held", which="all", all=shown, decision="dispatch").text
    assert states(same, changed, unseen) == [DISPATCHED, ("confirmed", "BILLING"), HELD]


def test_a_dispatch_with_a_new_reply_is_marked_and_left(accepted, kiosk, submit, post, signed_in):
    quiet, replied = kiosk(), kiosk()
    submit(parent_id=replied.ref, customer_id=replied.customer_id, serial=None)
    page = signed_in("lead").get(f"/incidents/{accepted.pk}").text
    assert re.findall(r'name="ticket" value="(.*?)"', page) == seen(quiet)
    assert re.findall(r"#(\d+) .*>new reply</span>", page) == [str(replied.pk)]
    shown = re.search(r'name="all" value="(.*?)"', page)[1]
    told = post("held", which="all", all=shown, decision="dispatch").text
    assert f"Still held: #{replied.pk}. A new reply" in told
    assert "changed while" not in told
    assert states(quiet, replied) == [DISPATCHED, HELD]


def test_closing_leaves_held_dispatches_in_sight_until_decided(accepted, kiosk, post, signed_in):
    ticket = kiosk(body="<script>offline</script> again")
    services.close(accepted.pk, "lead")
    assert "No incident is open" not in signed_in().get("/incidents").text
    page = signed_in().get(f"/incidents/{accepted.pk}").text
    assert f"/tickets/{ticket.pk}" in page
    assert "<script>offline" not in page
    post("held", which="ticked", ticket=seen(ticket), decision="dispatch")
    assert states(ticket) == [DISPATCHED]
    assert "No incident is open" in signed_in().get("/incidents").text
