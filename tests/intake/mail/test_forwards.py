from base64 import encodebytes

import pytest

from firstread.intake.mail import read_mail
from tests.intake.mail.build import ADA, HAL, multipart, part, raw, read, with_attached

PORTAL = "no-reply@portal.desk.example"
FAILED = "Authentication-Results: mx.desk.example; dmarc=fail header.from=desk.example\n"


def forwarded(author=f"Ada <{ADA}>", text="It is broken.", subject="Terminal"):
    fields = f"From: {author}\nDate: Monday\nSubject: {subject}\nTo: {HAL}"
    return f"---------- Forwarded message ---------\n{fields}\n\n{text}"


def from_hal(body, subject="Fwd: Terminal", **headers):
    return read(body, From=HAL, Subject=subject, **headers)


@pytest.mark.parametrize(
    ("subject", "forward"),
    [
        ("Fwd: Terminal", forwarded()),
        ("Terminal, for you", forwarded()),
        ("Re: Terminal", forwarded()),
        ("FW: Terminal", f"From: Fenn, Ada [mailto:{ADA}]\nSent: Monday\nTo: Hal\n\nIt is broken."),
        ("FW: x", f"From: Ada <{ADA}<mailto:{ADA}>>\nSent: Monday\nTo: Hal\n\nIt is broken."),
        ("WG: x", f"Von: Ada <{ADA}>\nGesendet: Montag\nAn: Hal\nBetreff: x\n\nIt is broken."),
        ("TR : x", f"De : Ada <{ADA}>\nEnvoyé : lundi\nÀ : Hal\nObjet : x\n\nIt is broken."),
        ("Fwd: x", f"Begin forwarded message:\n\n> From: {ADA}\n> Subject: x\n>\n> It is broken."),
        ("Fwd: x", f"> Begin forwarded message:\n>\n> From: Ada <{ADA}>\n>\n> It is broken."),
        (
            "Fwd: x",
            f"-------- Forwarded Message --------\nSubject: \tx\nFrom: \t{ADA}\n\nIt is broken.",
        ),
        ("Fwd: x", f"---- Viesti ----\nFrom: Ada <\n{ADA}>\nDate: x\nTo: Hal\n\nIt is broken."),
    ],
)
def test_a_colleagues_forward_is_the_customers_ticket(subject, forward):
    mail = from_hal(f"Please help her.\n\n{forward}", subject)
    assert mail.sender == ADA
    assert mail.body.startswith("Please help her.")
    assert mail.body.endswith("\n\nIt is broken.")
    assert ADA not in mail.body


def test_a_forward_in_html_is_seen_through():
    html = (
        '<blockquote type="cite"><div>Begin forwarded message:</div><br>'
        f"<div><b>From: </b>Ada &lt;{ADA}&gt;</div><div><b>Subject: </b>Terminal</div><br>"
        "<div>It is broken.</div></blockquote>"
    )
    mail = from_hal(html, Content_Type="text/html")
    assert (mail.sender, mail.body) == (ADA, "It is broken.")


def test_a_double_forward_keeps_both_notes():
    mail = from_hal("One.\n\n" + forwarded("bo@desk.example", "Two.\n\n" + forwarded()))
    assert mail.sender == ADA
    assert all(words in mail.body for words in ("One.", "Two.", "It is broken."))


def test_what_the_customer_forwarded_is_evidence_and_not_the_sender():
    mail = from_hal(forwarded(text="Is this you?\n\n" + forwarded("x@scam.example", "Send PIN")))
    assert mail.sender == ADA
    assert "Send PIN" in mail.body


def test_a_forwarded_thread_keeps_the_customers_earlier_words():
    thread = f"Any news?\n\nOn 7 Sep 2026 at 15:10, Ada <{ADA}> wrote:\n> It smokes."
    assert "It smokes." in from_hal(forwarded(text=thread, subject="Re: Terminal")).body


