from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from firstread.connectors.base import FetchedMail
from firstread.intake import inputs
from firstread.server.privacy.erasure import erase
from firstread.server.sync import poller
from firstread.server.sync.models import Source
from firstread.server.sync.once import sync_once
from firstread.server.sync.sources import alarms
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.timeline import timeline
from tests.server.sync.fakes import OFFLINE, OUTAGE


def mail(number, name=None):
    data = f"From: c{number}@example.invalid\nSubject: Help\n\n{OFFLINE}\n".encode()
    return FetchedMail(name or f"INBOX/{number}", data)


def test_each_mail_arrives_once_though_the_server_renumbers_them(mailbox):
    mailbox.mails = [mail(n) for n in range(5)]
    assert sync_once().stored == 5
    mailbox.validity, mailbox.mails = 2, [mail(n, f"INBOX/9{n}") for n in range(6)]
    assert sync_once().stored == 1
    assert StoredTicket.objects.count() == 6


def test_the_timeline_names_the_mailbox(mailbox):
    mailbox.mails = [mail(1)]
    sync_once()
    assert [entry.actor for entry in timeline(StoredTicket.objects.get())] == ["through mail"]


def test_the_cursor_stays_when_the_mail_cannot_be_stored(mailbox, monkeypatch):
    def full(*_):
        raise OperationalError("the disk is full")

    mailbox.mails = [mail(1)]
    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(poller, "accept", full)
        sync_once()
    assert sync_once().stored == 1


def test_a_parked_mail_is_failed_with_its_reason_and_the_rest_flow(mailbox):
    mailbox.mails = [FetchedMail("INBOX/1", None, "it is too large"), mail(2)]
    sync_once()
    assert list(StoredMessage.objects.order_by("pk").values_list("status", "reason")) == [
        ("failed", "mail:INBOX/1: it is too large"),
        ("routed", ""),
    ]


def test_a_mail_that_breaks_the_parser_is_parked_and_the_rest_flow(mailbox, monkeypatch):
    read_mail = inputs.mail.read_mail

    def fragile(data, domains):
        return read_mail(data, domains) if b"c2@" in data else {}["a customer's words"]

    monkeypatch.setattr(inputs.mail, "read_mail", fragile)
    mailbox.mails = [mail(1), mail(2)]
    assert sync_once().problems == []
    parked, good = StoredMessage.objects.order_by("pk")
    assert (parked.status, good.status) == ("failed", "routed")
    assert "KeyError" in parked.reason and "customer's words" not in parked.reason


def test_two_workers_on_one_page_store_it_once(mailbox):
    mailbox.mails, mailbox.before["fetch"] = [mail(1)], [sync_once]
    sync_once()
    assert StoredMessage.objects.count() == 1


def test_a_mailbox_is_asked_only_when_its_turn_comes(mailbox):
    poller.poll_due()
    poller.poll_due()
    assert mailbox.calls == ["fetch"]


def test_an_unreachable_or_quiet_mailbox_raises_an_alarm_until_it_recovers(mailbox):
    def kinds(**later):
        return [alarm.kind for alarm in alarms(timezone.now() + timedelta(**later))]

    mailbox.before["fetch"] = [OUTAGE]
    assert sync_once().problems == ["mail: its last poll failed: unavailable (HTTP 503)"]
    assert (kinds(minutes=1), kinds(minutes=6)) == ([], ["unreachable"])
    sync_once()
    assert (kinds(minutes=6), kinds(hours=3)) == ([], ["quiet"])


def test_a_connectors_own_bug_is_reported_without_its_words(mailbox, caplog):
    mailbox.before["fetch"] = [ValueError("a customer's words")]
    sync_once()
    assert "ValueError" in Source.objects.get().problem
    assert "customer's words" not in caplog.text + Source.objects.get().problem


def test_erased_mail_does_not_come_back_when_the_mailbox_is_read_again(mailbox):
    mailbox.mails = [mail(1)]
    sync_once()
    erase("c1@example.invalid", "test")
    mailbox.validity = 2
    assert sync_once().stored == 0
