import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import firstread
from firstread.desk.folder import parse_desk, read_desk
from firstread.desk.source import Source
from firstread.errors import InputError
from firstread.rules.rulebook import Rulebook
from firstread.tickets.ledger import LineParser
from firstread.tickets.replay.engine import replay
from firstread.tickets.replay.report import as_json

PARSER = LineParser(read_desk("payments").spec)
START = datetime(2026, 9, 1, 9, tzinfo=UTC)
SHORT_LINE = (
    *("id", "status", "reason", "sender", "received", "customer_id", "serial", "text", "reading"),
    *("confidence", "runner_up", "reader", "desk_version", "queue", "priority", "sla_hours"),
    *("due_at", "flags", "repeat_count", "rule", "priority_rule", "why"),
)
EDITS = [
    ("billing_or_account}, queue: BILLING", "billing_or_account}, queue: FIELD_SWAP"),
    ("queue: [FIELD_SWAP, PAYMENTS_OPS]", "queue: [FIELD_SWAP, BILLING]"),
    ("P2: 8, P3: 24", "P2: 6, P3: 30"),
    ("confidence_below: 0.55", "confidence_below: 0.8"),
    ("      repeat_at_least: 3\n", "      repeat_at_least: 2\n"),
    ("connectivity, device_family: KIOSK-1", "connectivity, device_family: MX-40"),
    ("default_plan: standard", "default_plan: managed"),
    ("repeat_window_days: 30", "repeat_window_days: 7"),
    ("repeat_window_days: 30", "repeat_window_days: 80"),
]


def rules(desk="payments", edit=("", "")):
    text = read_desk(desk).source.text
    assert edit[0] in text
    return Rulebook(parse_desk(Source(Path("desk.yaml"), text.replace(*edit))).spec)


def random_rows(spec, count=300):
    chance = random.Random(8)
    for number in range(count):
        device = chance.randrange(8)
        yield {
            "id": f"T-{number}",
            "body": f"{chance.choice(['Please help', 'I want a refund', 'Urgent'])}, {number}",
            "received": (START + timedelta(hours=7 * number)).isoformat(),
            "confidence": chance.choice([0.3, 0.7, 1, 1]),
            "channel": chance.choice([None, "email", "phone"]),
            "plan": chance.choice([None, *spec.plans]),
            "serial": f"S-{device}",
            "device_family": [None, *spec.devices][device % (len(spec.devices) + 1)],
            **{name: chance.choice(fact.domain) for name, fact in spec.facts.items()},
        }


def routed(desk):
    loaded = firstread.load_desk(desk)
    routings = loaded.route_many(random_rows(loaded.spec), reader="given")
    return [json.loads(json.dumps(each.to_dict())) for each in routings if each.status == "routed"]


def tickets(lines, only=None):
    return [PARSER.recorded({k: line[k] for k in only or line}) for line in lines]


@pytest.fixture(scope="module")
def lines():
    return routed("payments")


@pytest.mark.parametrize("desk", ["payments", "inbox"])
@pytest.mark.parametrize("only", [None, SHORT_LINE])
def test_an_unchanged_desk_moves_nothing(desk, only):
    result = replay(tickets(routed(desk), only), rules(desk))
    assert result.counts["tickets"] > 250
    assert result.counts["moved"] == 0
    assert bool(result.notes) == bool(only)


@pytest.mark.parametrize("edit", EDITS)
def test_a_replay_moves_what_routing_afresh_would(lines, edit, tmp_path, payments_rules):
    (tmp_path / "desk.yaml").write_text(payments_rules.replace(*edit))
    pairs = list(zip(lines, routed(tmp_path), strict=True))
    counts = replay(tickets(lines), rules(edit=edit), rules()).counts
    fields = {"queues": "queue", "priorities": "priority", "flags": "flags"}
    assert counts["moved"] > 0
    if "confidence" not in edit[0]:
        for kind, field in fields.items():
            assert counts[kind] == sum(old[field] != new[field] for old, new in pairs), kind
        assert counts["clocks"] == sum(old["due_at"] != new["due_at"] for old, new in pairs)
    assert counts["newly_refused"] == sum(
        bool(old["priority"] and not new["priority"]) for old, new in pairs
    )


