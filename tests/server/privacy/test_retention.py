from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.server.accounts.models import AuditEntry
from firstread.server.privacy.retention import delete_expired
from firstread.server.tickets.actions import OutcomeUpdate, confirm, record_outcome
from firstread.server.tickets.models import StoredMessage, StoredTicket, TicketEvent


def in_days(days):
    return timezone.now() + timedelta(days=days)


def test_nothing_is_deleted_by_default(submit):
    confirm(submit().ticket.pk, None, "ana")
    delete_expired(in_days(10_000))
    assert StoredTicket.objects.exists()


def test_only_what_is_finished_with_and_old_is_deleted(submit, monkeypatch, files_holding):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    confirm(submit(body="Zanzibar is offline.", received="2020-01-01").ticket.pk, None, "ana")
    submit(body="Zanzibar bounced.", **{"from": "mailer-daemon@example.invalid"})
    unconfirmed = submit(received="2020-01-01")
    delete_expired(in_days(29))
    assert StoredMessage.objects.count() == 3
    delete_expired(in_days(31))
    assert StoredMessage.objects.get() == unconfirmed
    assert StoredTicket.objects.get() == unconfirmed.ticket
    assert AuditEntry.objects.filter(action="retention").count() == 2
    assert not files_holding("zanzibar")


def test_events_go_with_their_ticket(submit, monkeypatch, files_holding):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    old, kept = submit().ticket, submit().ticket
    for answer in ("Ask the xylophonist.", "Restart it."):
        record_outcome(old.pk, None, "ana", OutcomeUpdate(answer=answer, resolved=True))
    assert files_holding("xylophon")
    delete_expired(in_days(31))
    assert TicketEvent.objects.get().ticket == kept
    assert not files_holding("xylophon")


@pytest.mark.parametrize("days", ["0", "a year"])
def test_a_mistaken_period_stops_the_command(days, command, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", days)
    assert "FIRSTREAD_RETENTION_DAYS" in str(command("export").exception)
