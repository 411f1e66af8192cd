from datetime import timedelta, timezone

import pytest

from firstread import limits
from firstread.connectors.imap import mailbox, session
from firstread.failures.errors import CallError
from tests.connectors.imap.mock_imap import Folder


def test_the_newest_mail_does_not_come_again_at_each_poll(server, poller):
    assert poller.poll() == []
    server.inbox.add(b"one")
    assert [(mail.name, mail.data) for mail in poller.poll()] == [("INBOX/1", b"one")]
    assert poller.poll() == []


def test_a_first_connection_takes_only_the_last_day(server, poller, clock):
    for hours in (87_600, 25, 23):
        server.inbox.add(b"%d" % hours, clock.now() - timedelta(hours=hours))
    assert poller.bodies() == [b"23"]


def test_the_start_stays_put_through_a_long_stop_and_a_renumbering(server, poller, clock):
    server.inbox.add(b"old", clock.now() - timedelta(days=2))
    poller.poll()
    server.inbox.add(b"new", clock.now())
    clock.advance(days=30)
    server.inbox.validity = 2
    assert poller.bodies() == [b"new"]


def test_since_is_exact_whatever_the_servers_time_zone(server, poller, clock):
    since = clock.now().replace(hour=0, minute=30, second=0, microsecond=0) - timedelta(days=9)
    west = since.astimezone(timezone(timedelta(hours=-11)))
    server.inbox.add(b"before", west - timedelta(seconds=1))
    server.inbox.add(b"at", west)
    assert poller.change(since=since.isoformat()).bodies() == [b"at"]


def test_an_earlier_since_brings_in_older_mail(server, poller, clock):
    server.inbox.add(b"old", clock.now() - timedelta(days=9))
    server.inbox.add(b"new")
    assert poller.bodies() == [b"new"]
    assert poller.change(since="0001-01-01").bodies() == [b"old", b"new"]
    assert poller.poll() == []


@pytest.mark.parametrize("change", [{"username": "sales"}, {"host": "localhost"}])
def test_another_mailbox_with_the_same_uidvalidity_is_read_from_its_start(server, poller, change):
    server.inbox.add(b"one")
    poller.poll()
    assert poller.change(**change).bodies() == [b"one"]


def test_a_folder_restored_from_a_backup_is_read_again(server, poller):
    server.inbox.add(b"one")
    server.inbox.add(b"two")
    poller.poll()
    server.folders["INBOX"] = restored = Folder()
    restored.add(b"three")
    assert poller.bodies() == [b"three"]


def test_another_connectors_cursor_starts_afresh(server, poller):
    server.inbox.add(b"one")
    poller.cursor = "MTU3NjYxMzUzOS4w"
    assert poller.bodies() == [b"one"]


def test_pages_are_bounded_by_count_and_by_bytes(server, poller, monkeypatch):
    monkeypatch.setattr(mailbox, "PAGE_MESSAGES", 3)
    monkeypatch.setattr(mailbox, "PAGE_BYTES", 10)
    for size in (1, 1, 1, 6, 5, 20, 1):
        server.inbox.add(b"x" * size)
    poller.poll()
    sizes = [[len(mail.data) for mail in page.items] for page in poller.pages]
    assert sizes == [[1, 1, 1], [6], [5], [20], [1]]


def test_a_huge_folder_is_searched_in_parts(server, poller, monkeypatch):
    monkeypatch.setattr(session, "MAX_SEARCHED", 2)
    for number in range(7):
        server.inbox.add(b"%d" % number)
    del server.inbox.mail[3], server.inbox.mail[4]
    assert poller.bodies() == [b"0", b"1", b"4", b"5", b"6"]
    assert sum("SEARCH" in command for command in server.commands) == 4


@pytest.mark.parametrize("claimed_size", [None, 1])
def test_an_oversized_mail_is_named_and_the_rest_flow(server, poller, monkeypatch, claimed_size):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 10)
    server.claimed_size = claimed_size
    server.inbox.add(b"x" * 11)
    server.inbox.add(b"x" * 10)
    large, small = poller.poll()
    assert (large.data, small.problem) == (None, None)
    assert "11 bytes is over the limit of 10" in large.problem
    assert ("UID FETCH 1 (BODY.PEEK[])" in server.commands) == bool(claimed_size)


def test_a_missing_folder_is_reported_and_stops_no_other(server, poller):
    server.inbox.add(b"one")
    with pytest.raises(CallError, match="'Suport' is missing"):
        poller.change(folders=["Suport", "inbox"]).poll()
    assert [mail.data for mail in poller.pages[0].items] == [b"one"]


def test_the_first_page_tells_of_a_missing_folder_even_when_it_is_full(server, poller, monkeypatch):
    monkeypatch.setattr(mailbox, "PAGE_MESSAGES", 1)
    server.inbox.add(b"one")
    server.inbox.add(b"two")
    page = poller.change(folders=["INBOX", "Suport"]).mailbox.fetch_after(None)
    assert "'Suport' is missing" in page.problem
