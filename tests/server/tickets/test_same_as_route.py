import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from firstread import load_desk
from firstread.server.desks.live import live
from firstread.server.desks.readers import ServedGate
from firstread.server.tickets import routing
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.util.progress import Progress

ROOT = Path(__file__).parents[3]
SAMPLES = ROOT / "src/firstread/data/samples"
THEMES = ["connectivity"] * 4 + ["hardware_fault", "unclear", "tamper_or_security"]
OWN_WORDS = ("id", "status", "reason", "parent_id", "sender", "received", "text", "full_text")


def routed(inputs, reader="given", **options):
    lines = load_desk("payments").route_many(inputs, reader=reader, **options)
    return [line.to_dict() for line in lines]


def assert_same(exported, routed):
    """`route` shows a thread as it stood after each message, and the store as it stands now."""
    threads = {line["parent_id"] for line in routed if line["status"] == "reply"}
    assert len(exported) == len(routed)
    for ours, theirs in zip(exported, routed, strict=True):
        in_thread = theirs["status"] == "reply" or theirs["id"] in threads
        names = OWN_WORDS if in_thread else theirs
        assert {name: ours[name] for name in names} == {name: theirs[name] for name in names}
    for thread in threads:
        replies = [line for line in routed if line["parent_id"] == thread]
        last = max(reversed([r for r in replies if r["status"] == "reply"]), key=_arrival)
        assert last.items() <= exported[routed.index(last)].items()


def _arrival(line):
    return datetime.fromisoformat(line["received"])


def tickets(rng, count, minutes):
    start = datetime(2026, 9, 1, tzinfo=UTC)
    return [
        {
            "id": f"T-{number}",
            "body": f"Report {number}.",
            "from": f"shop{(device := rng.randrange(4))}@example.invalid",
            "serial": f"MX4-{device}",
            "device_family": "MX-40",
            "received": (start + timedelta(minutes=minutes(number))).isoformat(),
            "issue_category": rng.choice(THEMES),
        }
        for number in range(count)
    ]


@pytest.fixture
def unfiltered(monkeypatch):
    """Training the spam filter would take longer than all these tests."""
    monkeypatch.setattr("firstread.intake.gate.open_spam_model", lambda *_: None)
    monkeypatch.setattr(ServedGate, "spam_model", lambda _: None)


@pytest.mark.parametrize("mail", [ROOT / "tests/fixtures/mail", SAMPLES / "inbox.mbox"])
def test_mail_is_exported_as_route_prints_it(mail, command, monkeypatch, unfiltered):
    monkeypatch.setattr(routing, "_BATCH", 7)
    now = datetime(2027, 1, 1, tzinfo=UTC)
    clock = type("Clock", (), {"now": staticmethod(lambda zone: now)})
    monkeypatch.setattr("firstread.api.datetime", clock)
    monkeypatch.setattr("firstread.cli.tickets.datetime", clock)
    customers = SAMPLES / "customers.csv"
    result = command("import", mail, "--reader", "keywords", "--customers", customers)
    assert "messages:" in result.stdout, result.output
    lines = [json.loads(line) for line in command("export").stdout.splitlines()]
    assert_same(lines, routed(mail, "keywords", customers=customers))


@pytest.mark.parametrize("history_first", [True, False])
def test_varied_tickets_and_their_history_in_either_order(history_first, table, imported, exported):
    rng, spec = random.Random(0), live.current.spec
    minutes = rng.sample(range(60 * 1440), 240)
    rows = [
        row
        | {name: rng.choice(fact.domain) for name, fact in spec.facts.items()}
        | {"plan": rng.choice([*spec.plans]), "device_family": rng.choice([*spec.devices])}
        for row in tickets(rng, 240, minutes.__getitem__)
    ]
    history, new = table("history.jsonl", rows[200:]), table("tickets.jsonl", rows[:200])
    for path in (history, new) if history_first else (new, history):
        imported(path, history=path == history)
    lines = exported()
    assert {line["queue"] for line in lines} == {*spec.queues, spec.refusal}
    assert_same(lines, routed(new, history=history))


@pytest.mark.parametrize("seed", range(4))
def test_ties_replies_and_duplicates_survive_any_batch_size(
    seed, table, imported, exported, monkeypatch
):
    rng = random.Random(seed)
    monkeypatch.setattr(routing, "_BATCH", [1, 3, 16, 256][seed])
    rows = tickets(rng, 40, lambda _: rng.randrange(12) * 1440)
    for number, row in enumerate(rng.sample(rows, 8)):
        later = (_arrival(row) + timedelta(hours=1)).isoformat()
        reply = {"body": f"Any news {number}?", "parent_id": row["id"], "received": later}
        rows.append(row | {"id": f"again-{number}"} | (reply if number % 2 else {}))
    rows.append({"id": "broken", "body": "No facts."})
    rng.shuffle(rows)
    imported(path := table("tickets.jsonl", rows))
    assert_same(exported(), routed(path))


