import json
import random
import re

import pytest

from firstread import load_desk
from firstread.api import check_desk
from firstread.desk.examples import read_examples
from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.review.apply import revert
from firstread.review.folder import ChangeLog
from firstread.review.themes.topics import TopicFinder
from firstread.topics import clusters
from firstread.topics.quotes import SafeText
from tests.review.desks import NOW
from tests.review.themes.tickets import (
    CALENDARS,
    EXPORTS,
    USUAL,
    VAGUE,
    VOUCHERS,
    add,
    changes,
    reasons,
    usual_month,
    waiting,
)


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
    theme = made.theme
    assert re.fullmatch("[a-z_]*vouchers[a-z_]*", theme)
    assert len(made.evidence["tickets"]) == len(VOUCHERS)
    assert check_desk(inbox.folder) == []
    written = read_desk(inbox.folder).spec.main.values[theme]
    assert "gift vouchers" in written.description
    assert list(written.tickets) == made.evidence["tickets"]
    routed = load_desk(inbox.folder).route("Are gift vouchers possible?", reader="keywords")
    assert (routed.queue, routed.priority) == ("billing", "high")
    assert inbox.route(theme, "We have had data loss").priority == "critical"


def test_the_local_reader_learns_a_new_theme_though_the_desk_quotes_nobody(inbox):
    with_examples(inbox)
    usual_month(inbox)
    refused(inbox, VOUCHERS, sent_to="billing")
    report = inbox.review()
    routed = load_desk(inbox.folder).route("Could my shop offer gift vouchers at Easter?")
    assert (routed.reading["topic"], routed.queue) == (
        changes(report, "create")[0].theme,
        "billing",
    )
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


def test_a_theme_with_no_known_queue_waits_and_then_stays_with_people_until_they_choose(payments):
    refused(payments, VOUCHERS)
    before = payments.text
    (change,) = waiting(payments.review())
    assert (payments.text, change.judge["outcome"]) == (before, "unable-to-judge")
    assert "where it goes" in change.why
    payments.accept(change, name="vouchers")
    assert payments.route("vouchers").queue == "NEEDS_HUMAN_TRIAGE"
    add(payments, "vouchers", VOUCHERS, "2026-10", sent_to="BILLING", exchanges=5)
    october = list(payments.lines)
    add(payments, "vouchers", VOUCHERS, "2026-11", sent_to="TIER1_REMOTE")
    (stale,) = payments.review("2026-10", dry_run=True).proposals
    assert (stale.status, stale.judge["outcome"]) == ("held", "dissent")
    payments.lines = october
    payments.review("2026-10")
    routed = payments.route("vouchers")
    assert (routed.queue, routed.priority) == ("BILLING", "P2")
    assert check_desk(payments.folder) == []


@pytest.mark.parametrize(("queue", "expected"), [(None, "Gift cards: all"), ("Billing", "billing")])
def test_a_lead_names_the_theme_and_its_queue(inbox, queue, expected):
    with_examples(inbox)
    refused(inbox, VOUCHERS, exchanges=5)
    before, (change,) = inbox.text, waiting(inbox.review())
    made = inbox.accept(change, name=" Gift  cards: all ", queue=queue)
    routed = inbox.route("Gift cards: all")
    assert (routed.queue, routed.priority) == (expected, "high")
    assert change.theme not in inbox.text + made.summary + " ".join(made.described)
    assert "Gift cards: all" in {
        each.facts["topic"] for each in read_examples(read_desk(inbox.folder))
    }
    assert check_desk(inbox.folder) == []
    assert waiting(inbox.review()) == []
    revert(inbox.folder, made.id, by="ann", now=NOW)
    assert inbox.text == before


def test_a_bad_name_or_queue_is_refused_and_the_proposal_still_waits(inbox):
    refused(inbox, VOUCHERS)
    (change,) = waiting(inbox.review())
    for amendment, cause in [
        ({"name": " "}, "needs a name"),
        ({"name": "x" * 81}, "at most 80"),
        ({"name": "a\x1bb"}, "needs a name"),
        ({"name": "BILLING"}, "has, or once had, the name billing"),
        ({"queue": "biling"}, "did you mean 'billing'"),
    ]:
        with pytest.raises(InputError, match=cause):
            inbox.accept(change, **amendment)
    assert inbox.accept(change).status == "applied"


def test_samples_are_shown_and_never_written(inbox):
    refused(inbox, VOUCHERS)
    (proposal,) = inbox.review().to_dict()["proposals"]
    assert len(samples := {each["text"] for each in proposal["samples"]}) == 5
    assert samples <= set(VOUCHERS)
    assert not any(text.encode() in b"".join(inbox.files().values()) for text in VOUCHERS)


def test_a_waiting_theme_is_made_once_people_have_shown_where_it_goes(inbox):
    refused(inbox, VOUCHERS)
    (first,) = waiting(inbox.review())
    assert first.id in inbox.review().proposals[0].why
    inbox.lines = [line | {"sent_to": "billing"} for line in inbox.lines]
    (made,) = changes(inbox.review(), "create")
    logged = [(change.id, change.status) for change in ChangeLog(inbox.folder).changes()]
    assert logged == [(first.id, "superseded"), (made.id, "applied")]


def test_a_mixed_pile_waits_even_if_people_sent_it_all_to_one_queue(inbox, monkeypatch):
    usual_month(inbox)
    refused(inbox, [*VOUCHERS, *EXPORTS, *CALENDARS], sent_to="billing")
    monkeypatch.setattr(clusters, "by_words", lambda texts, _: [list(range(len(texts)))])
    monkeypatch.setattr(TopicFinder, "_checked", lambda _, group, total: group)
    report = inbox.review()
    (change,) = waiting(report)
    assert (changes(report, "create"), change.judge["outcome"]) == ([], "dissent")
    assert change.why == "nothing shows that its tickets are about one matter"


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


def test_a_cluster_that_people_scattered_waits(inbox):
    for text, queue in zip(VOUCHERS, [*USUAL, *USUAL], strict=False):
        refused(inbox, [text], sent_to=queue)
    (change,) = waiting(inbox.review())
    assert change.judge["outcome"] == "dissent"
    assert "2 of the 7 tickets on it that people have routed went to bug" in change.judge["detail"]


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
