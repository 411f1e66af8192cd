import logging
import traceback
from contextlib import suppress

import pytest

from firstread.failures.errors import CallError, NotCalledError, Tier
from firstread.failures.state import Ledger
from tests.connectors.imap.support import PASSWORD

WAYS_TO_FAIL = ["drop", "NO cannot convert", "BAD what", "OK but nothing"]


@pytest.fixture(autouse=True)
def three_mails(server):
    for data in (b"one", b"two", b"three"):
        server.inbox.add(data)


def on(start, how):
    return lambda command: how if command.startswith(start) else None


def polls_for_an_hour(poller):
    mails = []
    for _ in range(4):
        with suppress(CallError):
            poller.poll()
        mails += [mail for page in poller.pages for mail in page.items]
        poller.clock.advance(minutes=20)
    return mails


@pytest.mark.parametrize("step", ["CAPABILITY", "LOGIN", "EXAMINE", "UID SEARCH", "UID FETCH 2"])
def test_one_dropped_connection_costs_nothing(server, poller, step):
    drops = ["drop"]
    server.fault = lambda command: drops.pop() if drops and command.startswith(step) else None
    assert poller.bodies() == [b"one", b"two", b"three"]
    assert not drops
    assert Ledger().reports() == []


def test_a_silent_server_times_out(server, poller):
    server.fault = on("LOGIN", "hang")
    with pytest.raises(CallError, match="timeout"):
        poller.change(timeout_seconds=0.05).poll()


@pytest.mark.parametrize("how", WAYS_TO_FAIL)
def test_a_poison_mail_holds_up_no_other_and_is_parked_once(server, poller, how):
    server.fault = on("UID FETCH 2", how)
    assert poller.bodies() == [b"one", b"three"]
    (parked,) = polls_for_an_hour(poller)
    assert (parked.name, parked.data) == ("INBOX/2", None)
    assert "other mail, but not this" in parked.problem


def test_a_mail_that_fails_for_a_few_minutes_still_arrives(server, poller, clock):
    server.fault = on("UID FETCH 2", "drop")
    for _ in range(5):
        assert None not in poller.bodies()
        clock.advance(minutes=1)
    server.fault = lambda command: None
    assert poller.bodies() == [b"two"]
    assert poller.poll() == []


@pytest.mark.parametrize(
    "fault",
    [
        *(on("UID FETCH", how) for how in WAYS_TO_FAIL),
        on("UID FETCH 1", "NO [OVERQUOTA] Account exceeded bandwidth limits"),
        on("EXAMINE", "BAD User is authenticated but not connected."),
        on("LOGIN", "NO [UNAVAILABLE] Temporary authentication failure"),
        on("LOGIN", "drop"),
    ],
)
def test_an_outage_parks_nothing_and_pauses_nothing(server, poller, fault):
    server.fault = fault
    assert polls_for_an_hour(poller) == []
    assert {report.tier for report in Ledger().reports()} == {Tier.OPERATIONAL}
    server.fault = lambda command: None
    assert poller.bodies() == [b"one", b"two", b"three"]


def test_an_outage_that_spares_old_mail_parks_nothing(server, poller):
    poller.poll()
    for _ in range(4):
        server.inbox.add(b"new")
    server.fault = on(tuple(f"UID FETCH {uid}" for uid in range(4, 8)), "NO storage is down")
    assert polls_for_an_hour(poller) == []
    server.fault = lambda command: None
    assert poller.bodies() == [b"new"] * 4


def test_a_run_of_poison_mails_is_passed_when_good_mail_follows(server, poller):
    server.fault = on(tuple(f"UID FETCH {uid}" for uid in range(1, 6)), "NO cannot convert")
    for data in (b"four", b"five", b"good"):
        server.inbox.add(data)
    assert poller.bodies() == [b"good"]
    assert len(polls_for_an_hour(poller)) == 5


def test_a_mail_deleted_during_a_poll_is_passed_over(server, poller):
    def delete(command):
        if command.startswith("UID FETCH"):
            server.inbox.mail.pop(2, None)

    server.fault = delete
    assert poller.bodies() == [b"one", b"three"]
    assert polls_for_an_hour(poller) == []


def test_a_poison_mail_that_is_deleted_leaves_a_record(server, poller):
    server.fault = on("UID FETCH 2", "drop")
    poller.poll()
    del server.inbox.mail[2]
    assert "left the folder" in poller.poll()[0].problem


def test_a_renumbering_in_the_middle_of_a_page_skips_nothing(server, poller):
    def renumber(command):
        if command.startswith("UID FETCH 3") and server.inbox.validity == 1:
            server.inbox.validity = 2
            server.inbox.mail = {4 - uid: mail for uid, mail in server.inbox.mail.items()}
            return "drop"
        return None

    server.fault = renumber
    assert set(poller.bodies()) == {b"one", b"two", b"three"}


def test_a_refused_password_is_tried_once_and_is_never_shown(server, poller, caplog):
    caplog.set_level(logging.DEBUG)
    server.fault = on("LOGIN", f"NO [AUTHENTICATIONFAILED] {PASSWORD} is wrong")
    with pytest.raises(CallError, match="bad key") as caught:
        poller.poll()
    with pytest.raises(NotCalledError, match="paused"):
        poller.poll()
    assert sum(command.startswith("LOGIN") for command in server.commands) == 1
    assert PASSWORD not in caplog.text + "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_no_password_is_sent_to_a_server_without_tls(server, poller, security):
    with pytest.raises(CallError, match="no tls"):
        poller.change(security=security).poll()
    assert not any("LOGIN" in command for command in server.commands)
