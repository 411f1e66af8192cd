from datetime import UTC, datetime

import pytest

from tests.intake.mail.build import read

SENT = "Tue, 8 Sep 2026 08:00:00 +0000"


def hop(host, time="Tue, 8 Sep 2026 10:00:00 +0100 (BST)"):
    return f"Received: from a.example (helo by b.example) by {host} with SMTP;\n {time}\n"


def results(author, verdict):
    return f"Authentication-Results: {author};\n spf=pass; dmarc={verdict} header.from=x.example\n"


OURS = hop("mx.desk.example")
THEIRS = hop("mx.shop.example", "Mon, 1 Jan 2024 00:00:00 +0000")
GOOGLE = hop("2002:a05:6a10::1") + hop("mx.google.com")
MICROSOFT = hop("A1.prod.outlook.com") + hop("A2.outlook.office365.com")


@pytest.mark.parametrize(
    ("top", "hour"),
    [
        (OURS + THEIRS, 9),
        (OURS + hop("mx.desk.example", SENT), 9),
        (GOOGLE + THEIRS, 9),
        (MICROSOFT + THEIRS, 9),
        (hop("store.desk.example", "soon") + OURS, 9),
        (hop("mx.desk.example", "soon") + THEIRS, 8),
        ("", 8),
    ],
)
def test_arrival_is_our_servers_time_or_else_the_senders(top, hour):
    assert read(top=top, Date=SENT).received == datetime(2026, 9, 8, hour, tzinfo=UTC)


@pytest.mark.parametrize("date", ["8 Sep 2026 08:00 -0000", "2026-09-08T08:00:00"])
def test_a_date_with_no_zone_is_in_utc(date):
    assert read(Date=date).received == datetime(2026, 9, 8, 8, tzinfo=UTC)


@pytest.mark.parametrize(
    "date", ["", "soon", "31 Feb 2026 08:00", "1 Jan 1970 00:00", "8 Sep 2026 08:00 +9999"]
)
def test_a_broken_date_is_no_date(date):
    assert read(Date=date).received is None


@pytest.mark.parametrize(
    "top",
    [
        results("mx.desk.example", "FAIL") + OURS,
        OURS + results("desk.example 1", "fail (p=none)") + results("desk.example", "pass"),
        hop("localhost") + OURS + results("mx.desk.example", "fail"),
        GOOGLE + results("mx.google.com", "fail"),
        MICROSOFT + results("dkim=none (not signed)", "fail"),
        hop("in1.host.example") + results("auth.host.example", "fail"),
        OURS + results("mx.desk.example; arc=pass (i=1; dmarc=pass)", "fail"),
        OURS + results("mx.shop.example", "pass") + results("mx.desk.example", "fail"),
    ],
)
def test_our_servers_dmarc_failure_is_reported(top):
    assert read(top=top).dmarc_failed


@pytest.mark.parametrize(
    "top",
    [
        OURS,
        OURS + results("mx.desk.example", "none"),
        results("mx.desk.example", "pass") + OURS + results("mx.desk.example", "fail"),
        OURS + results("mx.shop.example", "fail"),
        OURS + results("mx.google.com", "fail"),
        OURS + results("dkim=none", "fail"),
        OURS + THEIRS + results("mx.desk.example", "fail"),
        GOOGLE + results("mx.google.com; arc=pass (i=1; dmarc=fail)", "pass"),
    ],
)
def test_nobody_elses_dmarc_failure_counts(top):
    assert not read(top=top).dmarc_failed
