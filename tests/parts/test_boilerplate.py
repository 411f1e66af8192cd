import json
import random
from datetime import UTC, datetime

import numpy as np
import pytest

from firstread import load_desk
from firstread.desk.examples import read_examples
from firstread.intake.prepare import prepare
from firstread.message import Message
from firstread.parts import boilerplate, classifier
from firstread.parts.own_words import cut_together, own_text
from firstread.parts.training.layouts import Composer, read_pieces
from firstread.starter import start_desk
from firstread.util.phrases import PhraseSet

REQUEST = "Could you send us a new charging base? Ours has cracked."
SIGNATURE = "Office Manager | Fenwick Joinery Ltd\nT: 01632 960441 | www.fenwick.example"
FOOTER = (
    "This email is confidential and meant only for its addressee. If you have received it in error,"
    " please tell the sender and delete it."
)
BANNER = "CAUTION: external email. Do not open links or attachments unless you trust the sender."


def prepared(body, subject="", **fields):
    return prepare(Message("1", "test", datetime.now(UTC), subject, body, **fields))


def test_a_letter_is_cut_to_its_own_words_and_nothing_is_lost():
    own = f"Hi,\n\n{REQUEST}\n\nKind regards,\nMaya"
    message = prepared(whole := f"{BANNER}\n\n{own}\n{SIGNATURE}\n\n{FOOTER}", "[EXTERNAL] Base")
    assert message.text == f"Base\n\n{own}"
    assert message.full_text == message.uncut_text == f"[EXTERNAL] Base\n\n{whole}"
    assert [cut.text.strip() for cut in message.cuts] == [BANNER, f"{SIGNATURE}\n\n{FOOTER}"]


@pytest.mark.parametrize(
    "below",
    [
        "P.S. Do not share this with the landlord.",
        "Also, I think somebody has opened the back of my other one.",
        "Please move the delivery to Monday and send us a new confirmation.",
        "the scanner in goods-in has stopped reading labels too",
        f"```\n{FOOTER}\n```",
        f"---------- Forwarded message ---------\nFrom: x@scam.example\n\n{FOOTER}",
    ],
)
def test_what_the_customer_put_below_a_signature_stays(below):
    assert prepared(f"{REQUEST}\n\nThanks,\nMaya\n{SIGNATURE}\n\n{below}").body.endswith(below)


@pytest.mark.parametrize("gap", ["\n\n", "\n", " -- ", " ________ "])
@pytest.mark.parametrize("footer", [FOOTER, FOOTER.upper(), FOOTER.replace(". ", ".\n")])
def test_a_footer_goes_whole_however_it_is_laid_out(gap, footer):
    message = prepared(whole := REQUEST + gap + footer)
    assert message.body == REQUEST
    assert message.uncut_body == whole


@pytest.mark.parametrize(
    "body",
    [
        f"{REQUEST} -- and the lid has come off as well.",
        "Whenever we sign in we see this.\n\nYour licence has lapsed. Renew it to keep your data.",
        "The collector rang my employer twice. I never agreed to that.\n\n"
        "(1) A collector shall not disclose a debt to any third party.\n\n"
        "(2) A collector shall not misstate the amount that is owed.",
    ],
)
def test_own_words_that_are_set_out_like_a_footer_stay(body):
    assert prepared(body).body == body


def test_a_plain_letter_does_not_need_the_network(monkeypatch):
    monkeypatch.delattr(classifier, "layout_features")
    assert prepared(body := f"Hi,\n\n{REQUEST}\n\nThanks,\nMaya").body == body


def test_html_is_read_before_quotes_are_found_and_cards_are_masked():
    body = (
        "<p>Card 4012&nbsp;8888<br>8888&nbsp;1881 fails.</p>"
        f"<p>{FOOTER}</p><p>On 7 Sep 2026 at 15:10, Desk &lt;help@desk.example&gt; wrote:</p>"
        "<blockquote>Is the seal broken?</blockquote>"
    )
    routing = load_desk("inbox").route(body, subject="Re: Fish &amp; chips", reader="keywords")
    assert routing.text == "Re: Fish & chips\n\nCard [card ending 1881] fails."
    assert routing.full_text.endswith("> Is the seal broken?")
    assert own_text("Re: Fish &amp; chips", body) == routing.text


def test_any_message_keeps_some_words_and_can_be_put_together_again():
    composer, rng = Composer(read_pieces(), seed=1), random.Random(1)
    for _ in range(300):
        text = composer.message().text.replace("\n", rng.choice(["\n", "\r\n", " \n"]))
        message = boilerplate.cut_boilerplate(Message("1", "test", datetime.now(UTC), body=text))
        assert message.body.strip()
        assert message.uncut_body == text
        assert boilerplate.cut_boilerplate(message) == message


def test_a_very_long_paste_keeps_its_middle_and_loses_its_footer():
    log = "".join(f"09:00:{n % 60:02} retry={n} failed\n" for n in range(5_000))
    message = prepared(f"I keep getting this:\n{log}\nThanks,\nMaya\n\n{FOOTER}")
    assert log in message.body
    assert FOOTER not in message.body


@pytest.fixture
def scored(monkeypatch):
    """Gives a line the log odds that it ends with, and any other line those of own words."""

    class Stub:
        def log_odds(self, texts, lines):
            return np.array([float(text.partition("=")[2] or -8) for text in texts])

    monkeypatch.setattr(boilerplate, "shipped_classifier", Stub)


