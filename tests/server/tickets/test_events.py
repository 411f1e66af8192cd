"""Random replies and actions, after which each stored ticket must be just what its events say."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.forms import model_to_dict

import firstread
from firstread.errors import FirstreadError
from firstread.message import Record
from firstread.server.desks.live import live
from firstread.server.incidents import services as incidents
from firstread.server.incidents.models import Incident
from firstread.server.tickets.actions import (
    OutcomeUpdate,
    confirm,
    correct,
    force,
    record_outcome,
    record_response,
)
from firstread.server.tickets.events import replay
from firstread.server.tickets.export import line_of
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.spam import mark_as_spam, restore
from firstread.server.tickets.timeline import timeline
from firstread.tickets.ticket import rank

THEMES = ["connectivity"] * 3 + ["hardware_fault", "tamper_or_security", "unclear", "integration"]
START = datetime.now(UTC).replace(microsecond=0) - timedelta(days=200)


def message(rng, number, threads, hours):
    thread = rng.choice(threads) if threads and rng.random() < 0.7 else None
    shop = thread["from"][4] if thread else rng.choice("123")
    return {
        "id": f"M-{number}",
        "parent_id": thread and thread["id"],
        "from": f"shop{shop}@example.invalid",
        "customer_id": f"C-{shop}",
        "received": (START + timedelta(hours=hours)).isoformat(),
        "body": f"Message {number}. " + "It is not working. " * rng.choice([1, 40]),
        "issue_category": rng.choice(THEMES),
        "taking_payments": rng.choice([None, None, True, False]),
        "confidence": rng.choice([0.3, 0.9, 1]),
        "plan": "priority",
        "device_family": rng.choice(["MX-40", "KIOSK-1"]),
        "serial": rng.choice([f"S-{shop}", f"S-{shop}", None]),
    }


class Decisions:
    """What people decided about one ticket and what was written on it, kept apart from it."""

    def __init__(self):
        self.facts, self.customer, self.queue = {}, None, None
        self.messages, self.notes = [], []

    def check(self, stored):
        ticket = stored.ticket
        assert self.facts.items() <= ticket.case.reading.facts.items()
        assert self.customer in (None, stored.customer_id)
        assert self.queue in (None, stored.queue)
        assert [ticket.case.text, *ticket.case.replies] == self.messages
        shown = repr(timeline(stored))
        assert all(note in shown for note in self.notes)


def act(rng, step, stored, decided):
    """Does one thing that a person might. One that is refused must leave no trace."""
    number, by, note = stored.pk, rng.choice(["ana", "ben"]), f"Note {step}."
    is_lead = rng.random() < 0.5
    match rng.randrange(9):
        case 0:
            theme = rng.choice(THEMES)
            correct(number, None, by, {"issue_category": theme}, is_lead=is_lead)
            decided.facts["issue_category"] = theme
            decided.queue = decided.queue if theme == stored.theme else None
        case 1:
            facts = {"taking_payments": rng.random() < 0.5}
            correct(number, None, by, facts, is_lead=is_lead)
            decided.facts |= facts
        case 2:
            record = Record(
                f"C-{rng.randrange(5)}", "managed", ("PT-9",), rng.choice([None, "S-1"])
            )
            correct(number, None, by, record=record, is_lead=is_lead)
            decided.customer = record.customer_id
        case 3:
            queue = rng.choice(["BILLING", "FIELD_SWAP"])
            force(number, None, by, queue, note, is_lead=is_lead)
            decided.queue = queue
            decided.notes.append(note)
        case 4 | 5:
            confirm(number, None, by, rng.choice(["single", "bulk"]), is_lead=is_lead)
        case 6:
            record_outcome(
                number, None, by, OutcomeUpdate(answer=note, resolved=rng.random() < 0.2)
            )
            decided.notes.append(note)
        case 7:
            record_response(number, None, by)
        case 8 if stored.state == "spam":
            restore(stored.messages.earliest("pk").pk, by)
        case 8:
            mark_as_spam(number, None, by)


@pytest.mark.parametrize("seed", range(12))
def test_a_ticket_is_its_events_and_loses_no_decision_or_text(seed, submit):
    rng, threads, decisions = random.Random(seed), [], {}
    for step in range(70):
        if step == 30:
            span = {"began": START, "until": datetime.now(UTC) + timedelta(days=1)}
            proposed = Incident.objects.create(theme="connectivity", customers=5, usual=0, **span)
            incidents.accept(proposed.pk, "lead")
        before = StoredTicket.objects.in_bulk()
        if not before or rng.random() < 0.45:
            # Out of order too, so that later tickets are counted again.
            threads.append(row := message(rng, step, threads, step + rng.randrange(-9, 1)))
            stored = submit(**row).ticket
            decisions.setdefault(stored.pk, Decisions()).messages.append(row["body"].strip())
            if was := before.get(stored.pk):
                spec = live.current.spec
                assert stored.has_unread_reply and stored.state != "confirmed"
                if stored.incident_id == was.incident_id:
                    assert rank(spec, stored.ticket.decision) <= rank(spec, was.ticket.decision)
                    assert stored.due_at <= was.due_at
        else:
            stored = rng.choice(list(before.values()))
            with suppress(FirstreadError):
                act(rng, step, stored, decisions[stored.pk])
        for stored in StoredTicket.objects.all():
            if stored.pk not in before or stored.revision != before[stored.pk].revision:
                decisions[stored.pk].check(stored)

    for stored in StoredTicket.objects.all():
        decisions[stored.pk].check(stored)
        columns, replayed = model_to_dict(stored, exclude=["snapshot"]), replay(stored)
        assert replayed == stored.ticket
        assert stored.revision == stored.events.count()
        stored.project(replayed)
        assert model_to_dict(stored, exclude=["snapshot"]) == columns


@pytest.mark.parametrize("seed", range(8))
def test_route_and_the_service_agree_on_each_message_as_it_comes(seed, submit):
    rng, rows, hours = random.Random(seed), [], 0
    for number in range(40):
        hours += rng.choice([1, 1, 1, 30, 200, 300])
        rows.append(message(rng, number, rows, hours))
    routed = firstread.load_desk("payments").route_many(rows, reader="given")
    assert {each.status for each in routed} == {"routed", "reply"}
    for row, routing in zip(rows, routed, strict=True):
        line, expected = line_of(submit(**row)), routing.to_dict()
        # A stored ticket's count also follows what replies do to earlier tickets; `route` has
        # printed those lines by then.
        was_recounted = StoredTicket.objects.filter(pk=line["number"], events__kind="recounted")
        names = ["status", "parent_id", "text"] if was_recounted else expected
        assert {name: line[name] for name in names} == {name: expected[name] for name in names}
