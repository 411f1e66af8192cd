from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from firstread.connectors.base import Comment
from firstread.review.grades import answer_kind
from firstread.review.monthly import run_review
from firstread.review.periods import Window
from firstread.server.desks.live import live
from firstread.server.review.ledger import periods_of
from firstread.server.sync.exchanges import exchanges
from firstread.server.sync.history import HelpdeskHistory
from firstread.server.sync.history_import import import_history
from firstread.server.sync.once import sync_once
from firstread.server.tickets.models import StoredTicket
from firstread.util.progress import Progress
from tests.server.sync.fakes import Helpdesk

START = datetime(2026, 9, 1, tzinfo=UTC)
ORDER, SENT = "We need more paper rolls, please.", "Twenty rolls are on their way."


def count(*lines, hours_apart=2):
    """Each line starts with who wrote it: customer, agent, private note or robot."""
    comments = [
        Comment(str(n), text, at, who == "C", who == "P", is_automatic=who == "R")
        for n, (who, _, text) in enumerate(line.partition(": ") for line in (f"C: {ORDER}", *lines))
        for at in [START + timedelta(hours=n * hours_apart)]
    ]
    helpdesk = Helpdesk()
    return len(exchanges(replace(helpdesk.tickets[helpdesk.open()], comments=tuple(comments))))


@pytest.mark.parametrize(
    "thanks",
    [
        "Thanks!",
        "Great, thanks again.\n\nKind regards,\nDee Okafor\nOkafor Salon Ltd\n0113 496 0000",
        "Thank you.\n\nOn 1 Sep 2026, Support <help@example.invalid> wrote:\n> Still not here?",
        "Vielen Dank!",
        "Merci beaucoup, bonne journée",
        "Muchas gracias por la ayuda",
        "Спасибо большое",
        "شكرا جزيلا",
        "ありがとうございました。",
        "감사합니다",
        "👍",
    ],
)
def test_a_thank_you_and_the_reply_to_it_are_no_exchanges(thanks):
    assert count(f"A: {SENT}", f"C: {thanks}", "A: I will close this now.") == 1


@pytest.mark.parametrize("reply", [(), ("A: You're welcome!",)])
def test_a_thank_you_in_any_other_language_is_known_by_its_place(reply):
    assert count(f"A: {SENT}", "C: Ngā mihi nui ki a koe", *reply) == 1


@pytest.mark.parametrize(
    "again",
    [
        "Thanks, but they are the wrong size.",
        "Thanks. When will they come?",
        "Thanks, the box was empty when it came.",
        "Danke, aber es geht immer noch nicht.",
        "谢谢，但是还没到",
        "Kāore anō kia tae mai",
    ],
)
def test_a_customer_who_comes_back_counts_however_politely(again):
    assert count(f"A: {SENT}", f"C: {again}", "A: I have sent more.") == 3


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], 0),
        (["R: We have your request.", "P: Stock is low.", f"A: {SENT}", "R: Rate us."], 1),
        (["A: This is an automated reply. We have your request.", f"A: {SENT}"], 1),
        ([f"A: {SENT}", "C: I am out of the office until Monday.", "A: They have shipped."], 1),
        (["A: How many?", "C: Twenty of them.", f"A: {SENT}", "A: Shipped.", "C: Ta"], 3),
        (["C: Any news?", "C: Hello?", f"A: {SENT}", "C: They have not come."], 4),
    ],
)
def test_only_peoples_answers_and_returns_count(lines, expected):
    assert count(*lines) == expected


def test_a_message_that_is_sent_in_pieces_is_one():
    lines = "C: The narrow ones.", f"A: {SENT}", "C: Not here.", "C: I looked twice."
    assert count(*lines, hours_apart=0.01) == 2


@pytest.mark.parametrize("is_history", [False, True])
@pytest.mark.parametrize(("returns", "raised"), [(0, []), (2, ["consumable_supply"])])
def test_the_review_raises_paper_orders_only_if_customers_had_to_come_back(
    helpdesk, configured, tmp_path, payments_rules, is_history, returns, raised
):
    for number in range(6):
        id = helpdesk.open(f"Please send more paper rolls for till {number}.")
        for _ in range(returns):
            helpdesk.say(id, SENT)
            helpdesk.say(id, "They have not come.", customer=True)
        helpdesk.say(id, SENT)
        helpdesk.say(id, "Thank you!", customer=True)
        helpdesk.say(id, "You're welcome.")
        helpdesk.edit(id, closed_at=timezone.now())
    import_history(HelpdeskHistory(configured["help"], Progress())) if is_history else sync_once()
    outcomes = [ticket.outcome for ticket in StoredTicket.objects.all()]
    assert [each["exchanges"] for each in outcomes] == [1 + 2 * returns] * 6
    # With no answer on record, a desk of four priorities would lower them instead.
    assert {answer_kind(each["answer"]) for each in outcomes} == {"text"}
    assert (outcomes[0]["answer"] == SENT) == is_history
    (tmp_path / "desk.yaml").write_text(payments_rules)
    now = timezone.now()
    window = Window(f"{now:%Y-%m}", now - timedelta(days=1), now + timedelta(days=1))
    report = run_review(tmp_path, periods_of(live.current.spec, [window]), now=now, dry_run=True)
    assert [change.theme for change in report.changes if change.kind == "raise"] == raised


def test_a_robots_reply_is_no_first_response(helpdesk):
    id = helpdesk.open()
    helpdesk.say(id, "This is an automated message. We have your request.")
    sync_once()
    assert StoredTicket.objects.get().first_response_at is None
