"""The connector against a real django-helpdesk, and then firstread as a whole beside it."""

import json
import sys
import time

import httpx
import pytest

from firstread.connectors import django_helpdesk
from firstread.failures.errors import CallError
from tests.connectors import helpdesk_contract as contract
from tests.connectors.helpdesk_contract import MARKER, NOTE, connected, drained
from tests.failures.support import own_home
from tests.services.helpdesk import QUEUES, WEBHOOK_SECRET, running, service

__all__ = ["own_home", "service"]


@pytest.fixture
def helpdesk(service):
    return connected(service.settings())


@pytest.fixture
def high():
    return "2"


class TestContract(contract.Contract):
    pass


def test_polling_pages_through_every_ticket(service, helpdesk, monkeypatch):
    monkeypatch.setattr(django_helpdesk, "PAGE_SIZE", 2)
    ids = [service.create("Printer", "It jams.") for _ in range(7)]
    assert drained(helpdesk, since=helpdesk.fetch(ids[1]).created)[0] == ids[1:]


def test_checking_the_queues_finds_a_missing_one_and_makes_no_ticket(service):
    before = service.api("GET", "tickets/")["count"]
    helpdesk = connected(service.settings(queue_ids={"Field": 2, "Gone": 9}, queues={"BILLING": 3}))
    assert set(helpdesk.groups()) == {"Field", "3"}
    assert service.api("GET", "tickets/")["count"] == before


def test_a_wrong_password_is_a_bad_key(service):
    with pytest.raises(CallError, match="bad key"):
        connected(service.settings(password="mistyped")).fetch("1")


def test_a_note_is_not_rendered_as_a_template(service, helpdesk):
    ticket, text = helpdesk.fetch(service.create("Printer", "It jams.")), "{{ ticket.title }} {{"
    helpdesk.add_private_note(ticket, text + MARKER, MARKER)
    assert service.notes(ticket.id) == [text + MARKER]


@pytest.mark.parametrize("is_quiet", [True, False])
def test_no_word_of_a_note_is_mailed_even_to_a_cc(service, helpdesk, is_quiet):
    id, quiet = service.create("Printer", "It jams."), "HELPDESK_PRIVATE_FOLLOWUP_MEANS_NO_EMAILS"
    before = service.act(ticket=id, cc="boss@example.invalid", settings={quiet: is_quiet})["mail"]
    helpdesk.assign(ticket := helpdesk.fetch(id), "Field", "1")
    helpdesk.add_private_note(ticket, NOTE, MARKER)
    mailed = service.mail()[len(before) :]
    assert [mail["to"] for mail in mailed] == ([] if is_quiet else [["boss@example.invalid"]])
    assert "Due at" not in str(mailed) and MARKER not in str(mailed)


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


@pytest.fixture
def firstread(service, own_home, cli, desk, tmp_path):
    """The API of a real `firstread serve`. It polls only as it starts, so news is by webhook."""
    queues = {"TIER1_REMOTE": "Support", "FRAUD_RISK": "Field", "BILLING": "Billing"}
    settings = service.settings(
        poll_seconds=86400, queues=queues, priorities={"P1": 1, "P2": 2, "P3": 3}
    )
    (own_home / "connectors.yaml").write_text(json.dumps({"desk": settings}))
    released = cli("connectors", "release", "desk")
    assert released.returncode == 0, released.stdout + released.stderr
    token = cli("token", "add", "test", "--scope", "read,decide").stdout.strip()
    command = [sys.executable, "-m", "firstread", "serve", "--reader", "keywords", "--port", "0"]
    polls = service.polls()
    with running([*command, "--desk", desk], tmp_path / "serve.log") as line:
        until(lambda: service.polls() > polls)
        url, headers = line.split()[-1].rstrip("/"), {"Authorization": f"Bearer {token}"}
        service.send_webhooks_to(f"{url}/webhooks/desk?secret={WEBHOOK_SECRET}")
        with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
            yield client
        service.send_webhooks_to("")
    assert WEBHOOK_SECRET not in (tmp_path / "serve.log").read_text()


def test_a_ticket_is_routed_confirmed_and_updated_there_with_one_note(service, firstread):
    def listed(kind):
        answer = firstread.get(f"/api/v1/{kind}", params={"id": f"desk:{id}"})
        return answer.raise_for_status().json()["items"]

    def ours():
        return listed("tickets")[0]

    def confirm():
        def is_accepted():
            seen = ours()
            path = f"/api/v1/tickets/{seen['number']}/confirm"
            return firstread.post(path, json={"revision": seen["revision"]}).is_success

        until(is_accepted)

    def theirs():
        ticket = service.ticket(id)
        return ticket["title"], ticket["queue"], ticket["priority"]

    forged = firstread.post("/webhooks/desk?secret=guess", json={"ticket": {"id": 1}})
    assert forged.status_code == 403
    body = "Someone has tampered with it: there is a skimmer on the slot."
    id = service.create("Terminal", body, "ash@example.invalid")
    until(lambda: listed("tickets"))
    assert (ours()["queue"], ours()["priority"]) == ("FRAUD_RISK", "P1")
    assert (theirs(), service.notes(id)) == (("Terminal", QUEUES["Support"], 3), [])

    mail = service.mail()
    confirm()
    [note] = until(lambda: [note for note in service.notes(id) if ours()["why"] in note])
    assert theirs() == ("Terminal", QUEUES["Field"], 1)
    assert (service.notes(id), service.mail()) == ([note], mail)

    # The reply is fetched with the note and the move, so they have been seen once it is here.
    service.edit(id, group="Billing")
    service.reply(id, "It is the one by the door.")
    until(lambda: any(message["status"] == "reply" for message in listed("messages")))
    assert [message["status"] for message in listed("messages")] == ["routed", "reply"]

    service.edit(id, status="closed")
    until(lambda: ours()["state"] == "resolved")
    assert ours()["outcome"]["exchanges"] == 0
    assert (theirs(), service.notes(id)) == (("Terminal", QUEUES["Billing"], 1), [note])
    assert ours()["queue"] == "FRAUD_RISK"

    # An agent who moves a ticket before it is confirmed has the last word too.
    id = service.create(
        "Reader", "The seal is broken, so it was tampered with.", "bo@example.invalid"
    )
    until(lambda: listed("tickets"))
    service.edit(id, group="Billing")
    confirm()
    until(lambda: [note for note in service.notes(id) if "FRAUD_RISK" in note])
    assert theirs() == ("Reader", QUEUES["Billing"], 1)
