import json
import re

import pytest

from firstread import load_desk
from firstread.evaluation.rulebook_text import RulebookText
from firstread.util.statistics import Rate
from tests.llm.fake_provider import error

FACTS = {"issue_category": "connectivity", "confidence": 0.9}
RIGHT = FACTS | {"queue": "TIER1_REMOTE", "priority": "P3", "sla_hours": 72, "verify_device": False}


def record_in(request):
    prompt = request.body["messages"][-1]["content"]
    return json.loads(re.search("<record>(.*)</record>", prompt)[1])


@pytest.fixture
def raw(provider, desk_with, write):
    def run(*rows, edits=()):
        return load_desk(desk_with(*edits)).evaluate(write(*rows), reader="given", raw=True).raw

    return run


def test_the_recheck_is_scored_beside_the_llms_own_routing(raw, provider, row):
    refusal = {"queue": "NEEDS_HUMAN_TRIAGE", "priority": None, "sla_hours": None}
    replies = {
        "right": RIGHT,
        "mended": RIGHT | {"priority": "P9"},
        "spoilt": RIGHT | {"issue_category": "integration"},
        "vague": RIGHT | refusal | {"issue_category": "unclear"},
    }
    provider.play(lambda request: replies[request.ticket])
    scores = raw(*(row("unclear" if t == "vague" else "connectivity", body=t) for t in replies))
    assert scores.raw["all_correct"] == scores.rechecked["all_correct"] == Rate(3, 4)
    assert (scores.mended, scores.spoilt, scores.unanswered) == (1, 1, 0)


def test_plan_device_and_priors_are_sent_and_nothing_that_names_anyone(raw, provider, row):
    provider.play(RIGHT)
    who = {"from": "Dee Jones <dee@shop.invalid>", "customer_id": "CM-7741", "serial": "CX2-998877"}
    # The first is on 2 September in the desk's zone.
    times = {"T-551": "2026-09-01T23:30:00+00:00", "T-552": "2026-09-04T23:30:00+00:00"}
    vip = "  - {id: vip, when: {customer_id: [CM-7741, CM-7742]}, priority: P1}\n"
    rows = (row("connectivity", id=id, received=at, **who) for id, at in times.items())
    raw(*rows, edits=[("priority_rules:\n", f"priority_rules:\n{vip}")])
    assert record_in(provider.requests[-1]) == {
        "plan": "standard",
        "device_family": "CX-200",
        "priors": [{"issue_category": "connectivity", "days_ago": 3}],
        "check_1": True,
    }
    sent = "".join(request.text for request in provider.requests)
    assert "if the record's check_1 is true: P1" in sent
    assert not re.search("Jones|shop.invalid|CM-774|998877|T-55", sent)


def test_the_recheck_has_the_priors_that_the_llm_was_given(raw, provider, row):
    provider.play(lambda r: RIGHT if r.ticket == "3" else RIGHT | {"issue_category": "integration"})
    days = (row("connectivity", body=n, serial="S1", received=f"2026-09-0{n}") for n in "123")
    assert raw(*days).mended == 1


def test_a_failed_call_is_a_miss_on_both_sides(command, provider, desk_with, write, row):
    provider.play(error(400))
    common = "--desk", desk_with(), "--reader", "given", "--raw", "--save", "a.json"
    done = command("eval", write(row("connectivity")), *common)
    assert done.code == 1
    assert "a miss for both: 1 row" in done.out
    assert "the LLM did not read it" in done.err
    assert "rechecked all-correct" in command("compare", "a.json", "a.json").out


def test_the_payments_rulebook_has_its_rules_in_order(payments):
    text = RulebookText(payments.spec).text
    lines = [
        "same JSON object: queue, priority, sla_hours, verify_device",
        "if issue_category is tamper_or_security: FRAUD_RISK",
        "if your confidence is below 0.55: NEEDS_HUMAN_TRIAGE",
        "is not consumable_supply and the repeat count is at least 3",
        "if issue_category is hardware_fault and device_family is SOFT-1: CERT_INTEGRATION",
        "if taking_payments is false, or if queue is FRAUD_RISK: P1",
        "standard: P1 = 4, P2 = 24, P3 = 72",
        "MX-40: lacks ethernet; escalation queue FIELD_SWAP",
        "from 0 to 30 days ago",
    ]
    assert re.search(".*".join(map(re.escape, lines)), text, re.S)


def test_the_inbox_rulebook_explains_its_phrases_and_has_no_devices():
    text = RulebookText(load_desk("inbox").spec).text
    for words in ("if topic is bug: bug", "[data loss; ", "outside any of [", "any ending"):
        assert words in text
    assert "## devices" not in text
    assert "repeat count" not in text
