"""A full disk and a locked database, as callers and agents meet them."""

import resource
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
from django.db import connection
from django.test import Client

from firstread.server.accounts.services import add_token
from firstread.server.tickets.models import StoredMessage, StoredTicket

pytestmark = pytest.mark.sqlite_only
FIRSTREAD = sys.executable, "-m", "firstread"
LONG = "We replaced the cable. " * 400


def row(number):
    return {"id": f"T-{number}", "body": f"{number}. {LONG}", "issue_category": "connectivity"}


def room_for(size):
    return size, resource.RLIM_INFINITY


@contextmanager
def full():
    connection.cursor().execute("PRAGMA max_page_count = 1")
    yield
    connection.close()


@pytest.fixture(params=["its disk is full", "another program has it locked"])
def outage(request, locked):
    return request.param, full if "full" in request.param else locked


def test_a_caller_is_told_the_cause_and_can_send_it_again(outage):
    cause, during = outage
    secret = add_token("crm", ["submit"], "lead")
    caller = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {secret}"})
    send = partial(caller.post, "/api/v1/tickets", row(1), "application/json")
    with during():
        answer = send()
    assert (answer.status_code, answer["Retry-After"]) == (503, "5")
    assert cause in answer.json()["detail"]
    assert send().status_code == 201


def test_an_agent_is_told_the_cause_and_keeps_what_they_typed(outage, submit, signed_in):
    cause, during = outage
    submit()
    agent = signed_in()
    form = {"action": "outcome", "revision": 1, "was.answer": "", "answer": LONG}
    with during():
        page = agent.post("/tickets/1", form)
        assert agent.get("/").status_code == 200
    assert page.status_code == 503
    assert cause in page.text and LONG in page.text
    assert agent.post("/tickets/1", form).status_code == 302
    assert StoredTicket.objects.get().outcome["answer"] == LONG.strip()


def test_any_other_form_gets_a_page_with_the_cause(locked, submit, signed_in):
    submit()
    agent = signed_in()
    with locked():
        page = agent.post("/tickets/confirm", {"ticked": "1:1"}, headers={"accept": "text/html"})
    assert (page.status_code, page["Content-Type"]) == (503, "text/html; charset=utf-8")
    assert "another program has it locked" in page.text
    assert StoredTicket.objects.get().state == "open"


def test_an_import_that_runs_out_of_room_says_so_and_can_be_finished(table, command):
    words = "import", table("t.jsonl", map(row, range(60))), "--reader", "given"
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, room_for(1_000_000))
    cut = subprocess.run([*FIRSTREAD, *words], preexec_fn=limit, capture_output=True, text=True)
    assert cut.returncode == 2
    assert "space" in cut.stderr and "Traceback" not in cut.stderr
    assert command(*words).exit_code == 0
    assert StoredTicket.objects.count() == 60


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
def test_a_server_that_runs_out_of_room_keeps_all_that_it_acknowledged():
    headers = {"Authorization": f"Bearer {add_token('crm', ['submit'], 'lead')}"}
    serve = [*FIRSTREAD, "serve", "--port", "0", "--reader", "given"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"{server.stdout.readline().split()[-1]}/api/v1/tickets"
            with httpx.Client(headers=headers, timeout=120, trust_env=False) as caller:
                resource.prlimit(server.pid, resource.RLIMIT_FSIZE, room_for(1_500_000))
                answers = [caller.post(url, json=row(number)) for number in range(25)]
                resource.prlimit(server.pid, resource.RLIMIT_FSIZE, room_for(-1))
                answers.append(caller.post(url, json=row(25)))
        finally:
            server.kill()
    assert [answers[n].status_code for n in (0, -2, -1)] == [201, 503, 201]
    assert "its disk is full" in answers[-2].json()["detail"]
    acknowledged = {each.json()["id"]: "routed" for each in answers if each.is_success}
    assert dict(StoredMessage.objects.values_list("ref", "status")) == acknowledged