def together(bodies, watched=None, sender=None):
    messages = [prepared(body, sender=sender) for body in bodies]
    return [message.body for message in cut_together(messages, watched)]


PROBLEMS = ["The printer has jammed.", "My password is refused.", "The screen stays black."]


def test_a_doubtful_line_goes_once_it_recurs_beside_different_words(scored):
    bodies = [f"{problem}\n\nOur motto =-1" for problem in PROBLEMS]
    assert together(bodies) == PROBLEMS
    assert together(bodies[:2] * 2) == bodies[:2] * 2


def test_one_senders_line_needs_less_evidence(scored):
    bodies = [f"{problem}\n\nOur motto =-3" for problem in PROBLEMS]
    assert together(bodies) == bodies
    assert together(bodies, sender="ada@shop.example") == PROBLEMS


@pytest.mark.parametrize(
    "body", ["Error 51 on every single card =-1\n\n{name}", "{problem}\n\nIt says error 51 =-6"]
)
def test_a_report_that_many_send_in_the_same_words_stays(scored, body):
    names = ["Ada", "Bo", "Cy"]
    bodies = [body.format(name=n, problem=p) for n, p in zip(names, PROBLEMS, strict=True)]
    assert together(bodies) == bodies


@pytest.mark.parametrize(("log_odds", "stays"), [(-1, True), (1, True), (5, False)])
def test_a_line_with_a_watched_phrase_goes_only_if_it_is_surely_boilerplate(
    scored, log_odds, stays
):
    bodies = [f"{problem}\n\nBroken seal ={log_odds}" for problem in PROBLEMS]
    assert together(bodies, PhraseSet(["seal"])) == (bodies if stays else PROBLEMS)


def test_everything_is_never_cut(scored):
    assert prepared(body := "Sale =9\n\nBuy now =9").body == body


def test_a_run_counts_recurring_lines_in_any_order(scored):
    rows = [{"id": problem, "body": f"{problem}\n\nOur motto =-1"} for problem in PROBLEMS]
    for order in (rows, rows[::-1]):
        routings = load_desk("inbox").route_many(order, reader="keywords")
        assert [each.text for each in routings] == [row["id"] for row in order]


def test_a_new_desks_examples_are_cut_as_its_tickets_will_be(tmp_path):
    rows = [{"body": f"<p>{REQUEST}</p><p>{FOOTER}</p>", "label": label} for label in "ab"]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    desk = start_desk(tmp_path / "desk", examples=path)
    (desk.path / "examples-more.jsonl").write_text(path.read_text())
    assert [example.text for example in read_examples(desk)] == [REQUEST] * 4


@pytest.mark.parametrize(
    "lead_in",
    [
        "Our statements all end with the following text.",
        "The wording that we object to is below.",
        "Auf unseren Belegen steht Folgendes.",
    ],
)
def test_what_the_customer_points_to_without_a_colon_stays(lead_in):
    assert FOOTER in prepared(f"{lead_in}\n\n{FOOTER}").body


@pytest.mark.parametrize(
    "words", ["The payout only came the following day.", "Our balance fell below the limit."]
)
def test_the_same_words_in_another_sense_keep_no_footer(words):
    assert prepared(f"{words}\n\n{FOOTER}").body == words


@pytest.mark.parametrize(
    "title",
    [
        "Recurring Invoice Templates",
        "[Feature] List balances for closed accounts",
        "Hardware Token Support (Feature Request)",
        "How to change one marker's size eg. Start-End markers in kotlin",
    ],
)
@pytest.mark.parametrize("heading", ["", "### Summary\n\n"])
def test_a_title_stays_where_a_banner_goes(title, heading):
    assert prepared(f"{title}\n\n{heading}{REQUEST}").body.startswith(title)
    assert BANNER not in prepared(f"{BANNER}\n\n{heading}{REQUEST}").body


@pytest.mark.parametrize(
    "heading", ["### Kind =9", "**Which kind?**", "## Kind =9\n<!-- Pick one -->"]
)
def test_the_answer_under_a_heading_stays_however_it_sounds(scored, heading):
    body = prepared(f"{REQUEST}\n\n{heading}\n\nSupport =9\n\nOur footer =9").body
    assert body.endswith("Support =9")


@pytest.mark.parametrize("below", ["_No response_", "### Version", "- [x] I have searched"])
def test_what_a_form_prints_under_a_heading_is_no_answer(scored, below):
    assert prepared(f"{REQUEST}\n\n### Kind =9\n\n{below} =9").body == REQUEST


@pytest.mark.parametrize("answer", ["Refund =0", "Every time=0", "Reason for contact: Billing =0"])
def test_a_short_answer_is_not_cut_for_recurring(scored, answer):
    bodies = [f"{problem}\n\n{answer}" for problem in PROBLEMS]
    assert together(bodies, sender="form@shop.example") == bodies


@pytest.mark.parametrize(
    "form", ["### {}\n\n{}", "**{}**\n{}", "{}\n{}", "{}\n\n{}", "{}:\n{}", "{}: {}"]
)
def test_a_forms_answers_stay_in_examples_which_are_cut_twice(form):
    fields = {"Issue Type": "Support", "Reason for contact": "Refund", "Seen before": "Yes"}
    filled = "\n\n".join(form.format(*field) for field in fields.items())
    bodies = [f"{problem}\n\n{filled}" for problem in PROBLEMS]
    bodies += [f"{filled}\n\n{problem}" for problem in PROBLEMS]
    for body in together(together(bodies, sender="form@shop.example")):
        assert all(answer in body for answer in fields.values())
