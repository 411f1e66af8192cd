"""The IMAP connector against a real Dovecot."""

from datetime import timedelta

import pytest

from firstread import limits
from firstread.failures.errors import CallError
from firstread.failures.state import Ledger
from tests.connectors.imap.support import Poller
from tests.failures.support import clock, own_home
from tests.services.dovecot import ACCENTED_PASSWORD, dovecot, letter

__all__ = ["clock", "dovecot", "own_home"]

ONE, TWO, THREE = letter("one"), letter("two", "Grüße"), letter("three")


@pytest.fixture
def poller(dovecot, clock):
    return Poller(clock, port=dovecot.tls_port, ca_file=dovecot.certificate)


def by_oauth(poller, dovecot, **grant):
    oauth = {"token_url": f"{dovecot.provider.url}/token", "client_id": "desk", **grant}
    return poller.change(password=None, oauth=oauth)


def test_each_mail_comes_once_byte_for_byte_by_every_kind_of_connection(dovecot, poller):
    assert poller.poll() == []
    dovecot.deliver(ONE)
    assert poller.bodies() == [ONE]
    dovecot.deliver(TWO)
    assert poller.change(security="starttls", port=dovecot.port).bodies() == [TWO]
    dovecot.deliver(THREE)
    assert poller.change(security="plain").bodies() == [THREE]
    assert poller.poll() == []


def test_a_certificate_must_be_trusted_and_name_the_host(dovecot, poller):
    for wrong in (
        {"ca_file": None},
        {"ca_file": None, "security": "starttls", "port": dovecot.port},
        {"ca_file": dovecot.certificate, "host": "localhost"},
    ):
        with pytest.raises(CallError, match="bad certificate"):
            poller.change(**wrong).poll()


def test_no_flag_is_touched(dovecot, poller):
    dovecot.deliver(ONE)
    dovecot.deliver(TWO, flags=[rb"\Seen"])
    assert poller.bodies() == [ONE, TWO]
    with dovecot.client() as client:
        client.select_folder("INBOX", readonly=True)
        flags = {uid: set(flags) for uid, flags in client.get_flags([1, 2]).items()}
    assert flags == {1: {rb"\Recent"}, 2: {rb"\Seen", rb"\Recent"}}


def test_each_folder_keeps_its_own_place(dovecot, poller):
    dovecot.deliver(ONE)
    dovecot.deliver(TWO, folder="Rückfragen & mehr")
    poller.change(folders=["INBOX", "Rückfragen & mehr"])
    assert [mail.name for mail in poller.poll()] == ["INBOX/1", "Rückfragen & mehr/1"]
    dovecot.renumber()
    assert poller.bodies() == [ONE]
    with pytest.raises(CallError, match="'Gone' is missing"):
        poller.change(folders=["Gone"]).poll()


def test_a_renumbering_brings_no_mail_from_before_the_start(dovecot, poller, clock):
    dovecot.deliver(ONE, msg_time=clock.now() - timedelta(days=3650))
    dovecot.deliver(TWO, msg_time=clock.now() - timedelta(hours=25))
    dovecot.deliver(THREE)
    assert poller.bodies() == [THREE]
    dovecot.renumber()
    assert poller.bodies() == [THREE]


def test_a_backlog_comes_in_pages(dovecot, poller):
    dovecot.deliver(*(letters := [letter(f"number {number}") for number in range(130)]))
    assert poller.bodies() == letters
    assert [len(page.items) for page in poller.pages] == [100, 30]


def test_an_unreadable_and_an_oversized_mail_are_parked(dovecot, poller, clock, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    dovecot.deliver(ONE, letter("large", "long\n" * 300), THREE)
    dovecot.file_of(ONE).chmod(0)
    large, good = poller.poll()
    assert "over the limit" in large.problem
    assert good.data == THREE
    clock.advance(minutes=15)
    (unreadable,) = poller.poll() + poller.poll() + poller.poll()
    assert (unreadable.name, unreadable.data) == ("INBOX/1", None)


def test_a_broken_disk_parks_nothing(dovecot, poller, clock):
    dovecot.deliver(ONE, TWO)
    for path in (files := [dovecot.file_of(ONE), dovecot.file_of(TWO)]):
        path.chmod(0)
    for _ in range(3):
        with pytest.raises(CallError, match="cannot be fetched"):
            poller.poll()
        assert not any(page.items for page in poller.pages)
        clock.advance(minutes=20)
    for path in files:
        path.chmod(0o600)
    assert poller.bodies() == [ONE, TWO]


def test_any_characters_serve_in_a_password_and_a_wrong_one_pauses(poller, clock):
    assert poller.change(username="zoë", password=ACCENTED_PASSWORD).poll() == []
    with pytest.raises(CallError, match="bad key"):
        poller.change(username="help", password="wrong").poll()
    assert Ledger().pauses(clock.now())


@pytest.mark.parametrize(
    "grant", [{"refresh_token": "refresh-0"}, {"client_secret": "client-secret"}]
)
def test_a_revoked_token_is_replaced_without_a_failure(dovecot, poller, grant):
    dovecot.deliver(ONE)
    assert by_oauth(poller, dovecot, **grant).bodies() == [ONE]
    assert (poller.poll(), len(dovecot.provider.grants)) == ([], 1)
    dovecot.provider.live.clear()
    dovecot.deliver(TWO)
    assert (poller.bodies(), len(dovecot.provider.grants)) == ([TWO], 2)
    assert Ledger().reports() == []


def test_a_fresh_token_that_is_refused_is_a_bad_key(dovecot, poller):
    with pytest.raises(CallError, match="bad key"):
        by_oauth(poller, dovecot, refresh_token="refresh-0").change(username="other").poll()
    assert len(dovecot.provider.grants) == 2
