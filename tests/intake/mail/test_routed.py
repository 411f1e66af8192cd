"""What shows only when reading, trimming, masking and the gate work together."""

import io
import json

import pytest

from firstread import load_desk
from firstread.intake.mail import body
from tests.intake.mail.build import ADA, multipart, part, raw

AWAY = "I am out of the office until Monday, but the terminal is dead and we cannot take cards."
WROTE = "On Mon, 7 Sep 2026 at 15:10, Desk <help@desk.example> wrote:"


@pytest.fixture(scope="module")
def route():
    desk = load_desk()
    return lambda *tickets: desk.route_many(
        [io.BytesIO(each) if isinstance(each, bytes) else each for each in tickets],
        reader="keywords",
    )


@pytest.mark.parametrize("subject", ["Out of office", "Out of Office: terminal", "Auto: terminal"])
def test_a_person_who_is_away_is_not_held(route, subject):
    row = {"subject": subject, "body": AWAY, "from": "bo@cafe.example"}
    assert [each.status for each in route(raw(AWAY, Subject=subject), row)] == ["routed"] * 2


@pytest.mark.parametrize("subject", ["Out of office", "Undeliverable receipts"])
def test_a_form_is_not_held_for_its_subject(route, subject):
    form = raw(
        f"Email: {ADA}\nMessage: {AWAY} Receipts say 550 5.1.1 user unknown.",
        From="no-reply@cadence.example.invalid",
        Subject=subject,
        Auto_Submitted="auto-generated",
        Return_Path="<>",
    )
    assert [(each.status, each.sender) for each in route(form)] == [("routed", ADA)]


def test_a_mail_that_defeats_the_parser_fails_alone(route, monkeypatch):
    monkeypatch.setattr(body, "html_to_text", lambda html: {}[html])
    bad, good = route(raw("Private words", Content_Type="text/html"), raw(AWAY))
    assert (bad.status, good.status) == ("failed", "routed")
    assert bad.reason.endswith("could not be parsed (KeyError)")


@pytest.mark.parametrize(
    "body",
    [
        "Agent: Thanks for calling. And the security code?\nCaller: 737\nAgent: Thank you.",
        "[10:01] Agent: Can I have the CVV on that card please?\n[10:02] Ada: sure, it's 737",
        "Agent (10:01): what is your card PIN\nVisitor 12 (10:02): 7371",
        "Agent: And the CVV? Caller: 737. Agent: Thank you.",
        f"{WROTE}\n> What is the CVV?\n\n737\n\n> Thanks.",
        f"{WROTE}\n> The security code, please?\n\nIt is 737",
    ],
)
def test_a_code_given_as_an_answer_is_masked(route, body):
    (routing,) = route(raw(body, Subject="Re: Refund"))
    assert "737" not in json.dumps([routing.text, routing.full_text])
    assert "payment_data_masked" in routing.flags


def test_an_error_code_given_as_an_answer_survives(route):
    assert "051" in route("Agent: Which CVV error do you see?\nCaller: 051")[0].text


@pytest.mark.parametrize(
    ("words", "is_flagged"),
    [
        ("", True),
        ("[image: slot.png]\n\nSent from my iPhone", True),
        ("Von meinem iPhone gesendet", True),
        ("Sent from the shop where it caught fire", False),
    ],
)
def test_a_photo_with_no_words_is_flagged(route, words, is_flagged):
    parts = multipart("mixed", part("text/plain", words), part("image/png; name=slot.png", "x"))
    assert ("attachment_only" in route(raw(Subject="", **parts))[0].flags) == is_flagged


@pytest.mark.parametrize(
    "mail",
    [
        raw("SXQgaXMgZGVhZC4=", Content_Transfer_Encoding="BASE64;"),
        raw("It is d=\nead.", Content_Transfer_Encoding='"quoted-printable"'),
        raw("<html><body>It is&nbsp;dead.</body></html>"),
        raw(
            **multipart(
                "alternative",
                part("text/plain", "Legal words. " * 50),
                part("text/html", "<p>It is dead.</p>" + "Legal words. " * 50),
            )
        ),
    ],
    ids=["semicolon", "quoted", "unlabelled HTML", "disclaimer only"],
)
def test_the_words_survive_a_careless_sender(route, mail):
    assert "It is dead." in route(mail)[0].text


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_one_bad_mail_in_an_mbox_fails_alone(route, tmp_path, newline):
    mails = [raw(AWAY), raw("<div>" * 2_000, Content_Type="text/html"), raw("No paper left.")]
    box = b"".join(b"From a@b Mon Sep  7 10:00:00 2026\n" + mail + b"\n\n" for mail in mails)
    (path := tmp_path / "inbox.mbox").write_bytes(box.replace(b"\n", newline))
    assert [each.status for each in route(path)] == ["routed", "failed", "routed"]
