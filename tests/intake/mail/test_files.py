from io import BytesIO

import pytest

from firstread.errors import InputError
from firstread.intake.mail import mime, read_mail
from firstread.intake.mail.mbox import split_mbox
from firstread.intake.mail.mime import looks_like_mail
from tests.intake.mail.build import raw

SEPARATOR = b"From ada@shop.example Tue Sep  8 09:00:00 2026\n"


def mbox(*mails, separator=SEPARATOR):
    return BytesIO(b"".join(separator + mail + b"\n" for mail in mails))


@pytest.mark.parametrize(
    "separator",
    [SEPARATOR, b"From 17@xxx Tue Sep 08 09:00:00 +0000 2026\r\n", b"From - \n", b"From a@b\n"],
)
def test_an_mbox_gives_back_each_mail(separator):
    mails = [raw("One.\n"), raw("Two.\n")]
    assert list(split_mbox(mbox(*mails, separator=separator))) == mails


@pytest.mark.parametrize(
    "body", [b"From Monday on it fails.\nSerial: MX4\n", SEPARATOR + b"was in the log.\n"]
)
def test_a_body_line_that_starts_with_from_splits_nothing(body):
    assert list(split_mbox(mbox(raw(body)))) == [raw(body)]


def test_escaped_lines_are_restored():
    [mail] = split_mbox(mbox(raw(">From here\n>>From there\n> From afar\n")))
    assert mail == raw("From here\n>From there\n> From afar\n")


def test_an_empty_mbox_has_no_mail():
    assert list(split_mbox(BytesIO(b"\n"))) == []


def test_the_first_mail_comes_before_the_rest_is_read():
    stream = mbox(*[raw("One.\n")] * 1_000)
    next(split_mbox(stream))
    assert stream.tell() <= 16 * 2**10 < len(stream.getvalue())


def test_an_oversized_mail_is_cut_and_the_next_is_whole(monkeypatch):
    monkeypatch.setattr(mime, "SIZE", mime.Limit(100, "bytes in size"))
    large, small = split_mbox(mbox(raw("x" * 200_000 + "\n"), raw("Two.\n")))
    assert (len(large), small) == (101, raw("Two.\n"))
    with pytest.raises(InputError, match="size"):
        read_mail(large, [])


@pytest.mark.parametrize(
    "head",
    [
        raw(),
        SEPARATOR + raw(),
        b"\xef\xbb\xbf" + raw().replace(b"\n", b"\r\n"),
        b"Delivered-To: a@b.example\nReceived: by 2002:a05::1 with SMTP;\n\tTue, 8 Se",
    ],
)
def test_headers_look_like_mail(head):
    assert looks_like_mail(head)


@pytest.mark.parametrize(
    "head",
    [
        b"",
        b"Note: it is broken",
        b"Subject: printer\n\nIt is broken",
        b"From: 9am\nTo: noon\nDate: Monday",
        b"Received: 3 rolls\nOrdered: 30",
        b"From Monday on it fails",
        b'{"from":"a@b.example","subject":"x"}\n{"from":"c@d.example"}',
        b"It says\nFrom: a@b.example\nSubject: x",
    ],
)
def test_a_typed_ticket_does_not_look_like_mail(head):
    assert not looks_like_mail(head)
