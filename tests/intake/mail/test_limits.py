from contextlib import suppress

import pytest

from firstread.errors import InputError
from firstread.intake.mail import read_mail
from tests.intake.mail.build import HAL, OWN, multipart, part, raw


def nested(levels):
    level = "Content-Type: multipart/mixed; boundary={0}_\n\n--{0}_\n"
    return "".join(map(level.format, range(levels))).encode()


@pytest.mark.parametrize(
    ("cause", "build"),
    [
        ("bytes in size", lambda: raw(bytes(64 * 2**20))),
        ("lines", lambda: raw("\n" * 2_000_001)),
        ("MIME depth", lambda: nested(5_000)),
        ("MIME depth", lambda: b"Content-Type: message/rfc822\n\n" * 5_000),
        ("MIME parts", lambda: raw(**multipart("mixed", *[part("text/plain", "x")] * 5_000))),
        ("one header", lambda: raw(Subject="x" * 2**20)),
        ("headers on one part", lambda: raw(top="X: y\n" * 6_000)),
        ("bytes of text", lambda: raw("x" * 9 * 2**20)),
        ("HTML nesting", lambda: raw("<div>" * 200_000, Content_Type="text/html")),
    ],
)
def test_a_mail_past_a_limit_is_refused_with_the_cause(cause, build):
    with pytest.raises(InputError, match=cause):
        read_mail(build(), OWN)


def finish(data):
    """Nothing is timed: at these sizes, anything quadratic stalls the run."""
    with suppress(InputError):
        read_mail(data, OWN)


@pytest.mark.parametrize(
    "unit",
    [
        " ",
        ">",
        "> x\n\n",
        "a@",
        "-",
        "On 1/1/2026 x wrote:\n> x\n",
        "From: a@b\n",
        "Email: ",
        "?\n",
    ],
)
@pytest.mark.parametrize("sender", ["ada@shop.example", HAL])
def test_repetitive_text_does_not_hang(unit, sender):
    text = "Hello\n-----Original Message-----\n" * (unit == "?\n") + unit * (300_000 // len(unit))
    finish(raw(f"x\n{text}\n> x", From=sender, Subject="Re: x"))


@pytest.mark.parametrize("unit", ["<b>x</b>", "<", "<a b='", "<!--", "<td>x", "</p>", "&#"])
def test_repetitive_html_does_not_hang(unit):
    finish(raw(unit * (500_000 // len(unit)), Content_Type="text/html"))


@pytest.mark.parametrize("unit", ["(", '"', '\\"', '";', "<", "a", " ", "=?a?q?", "=?a?q?b?= "])
def test_repetitive_headers_do_not_hang(unit):
    names = [
        "From",
        "Subject",
        "Received",
        "References",
        "Content_Type",
        "Date",
        "Authentication_Results",
    ]
    finish(raw(**dict.fromkeys(names, "a@" + unit * (200_000 // len(unit)))))