def test_a_new_costly_dispatch_is_counted_and_shown(lines):
    result = replay(tickets(lines), rules(edit=EDITS[0]))
    billed = [line["id"] for line in lines if line["queue"] == "BILLING"]
    (move,) = as_json(result)["costly_dispatches"]
    assert (move["from"], move["to"], move["count"]) == ("BILLING", "FIELD_SWAP", len(billed))
    assert [example["id"] for example in move["examples"]] == billed[:3]
    assert result.counts["costly_after"] - result.counts["costly_before"] == len(billed)
    assert result.counts["costly_added"] == len(billed)


def test_raised_and_lowered_priorities_are_counted_apart(lines):
    raising = "queue: [FIELD_SWAP, PAYMENTS_OPS]", "queue: [FIELD_SWAP, PAYMENTS_OPS, BILLING]"
    raised = replay(tickets(lines), rules(edit=raising))
    assert raised.counts["raised"] == raised.counts["sooner"] > 0
    assert raised.counts["lowered"] == raised.counts["costly_added"] == 0
    assert replay(tickets(lines), rules(edit=EDITS[1])).counts["lowered"] > 0


def test_lines_without_their_plan_give_the_same_clocks_against_the_old_desk(lines):
    whole, short = (
        replay(tickets(lines, only), rules(edit=EDITS[2]), rules()) for only in (None, SHORT_LINE)
    )
    assert short.counts == whole.counts
    assert "plan" in short.notes[0]


def test_an_unreadable_ticket_and_a_suspected_value_stay_as_they_were(lines):
    line = next(each for each in lines if each["queue"] == "BILLING")
    refusal = {"queue": "NEEDS_HUMAN_TRIAGE", "priority": None, "sla_hours": None, "due_at": None}
    flag = rules().spec.watched["tamper_or_security"].flag
    odd = [
        line | refusal | {"unreadable": "it is off-topic"},
        line | {"suspected": ["tamper_or_security"], "flags": [*line["flags"], flag]},
    ]
    odd[1]["due_at"] = None
    assert replay(tickets(odd) + tickets(odd, SHORT_LINE), rules()).counts["moved"] == 0


def test_a_ticket_can_be_tried_as_another_theme(lines):
    billed = tickets(line for line in lines if line["queue"] == "BILLING")
    moved = []
    for each in billed:
        reading = each.ticket.case.reading
        facts = {**reading.facts, "issue_category": "payment_decline"}
        moved.append(replace(each, new_reading=replace(reading, facts=facts)))
    (move,) = replay(moved, rules(), rules()).moves("queues")
    assert (move.after, move.count) == ("PAYMENTS_OPS", len(billed))


def test_a_theme_that_the_desk_lacks_is_reported(lines):
    line = lines[0] | {"reading": {"issue_category": "kettle"}}
    assert "kettle" in replay(tickets([line]), rules()).notes[0]


@pytest.mark.parametrize(
    "wrong", [{"received": "soon"}, {"received": "9999-12-31"}, {"reading": 3}, {"confidence": 7}]
)
def test_a_bad_line_is_refused(lines, wrong):
    with pytest.raises(InputError):
        PARSER.recorded(lines[0] | wrong)


@pytest.mark.parametrize(
    "odd",
    [
        {"id": ""},
        {"id": 7},
        {"received": "8 Sep 2026 14:30"},
        {"received": "1975-01-01T09:00:00Z"},
        {"confidence": "", "repeat_count": ""},
        {"outcome": {"exchanges": "many"}, "runner_up": []},
    ],
)
def test_a_line_that_another_program_wrote_is_replayed(lines, odd):
    assert replay(tickets([lines[0] | odd]), rules()).counts["tickets"] == 1
