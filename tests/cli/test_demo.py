"""The sample mailbox springs the traps that its X-Sample-Trap headers promise."""

import json
import mailbox
from contextlib import closing

import pytest

from firstread import load_desk
from firstread.data import SAMPLES
from firstread.desk.examples import read_examples
from firstread.reading import Reading

MAILBOX, CUSTOMERS = SAMPLES / "inbox.mbox", SAMPLES / "customers.csv"
DESK = load_desk("payments")
with closing(mailbox.mbox(MAILBOX, create=False)) as box:
    MAILS = {mail["Message-ID"].strip("<>").partition("@")[0]: mail for mail in box}


class HeaderReader:
    """Takes the right reading from X-Sample-Reading, which no real reader sees."""

    name = "given"

    def read(self, messages):
        mails = (MAILS[message.message_id.partition("@")[0]] for message in messages)
        values = (mail["X-Sample-Reading"] or '["unclear", null, "none", null]' for mail in mails)
        facts = (dict(zip(DESK.spec.facts, json.loads(each), strict=True)) for each in values)
        return [Reading(each, 1.0, self.name) for each in facts]


@pytest.fixture(scope="module")
def routings():
    routed = DESK.route_many(MAILBOX, reader=HeaderReader(), customers=CUSTOMERS)
    return dict(zip(MAILS, routed, strict=True))


def test_no_sample_is_a_training_example(routings):
    examples = {example.text for example in read_examples(DESK.folder)}
    assert not examples & {routing.text for routing in routings.values()}


def test_the_samples_reach_every_queue(routings):
    queues = {routing.queue for routing in routings.values()}
    assert queues == {*DESK.spec.queues, DESK.spec.refusal, None}


TRAPS = {
    "a claimed plan gains nothing": ("T-01", "FIELD_SWAP", "P2", 8),
    "loose plastic is a tamper": ("T-06", "FRAUD_RISK", "P1", 1),
    "no van for the merchant's phone": ("T-09", "CERT_INTEGRATION", "P3", 72),
    "an offline kiosk needs a visit": ("T-10", "FIELD_SWAP", "P2", 4),
    "too vague to route": ("T-12", "NEEDS_HUMAN_TRIAGE", None, None),
    "a phone has no profile to push": ("T-16", "CERT_INTEGRATION", "P3", 72),
    "a part that the device lacks": ("T-18", "FIELD_SWAP", "P2", 24, "verify_device"),
    "a stranger who is cash only": ("T-19", "TIER1_REMOTE", "P1", 4, "unknown_customer"),
    "a second outage stays remote": ("T-22", "TIER1_REMOTE", "P3", 24),
    "another family than the record's": ("T-25", "FIELD_SWAP", "P2", 8, "verify_device"),
    "a third outage books a van": ("T-41", "FIELD_SWAP", "P2", 8),
    "a third paper ticket does not": ("T-43", "TIER1_REMOTE", "P3", 72, "repeat_contact"),
    "a reply makes its ticket urgent": ("reply", "FIELD_SWAP", "P1", 4),
    "a card number is flagged": ("card-number", "PAYMENTS_OPS", "P2", 8, "payment_data_masked"),
    "a quoted serial is flagged": ("stranger", "TIER1_REMOTE", "P3", 72, "matched_by_text"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_each_trap_is_routed_as_the_rules_say(routings, trap):
    id, *expected = TRAPS[trap]
    got = routings[id]
    assert [got.queue, got.priority, got.sla_hours, *got.flags] == expected


@pytest.mark.parametrize(
    ("id", "serial"),
    [
        ("T-13", "MX4-630592"),
        ("T-47", "CX2-417306"),
        ("T-20", "PT9-472859"),
        ("T-37", "KS1-847215"),
        ("forward", "PT9-681430"),
    ],
)
def test_the_customer_list_gives_the_device(routings, id, serial):
    assert routings[id].serial == serial


def test_what_is_no_new_ticket_is_not_routed_as_one(routings):
    assert {id: each.status for id, each in routings.items() if each.status != "routed"} == {
        "reply": "reply",
        "redelivery": "duplicate",
        "out-of-office": "held",
        "bounce": "held",
    }
    assert routings["T-41"].repeat_count == 3


def test_the_demo_with_the_local_reader_holds_the_spam_too(cli):
    """Slow, since it trains the default reader. Leave it out with -k "not local_reader"."""
    done = cli("demo", "--table", env={"COLUMNS": "200"})
    assert done.returncode == 0, done.stderr
    tally = done.stdout.splitlines()[-1]
    assert tally.startswith(f"{len(MAILS)} messages:")
    assert all(part in tally for part in ("4 held", "1 reply", "1 duplicate"))
    assert "4111 1111" not in done.stdout