def test_a_forward_keeps_the_customers_subject_when_the_colleague_changed_it():
    assert from_hal(forwarded(subject="No power"), "For you").body == "No power\n\nIt is broken."


def test_a_forwarded_form_is_seen_through_twice():
    assert from_hal(forwarded(PORTAL, f"Email: {ADA}\nMessage: Broken")).sender == ADA


@pytest.mark.parametrize("author", ["Ada Fenn", "mailer-daemon@shop.example", "bo@desk.example"])
def test_a_forward_that_names_no_customer_stays_the_colleagues(author):
    mail = from_hal(forwarded(author))
    assert (mail.sender, mail.robot) == (HAL, None)
    assert "It is broken." in mail.body


@pytest.mark.parametrize(
    "attached",
    [
        part("message/rfc822", raw()),
        part("message/rfc822", encodebytes(raw()), "Content-Transfer-Encoding: base64"),
        part("application/octet-stream; name=Terminal.EML", raw()),
        part("message/rfc822", raw(From=HAL, **with_attached("", raw(), boundary="inner"))),
    ],
)
def test_a_colleagues_attached_forward_is_the_customers_ticket(attached):
    mail = read(From=HAL, **multipart("mixed", part("text/plain", "For you."), attached))
    assert (mail.sender, mail.body, mail.attachments) == (ADA, "For you.\n\nIt is broken.", ())


def test_an_attached_forward_lists_the_customers_attachments():
    inner = raw(**multipart("mixed", part("image/png; name=slot.png", "x"), boundary="inner"))
    mail = read(From=HAL, **with_attached("", inner))
    assert [file.name for file in mail.attachments] == ["slot.png"]


def test_attached_mails_from_two_customers_are_neithers_ticket():
    mail = read(From=HAL, **with_attached("", raw(), raw("No paper.", From="bo@cafe.example")))
    assert mail.sender == HAL
    assert "It is broken." in mail.body and "No paper." in mail.body


@pytest.mark.parametrize(
    "headers",
    [
        {"Reply_To": f"Ada <{ADA}>"},
        {"Reply_To": ADA, "Auto_Submitted": "auto-generated", "Subject": "Automatic reply: x"},
        {"Reply_To": ADA, "body": forwarded("x@scam.example")},
        {"body": f"Name: Ada\nE-mail address:\n{ADA}\nMessage:\nEmail: bo@cafe.example"},
        {"body": f"Email:{ADA}", "Reply_To": PORTAL, "Auto_Submitted": "auto-generated"},
        {"body": f"Email: {ADA}", "Auto_Submitted": "auto-generated", "Subject": "Out of office"},
        {"body": f"From: Ada <{ADA}>\nSubject: Help\n\nIt is broken."},
        {"body": f"<table><tr><th>Email<td>{ADA}</table>", "Content_Type": "text/html"},
        {"X_Original_From": f"Ada <{ADA}>", "Precedence": "list"},
        {"X_Original_Sender": ADA, "Reply_To": "other@shop.example"},
        {"X_Original_Sender": HAL, "Subject": "Fwd: x", "body": forwarded()},
    ],
)
def test_a_form_or_relay_is_the_customers_ticket(headers):
    mail = read(From=PORTAL, **headers)
    assert (mail.sender, mail.robot) == (ADA, None)


WRAPPERS = [
    {"Reply_To": ADA},
    {"X_Original_From": ADA},
    {"body": f"Email: {ADA}\nIt is broken."},
    {"body": forwarded(), "Subject": "Fwd: Terminal"},
    with_attached("See this.", raw()),
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    ("sender", "top"),
    [("x@notdesk.example", ""), ("x@desk.example.scam.example", ""), (HAL, FAILED)],
)
def test_only_the_desk_may_speak_for_someone_else(wrapper, sender, top):
    mail = read(From=sender, top=top, **wrapper)
    assert mail.sender == sender
    assert "It is broken." in mail.body


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_desk_with_no_domains_unwraps_nothing(wrapper):
    assert read_mail(raw(From=HAL, **wrapper), []).sender == HAL
