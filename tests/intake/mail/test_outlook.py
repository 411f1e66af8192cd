import sys
from base64 import encodebytes
from datetime import UTC, datetime

import pytest

from firstread.errors import InputError
from firstread.intake.mail import read_mail
from firstread.intake.mail.outlook import msg_to_mime
from tests.intake.mail.build import ADA, HAL, OWN, multipart, part, read
from tests.intake.mail.compound_file import msg_file

CLASS, SUBJECT, HEADERS, BODY, HTML = 0x001A, 0x0037, 0x007D, 0x1000, 0x1013
SENDER, SENDER_SMTP, DELIVERED = 0x0C1F, 0x5D01, 0x0E06
FILE_NAME, FILE_DATA = 0x3707, 0x3701


def read_msg(properties, *attachments):
    return read_mail(msg_to_mime(msg_file(properties, *attachments)), OWN)


def test_a_msg_file_reads_like_any_mail():
    properties = {
        SUBJECT: "Écran cassé",
        BODY: "Ça ne marche plus.\r\n",
        SENDER: "/O=EXCHANGE/CN=ADA",
        SENDER_SMTP: ADA,
        DELIVERED: 134_116_992_000_000_000,
    }
    mail = read_msg(properties, {FILE_NAME: "reçu.png", FILE_DATA: b"dots"})
    assert (mail.sender, mail.subject, mail.body) == (ADA, "Écran cassé", "Ça ne marche plus.")
    assert mail.received == datetime(2026, 1, 1, tzinfo=UTC)
    assert [file.name for file in mail.attachments] == ["reçu.png"]


def test_the_headers_it_arrived_with_still_count():
    headers = (
        "Authentication-Results: mx.desk.example;\r\n dmarc=fail\r\n"
        f"From: {ADA}\r\nMessage-ID: <1@x>\r\nContent-Type: application/ms-tnef\r\n\r\n"
    )
    mail = read_msg({HEADERS: headers, HTML: "<p>Cassé</p>".encode()})
    assert (mail.sender, mail.message_id, mail.body) == (ADA, "1@x", "Cassé")
    assert mail.dmarc_failed


@pytest.mark.parametrize(
    "kind", ["REPORT.IPM.Note.NDR", "REPORT.IPM.Note.IPNRN", "IPM.Note.Rules.OofTemplate.Microsoft"]
)
def test_outlooks_own_robots_are_known_by_their_class(kind):
    assert read_msg({CLASS: kind, SUBJECT: "Terminal"}).robot


def test_a_colleague_may_attach_a_msg_file():
    content = encodebytes(msg_file({SENDER: ADA, BODY: "It is broken."}))
    file = part(
        "application/vnd.ms-outlook; name=a.msg", content, "Content-Transfer-Encoding: base64"
    )
    mail = read(From=HAL, **multipart("mixed", file))
    assert (mail.sender, mail.body) == (ADA, "It is broken.")


@pytest.mark.parametrize("data", [b"", b"It is broken.", msg_file({BODY: "Cut short"})[:700]])
def test_a_damaged_file_is_refused(data):
    with pytest.raises(InputError, match="not a readable Outlook"):
        msg_to_mime(data)


def test_without_the_library_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "oxmsg", None)
    with pytest.raises(InputError, match=r"\.\[outlook\]"):
        msg_to_mime(b"")
