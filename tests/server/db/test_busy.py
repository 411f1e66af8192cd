"""Many callers at once, and new mail behind old."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta
from threading import Event

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from firstread.intake.inputs import Intake
from firstread.readers.given import GivenReader
from firstread.server.accounts.services import add_token
from firstread.server.api import bodies
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.live import live
from firstread.server.jobs import JOBS, route_waiting
from firstread.server.tickets import routing
from firstread.server.tickets.imports import import_tickets, is_abandoned
from firstread.server.tickets.inbox import accept
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.routing import route_live
from firstread.util.progress import Progress

ROW = {"from": "dee@example.invalid", "issue_category": "connectivity"}


def rows(count, **more):
    return [ROW | {"id": f"T-{n}", "body": f"Report {n}."} | more for n in range(count)]


def wait(lane, *waiting):
    intake = Intake(live.current.spec, timezone.now())
    accept([intake.from_fields(row, "row") for row in waiting], lane, intake.now)


def in_threads(work, items):
    def one(item):
        with closing(connection):
            return work(item)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(one, items))


def test_callers_at_once_are_all_routed_and_nothing_is_read_twice(monkeypatch):
    read, seen = GivenReader.read, []
    monkeypatch.setattr(GivenReader, "read", lambda own, some: seen.extend(some) or read(own, some))
    monkeypatch.setattr("firstread.server.api.tickets._check_own_facts", lambda message: None)
    headers = {"host": "127.0.0.1", "authorization": f"Bearer {add_token('a', ['submit'], 'b')}"}

    def send(row):
        return Client(headers=headers).post("/api/v1/tickets", row, "application/json")

    assert [answer.status_code for answer in in_threads(send, rows(24))] == [201] * 24
    assert len(seen) == 24


def test_new_mail_overtakes_a_backlog_but_a_reply_does_not():
    new = ROW | {"body": "Still down."}
    wait("live", *rows(40, received=(timezone.now() - timedelta(days=2)).isoformat()))
    wait("live", new | {"id": "T-7"}, new | {"id": "R", "body": "Again.", "parent_id": "T-8"})
    wait("live", ROW | {"id": "urgent", "body": "Nothing works."})
    assert route_live() == 1
    assert StoredMessage.objects.get(status="routed").ref == "urgent"
    route_waiting()
    assert StoredMessage.objects.filter(status="reply").count() == 2


@pytest.mark.parametrize("is_submitted", [False, True])
def test_a_short_message_is_routed_while_long_ones_are_being_read(monkeypatch, is_submitted):
    read, begun, may_end = GivenReader.read, Event(), Event()

    def slowly(reader, messages):
        if any(len(message.text) > 100_000 for message in messages):
            begun.set()
            assert may_end.wait(60)
        return read(reader, messages)

    monkeypatch.setattr(GivenReader, "read", slowly)
    wait("live", *(row | {"body": row["body"] + " No answer." * 12_000} for row in rows(2)))
    with ThreadPoolExecutor() as pool:
        job = pool.submit(in_threads, lambda _: route_waiting(), [None])
        assert begun.wait(60)
        wait("live", ROW | {"id": "T-0", "body": "More."}, ROW | {"id": "U", "body": "Help."})
        wait("live", ROW | {"id": "R", "body": "Again.", "parent_id": "T-1"})
        if is_submitted:
            routing.route_if_quick(StoredMessage.objects.get(ref="U").key)
        else:
            next(job for job in JOBS if job.name == "overtaking").work()
        decided = list(StoredMessage.objects.exclude(status="waiting").values_list("ref", "status"))
        may_end.set()
        job.result()
    assert decided == [("U", "routed")]
    assert StoredMessage.objects.filter(status="reply").count() == 2


def test_a_small_body_is_taken_in_while_large_ones_take_turns(monkeypatch):
    from_fields, has_turn = Intake.from_fields, []

    def noting(intake, row, name):
        has_turn.append(bodies._large_bodies.locked())
        return from_fields(intake, row, name)

    monkeypatch.setattr(Intake, "from_fields", noting)
    headers = {"host": "127.0.0.1", "authorization": f"Bearer {add_token('a', ['route'], 'b')}"}
    for body in ("No answer.", "No answer. " * 20_000):
        Client(headers=headers).post("/api/v1/route", ROW | {"body": body}, "application/json")
    assert has_turn == [False, True]


def test_an_import_is_left_to_itself_until_it_is_cut_off():
    wait("import", *rows(3))
    assert not is_abandoned("import")
    StoredMessage.objects.update(stored_at=timezone.now() - timedelta(hours=1))
    assert is_abandoned("import")
    route_waiting()
    assert not StoredMessage.objects.filter(status="waiting").exists()


@pytest.mark.sqlite_only
def test_a_long_import_is_not_taken_for_abandoned(monkeypatch):
    class Watcher(Progress):
        def advance(self, count=1):
            seen.append(is_abandoned("import"))

    seen = []
    monkeypatch.setattr(routing, "_BATCH", 1)
    wait("import", *rows(3))
    StoredMessage.objects.update(stored_at=timezone.now() - timedelta(hours=1))
    import_tickets(Intake(live.current.spec, timezone.now()), [], Watcher())
    assert seen[1:] == [False, False]


def test_steps_that_read_and_then_write_run_one_at_a_time():
    @write_transaction()
    def add_one(_):
        with write_transaction():
            count = int(Setting.get("count"))
        Setting.objects.filter(name="count").update(value=count + 1)

    Setting.put("count", "0")
    in_threads(add_one, range(40))
    assert Setting.get("count") == "40"


@pytest.mark.sqlite_only
def test_a_writer_that_fails_gives_up_its_turn(locked):
    with write_transaction():
        connection.close()
    with locked(), pytest.raises(OperationalError), write_transaction():
        pass
    with locked(), pytest.raises(OperationalError):
        Setting.objects.update(value="")
    with suppress(ValueError), write_transaction():
        raise ValueError
    in_threads(write_transaction()(lambda name: Setting.put(name, "yes")), "ab")
    assert Setting.objects.filter(value="yes").count() == 2
