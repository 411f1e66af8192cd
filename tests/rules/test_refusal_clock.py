import pytest

from firstread.errors import FirstreadError
from firstread.message import Record
from firstread.reading import Reading
from firstread.rules.checks import find_dead_rules
from firstread.rules.rulebook import Rulebook

QUEUES = "{id: unsure, when: {topic: null}, queue: HUMAN}, {id: rest, queue: SHOP}"
OUTAGE = "{id: outage, when: {mentions: outage}, priority: urgent}"
ALL_LOW = f"{OUTAGE}, {{id: rest, priority: low}}"
BY_TOPIC = f"{OUTAGE}, {{id: known, when: {{topic: [order, refund]}}, priority: low}}"
WATCHED = "watched: {refund: {flag: maybe_refund}}"


@pytest.mark.parametrize(
    ("rules", "more", "hours"),
    [
        (ALL_LOW, "", 72),
        (BY_TOPIC, "", 24),
        (ALL_LOW, WATCHED, 1),
        (ALL_LOW, "refusal_clock: high", 4),
        (BY_TOPIC, "refusal_clock: low", 72),
        (ALL_LOW, f"{WATCHED}\nrefusal_clock: high", 4),
    ],
)
def test_a_refusal_has_a_clock_but_no_priority(shop, rules, more, hours):
    flags = "flag_rules: [{id: graded, when: {priority: {not: null}}}]"
    desk = shop(QUEUES, rules, f"{more}\n{flags}")
    for text, expected in ("Good morning to you", hours), ("There is an outage", 1):
        line = desk.route(text, reader="keywords")
        assert (line.queue, line.priority, line.sla_hours, line.flags) == ("HUMAN", None, None, ())
        assert (line.due_at - line.received).total_seconds() == expected * 3600


def test_a_reply_can_shorten_a_refusals_clock_from_when_it_came(shop):
    rows = [
        {"id": "1", "body": "Good morning", "received": "2026-03-02T09:00Z"},
        {"id": "2", "body": "It is an outage", "received": "2026-03-02T15:00Z", "parent_id": "1"},
    ]
    rows = [row | {"from": "ann@example.com"} for row in rows]
    _, reply = shop(QUEUES, ALL_LOW).route_many(rows, reader="keywords")
    assert (reply.queue, reply.due_at.isoformat()) == ("HUMAN", "2026-03-02T16:00:00+00:00")


@pytest.mark.parametrize(("more", "hours"), [("", 24), (WATCHED, 1)])
def test_a_refusal_for_an_ambiguous_device_takes_the_soonest_clock_of_any(shop, more, hours):
    rules = """{id: a, when: {device_family: [A, null]}, priority: low},
      {id: b, when: {device_family: B}, priority: normal}"""
    rulebook = Rulebook(shop(QUEUES, rules, f"devices: {{A: , B: }}\n{more}").spec)
    decision = rulebook.decide(Reading({"topic": "order"}, 1, "given"), Record(families=("A", "B")))
    assert (decision.queue, decision.due_hours) == ("HUMAN", hours)


@pytest.mark.parametrize(("more", "dead"), [("", 0), (WATCHED, 1)])
def test_a_priority_rule_that_only_times_refusals_is_not_dead(shop, more, dead):
    rules = f"{{id: no_topic, when: {{topic: null}}, priority: high}}, {ALL_LOW}"
    assert len(list(find_dead_rules(Rulebook(shop(QUEUES, rules, more).spec)))) == dead


def test_the_clock_must_be_a_priority(shop):
    with pytest.raises(FirstreadError, match="unknown priority 'hgh'; did you mean 'high'"):
        shop(QUEUES, more="refusal_clock: hgh")