@pytest.mark.parametrize("first_id", [{"message_id": "one@shop"}, {}])
def test_a_reply_that_cites_a_duplicate_joins_the_originals_ticket(
    first_id, table, imported, exported
):
    mail = {"from": "dee@example.invalid", "issue_category": "connectivity", "body": "Offline."}
    rows = [
        mail | {"received": "2026-09-01T09:00Z"} | first_id,
        mail | {"received": "2026-09-01T09:01Z", "message_id": "two@shop"},
        mail | {"received": "2026-09-01T12:00Z", "parent_id": "two@shop", "body": "Any news?"},
    ]
    imported(path := table("tickets.jsonl", rows))
    assert [line["status"] for line in routed(path)] == ["routed", "duplicate", "reply"]
    assert_same(exported(), routed(path))


@pytest.mark.parametrize("seed", range(4))
def test_several_imports_in_any_order_end_as_one_run(seed, table, imported, exported, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(routing, "_BATCH", rng.choice([2, 5, 256]))
    minutes = rng.sample(range(120 * 1440), 60)
    rows = tickets(rng, 60, minutes.__getitem__)
    # Five are in the history too.
    history = table("history.jsonl", rows[40:])
    parts = [table(f"{part}.jsonl", rows[part * 15 : part * 15 + 15]) for part in range(3)]
    for path in rng.sample([*parts, history], 4):
        imported(path, history=path == history)
    lines = sorted(exported(), key=lambda line: int(line["id"][2:]))
    assert_same(lines, routed(parts, history=history))


@pytest.mark.parametrize("history_first", [True, False])
def test_one_file_as_both_history_and_tickets_is_routed_and_counts_once(
    history_first, table, imported, exported
):
    same = {"serial": "MX4-1", "issue_category": "connectivity"}
    rows = [row | same for row in tickets(random.Random(0), 3, lambda _: 0)]
    path = table("tickets.jsonl", rows)
    imported(path, history=history_first)
    imported(path, history=not history_first)
    assert [line["repeat_count"] for line in exported()] == [1, 2, 3]
    assert_same(exported(), routed(path, history=path))


def test_an_export_serves_as_history_as_it_does_for_route(table, imported, exported):
    past = {"serial": "MX4-1", "received": "2026-09-01", "issue_category": "connectivity"}
    extras = [{}, {"confidence": 0.1}, {"status": "reply"}, {"queue": "NEEDS_HUMAN_TRIAGE"}]
    history = table("h.jsonl", [past | e for e in [*extras, {"flags": ["matched_by_text"]}]])
    new = table("new.jsonl", [past | {"body": "Offline.", "received": "2026-09-02"}])
    imported(history, history=True)
    imported(new)
    assert exported()[0]["repeat_count"] == 3
    assert_same(exported(), routed(new, history=history))


def test_a_history_file_that_has_grown_adds_only_its_new_rows(table, imported):
    past = {"serial": "MX4-1", "received": "2026-09-01", "issue_category": "connectivity"}
    imported(table("history.jsonl", [past] * 2), history=True)
    assert imported(table("history.jsonl", [past] * 3), history=True).already_stored == 2
    assert StoredTicket.objects.count() == 3


def test_a_desks_own_history_counts_once_even_if_it_is_imported_too(own_desk, imported, submit):
    path = own_desk() / "history.csv"
    path.write_text("serial,received,issue_category\nMX4-1,2026-09-01,connectivity\n")
    live.refresh()
    ticket = submit(serial="MX4-1", received="2026-09-02").ticket
    assert ticket.ticket.repeat_count == 2
    imported(path, history=True)
    assert submit(serial="MX4-1", received="2026-09-03").ticket.ticket.repeat_count == 3


def test_history_keeps_outcomes_and_starts_no_clock(table, imported, command):
    past = {"serial": "MX4-1", "received": "2026-09-01", "issue_category": "connectivity"}
    outcome = {"exchanges": 4, "remedy": "refund", "lost": True, "hours_to_resolve": 30}
    rows = [past | {"outcome": outcome}, past | {"outcome": {"remedy": "cake"}}]
    imported(table("h.jsonl", [*rows, past | {"received": ""}]), history=True)
    kept, bad, timeless = map(json.loads, command("export").stdout.splitlines())
    assert outcome.items() <= kept["outcome"].items()
    assert (kept["state"], kept["due_at"]) == ("history", None)
    stored = StoredTicket.objects.get()
    assert stored.resolved_at - stored.received == timedelta(hours=30)
    assert "the outcome's remedy" in bad["reason"]
    assert "no received time" in timeless["reason"]


def test_importing_again_retries_what_the_reader_failed_on(table, imported, unfiltered):
    path = table("tickets.jsonl", [{"body": "The printer is jammed.", "plan": "priority"}])
    assert imported(path).statuses == {"failed": 1}
    live.open(None, "keywords", Progress())
    assert imported(path).statuses == {"routed": 1}
    assert imported(path).already_stored == StoredMessage.objects.count() == 1
