from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import firstread
from firstread.rules import conditions
from firstread.tickets import threads

DESK = firstread.load_desk("payments")
THEMES = list(DESK.spec.main.values)


def row(hour, label="connectivity", **fields):
    received = datetime(2026, 9, 8) + timedelta(hours=hour)
    usual = {"id": f"T{hour}", "from": "dee@cafe.test", "body": f"Words {hour}"}
    record = {"serial": "S1", "plan": "priority", "device_family": "MX-40"}
    return usual | record | {"label": label, "received": received} | fields


def route(*rows, desk=DESK, **options):
    return desk.route_many(rows, reader="given", **options)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"parent_id": "T0"}, "reply"),
        ({"id": "T0"}, "reply"),
        ({"references": "<ours@desk> <m@cafe>"}, "reply"),
        ({"id": "T0", "from": "al@cafe.test", "customer_id": "C1"}, "reply"),
        ({"subject": "Re: Offline"}, "routed"),
        ({"parent_id": "T0", "from": "x@else.test"}, "routed"),
        ({"parent_id": "T0", "customer_id": "C2"}, "routed"),
        ({"parent_id": "T0", "received": "2026-11-01"}, "routed"),
    ],
)
def test_only_the_same_customer_in_an_open_thread_joins_it(fields, status):
    first = row(0, subject="Offline", message_id="<m@cafe>", customer_id="C1")
    _, second = route(first, row(1, **fields))
    assert (second.status, second.parent_id) == (status, "T0" if status == "reply" else None)


def test_a_reply_never_counts_as_a_repeat():
    routings = route(row(0), row(1), row(2, parent_id="T1"), row(3, parent_id="T2"), row(4))
    assert [each.repeat_count for each in routings] == [1, 2, 2, 2, 3]
    assert [each.queue for each in routings] == ["TIER1_REMOTE"] * 4 + ["FIELD_SWAP"]


def test_a_reply_that_reveals_a_tamper_is_due_from_when_it_came():
    _, reply, later = route(row(0), row(1, "tamper_or_security", parent_id="T0"), row(2))
    assert (reply.queue, reply.priority) == ("FRAUD_RISK", "P1")
    assert reply.due_at == reply.received + timedelta(hours=2)
    assert later.repeat_count == 1


def test_a_reply_can_explain_a_refused_ticket():
    first, reply = route(row(0, "unclear"), row(1, "billing_or_account", parent_id="T0"))
    assert (reply.queue, reply.due_at) == ("BILLING", first.due_at)


@pytest.mark.parametrize(("named", "serial"), [("MX4-000002", "MX4-000002"), ("PT9-000003", None)])
def test_a_reply_can_say_which_candidate_was_meant(tmp_path, named, serial):
    devices = "MX-40,MX4-000001", "MX-40,MX4-000002", "PT-9,PT9-000003"
    lines = [f"C,dee@cafe.test,managed,{device}" for device in devices]
    (customers := tmp_path / "c.csv").write_text("\n".join(["id,email,plan,family,serial", *lines]))
    bare = {"serial": None, "device_family": None}
    rows = row(0, device_family_stated="MX-40", **bare), row(1, id="T0", body=named, **bare)
    _, reply = route(*rows, customers=customers)
    assert (reply.serial, "ambiguous_device" in reply.flags) == (serial, not serial)


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "desk.yaml").write_text("""
name: shop
main_fact: topic
facts: {topic: {values: {outage: , legal: }}}
watched: {legal: {flag: maybe_legal}}
queues: {ops: {}, lawyers: {}}
refusal: HUMAN
priorities: [high, low]
plans: {priority: {hours: {high: 1, low: 9}}}
default_plan: priority
devices: {MX-40: {}}
queue_rules: [{id: law, when: {topic: legal}, queue: lawyers}, {id: rest, queue: ops}]
priority_rules: [{id: down, when: {topic: outage}, priority: high}, {id: calm, priority: low}]
flag_rules: [{id: leaving, when: {mentions: cancel}}]
""")
    return firstread.load_desk(tmp_path)


def test_a_watched_value_takes_the_queue_but_does_not_lower_the_priority(shop):
    _, reply = route(row(0, "outage"), row(1, "legal", id="T0"), desk=shop)
    assert (reply.queue, reply.priority) == ("lawyers", "high")


def test_a_long_thread_is_not_searched_again_for_each_reply(shop, monkeypatch):
    searched, split = [], conditions.words_with_stops
    monkeypatch.setattr(conditions, "words_with_stops", lambda t: searched.append(t) or split(t))
    bodies = [f"Any news, take {n}? " * 9 for n in range(200)]
    bodies[5] = "We may cancel"
    *_, last = route(*(row(n, "outage", id="T0", body=b) for n, b in enumerate(bodies)), desk=shop)
    assert last.flags == ("leaving",)
    assert max(searched.count(body.strip()) for body in bodies[1:]) <= 2


def test_a_full_thread_is_continued_in_a_new_ticket(monkeypatch):
    monkeypatch.setattr(threads, "THREAD_CHARACTERS", 10)
    routings = route(*(row(n, id="T0") for n in range(5)))
    assert [each.status for each in routings] == ["routed", "reply", "reply", "routed", "reply"]


messages = st.fixed_dictionaries(
    {
        "label": st.sampled_from([*THEMES, "no such theme"]),
        "from": st.sampled_from(["dee@cafe.test", "al@farm.test", None]),
        "body": st.sampled_from(["Offline", "Any news?", ""]),
        "subject": st.sampled_from(["", "", "Automatic reply: away"]),
        "parent_id": st.sampled_from([None, "T0", "T1"]),
        "taking_payments": st.sampled_from([None, True, False]),
        "confidence": st.sampled_from([0.3, 1]),
    }
)
runs = st.lists(messages, min_size=1, max_size=8).map(
    lambda run: [
        row(n, received=datetime(2026, 9, 8, 9, 4 * n), **each) for n, each in enumerate(run)
    ]
)


@settings(max_examples=50)
@given(runs, st.randoms(use_true_random=False))
def test_the_order_of_the_input_changes_no_result(rows, random):
    def results(rows):
        return {r.id: r.status if r.status == "failed" else r for r in route(*rows)}

    assert results(random.sample(rows, len(rows))) == results(rows)


@settings(max_examples=50)
@given(runs)
def test_every_message_ends_in_one_status_and_says_why(rows):
    routings = route(*rows)
    assert [each.id for each in routings] == [each["id"] for each in rows]
    for each in routings:
        assert (each.reason is None) == (each.status == "routed")
        assert (each.queue is None) == (each.status in ("held", "duplicate", "failed"))


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(THEMES), messages), min_size=2, max_size=6))
def test_a_reply_never_delays_a_ticket_or_lowers_its_priority(thread):
    routings = route(
        *(
            row(n, theme, id="T0", **{key: said[key] for key in ("taking_payments", "confidence")})
            for n, (theme, said) in enumerate(thread)
        )
    )
    assert {(each.status, each.repeat_count) for each in routings[1:]} == {("reply", 1)}
    ranks = [(*DESK.spec.priorities, None).index(each.priority) for each in routings]
    for values in (ranks, [each.due_at for each in routings]):
        assert values == sorted(values, reverse=True)


def test_a_reply_that_names_only_the_device_keeps_the_customer():
    _, reply = route(row(0, customer_id="C1", serial=None), row(1, parent_id="T0", serial="S9"))
    assert (reply.customer_id, reply.serial) == ("C1", "S9")
