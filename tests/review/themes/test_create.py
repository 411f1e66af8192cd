import json
import random

import pytest

from firstread import load_desk
from firstread.api import check_desk
from firstread.desk.folder import read_desk
from firstread.topics.quotes import SafeText
from tests.review.themes.tickets import USUAL, VAGUE, VOUCHERS, add, changes, reasons, usual_month


def refused(bench, texts, month="2026-09", **outcome):
    add(bench, "unclear", texts, month, **outcome)


def with_examples(bench):
    rows = [
        {"body": f"{text} {n}", "topic": theme}
        for theme, texts in USUAL.items()
        for text in texts
        for n in range(4)
    ]
    rows += [{"body": text, "topic": "unclear"} for text in VAGUE * 2]
    (bench.folder / "examples.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_a_new_topic_goes_where_people_sent_it_with_the_severity_that_it_revealed(inbox):
    usual_month(inbox)
    refused(inbox, VAGUE * 3)
    refused(inbox, VOUCHERS, sent_to="billing", exchanges=5)
    (made,) = changes(inbox.review(), "create")
    assert made.theme == "gift_vouchers"
    assert len(made.evidence["tickets"]) == len(VOUCHERS)
    assert check_desk(inbox.folder) == []
    written = read_desk(inbox.folder).spec.main.values["gift_vouchers"]
    assert "gift vouchers" in written.description
    assert list(written.tickets) == made.evidence["tickets"]
    routed = load_desk(inbox.folder).route("Are gift vouchers possible?", reader="keywords")
    assert (routed.queue, routed.priority) == ("billing", "high")
    assert inbox.route("gift_vouchers", "We have had data loss").priority == "critical"


def test_the_local_reader_learns_a_new_theme_though_the_desk_quotes_nobody(inbox):
    with_examples(inbox)
    usual_month(inbox)
    refused(inbox, VOUCHERS, sent_to="billing")
    report = inbox.review()
    routed = load_desk(inbox.folder).route("Could my shop offer gift vouchers at Easter?")
    assert (routed.reading["topic"], routed.queue) == ("gift_vouchers", "billing")
    everything = b" ".join(inbox.files().values()).decode().casefold()
    for private in ("okafor", "priya", "mill", "48213", "zebra", "sell gift vouchers through"):
        assert private not in everything
    assert "redeem" not in json.dumps(report.record())


def test_a_second_review_of_the_month_creates_nothing_more(inbox):
    usual_month(inbox)
    refused(inbox, VOUCHERS, sent_to="billing")
    inbox.review()
    refused(inbox, VOUCHERS, "2026-10", sent_to="billing")
    usual_month(inbox, "2026-10")
    assert changes(inbox.review(), "create") == changes(inbox.review("2026-10"), "create") == []


def test_a_theme_with_no_known_queue_stays_with_people_until_they_choose_one(payments):
    refused(payments, VOUCHERS)
    payments.review()
    assert payments.route("gift_vouchers").queue == "NEEDS_HUMAN_TRIAGE"
    add(payments, "gift_vouchers", VOUCHERS, "2026-10", sent_to="BILLING", exchanges=5)
    payments.review("2026-10")
    routed = payments.route("gift_vouchers")
    assert (routed.queue, routed.priority) == ("BILLING", "P2")
    assert check_desk(payments.folder) == []


def test_a_desk_with_a_queue_for_each_theme_gets_another(inbox):
    refused(inbox, VOUCHERS)
    inbox.review()
    assert inbox.route("gift_vouchers").queue == "gift_vouchers"


def test_a_cluster_under_the_floor_is_reported_with_both_numbers(inbox):
    refused(inbox, VOUCHERS[:4])
    report = inbox.review()
    assert report.changes == []
    assert (4, 5) in [(v.have, v.need) for v in report.verdicts if v.theme is None]


def test_a_large_vague_pile_is_reported_and_makes_nothing(inbox):
    usual_month(inbox)
    refused(inbox, [*VAGUE, "Can someone ring about my account?"] * 8)
    report = inbox.review()
    assert changes(report, "create") == []
    assert "40 refused or unclassified tickets, and no cluster" in reasons(report, None)


def test_unsure_readings_of_a_known_topic_make_nothing(inbox):
    usual_month(inbox)
    refused(
        inbox, [f"The invoice price is off, says {who}" for who in ["ann", "bob", "cy", "di", "ed"]]
    )
    report = inbox.review()
    assert changes(report, "create") == []
    assert "already knows" in reasons(report, None)


def test_a_cluster_that_people_scattered_makes_nothing(inbox):
    for text, queue in zip(VOUCHERS, [*USUAL, *USUAL], strict=False):
        refused(inbox, [text], sent_to=queue)
    assert "different queues" in reasons(inbox.review(), None)


def test_a_language_is_not_a_topic(inbox):
    with_examples(inbox)
    endings = "ce matin", "depuis hier", "chez nous", "encore une fois", "cette semaine"
    refused(inbox, [f"Bonjour, nous avons un souci avec votre logiciel {e}" for e in endings])
    assert "a language" in reasons(inbox.review(), None)


@pytest.mark.parametrize("seed", range(10))
def test_no_name_address_or_number_is_a_phrase_however_often_it_comes(seed):
    dice = random.Random(seed)
    private = ["Dee Okafor said so", "at 12 mill road, leeds", "dee@okafor.example", "AB-4821"]
    texts = [" ".join(dice.sample(["the gift vouchers", *private], 5)) for _ in range(8)]
    quotable = SafeText(texts)
    phrases = quotable.phrases([])
    assert phrases[0] == "gift vouchers"
    written = " ".join([*phrases, *quotable.fragments()]).replace(",", "").split()
    assert set(written) <= {"the", "gift", "vouchers", "said", "so", "at"}
