import pytest

from firstread.errors import InputError
from firstread.intake.mail import read_mail
from tests.intake.mail.build import ADA, HAL, OWN, multipart, part, raw, read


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


# Linear code reads each input below in under a second. Anything quadratic takes minutes.
in_linear_time = pytest.mark.timeout(20)


@in_linear_time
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
@pytest.mark.parametrize("sender", [ADA, HAL])
def test_a_long_repetitive_text_is_read(unit, sender):
    text = "Hello\n-----Original Message-----\n" * (unit == "?\n") + unit * (300_000 // len(unit))
    body = f"It is broken.\n{text}\n> x"
    mail = read(body, From=sender, Subject="Re: x")
    assert mail.full_body == body
    assert mail.body.partition("\n")[0] == "It is broken."


@in_linear_time
@pytest.mark.parametrize(
    ("unit", "shown"),
    [
        ("<b>x</b>", "x"),
        ("<", "<"),
        ("<a b='", ""),
        ("<!--", ""),
        ("<td>x", "x "),
        ("</p>", ""),
        ("&#", "&#"),
    ],
)
def test_long_repetitive_html_is_read(unit, shown):
    times = 500_000 // len(unit)
    assert read(unit * times, Content_Type="text/html").body == (shown * times).strip()


@in_linear_time
@pytest.mark.parametrize("unit", ["(", '"', '\\"', '";', "<", "a", " ", "=?a?q?", "=?a?q?b?= "])
def test_long_repetitive_headers_are_read(unit):
    names = ["From", "Subject", "Received", "References", "Content_Type", "Date"]
    value = "a@" + unit * (200_000 // len(unit))
    mail = read(**dict.fromkeys(names, value), Authentication_Results=value)
    assert mail.subject.startswith("a@")
    assert (mail.body, mail.received, mail.dmarc_failed) == ("It is broken.", None, False)
