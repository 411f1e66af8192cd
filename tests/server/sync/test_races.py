"""Steps that another process must wait for, on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connection

from firstread.server.db.locks import write_transaction
from firstread.server.sync import fetcher
from firstread.server.sync.channels import release
from firstread.server.sync.deliveries import deliver_due
from firstread.server.sync.models import Delivery, Link
from firstread.server.sync.once import sync_once
from firstread.server.sync.retries import leased
from firstread.server.tickets.actions import confirm
from firstread.server.tickets.models import StoredTicket

pytestmark = pytest.mark.postgres_only


def has_to_wait(work):
    def impatiently():
        with closing(connection):
            connection.cursor().execute("SET lock_timeout = '10ms'")
            work()

    with ThreadPoolExecutor() as other:
        return isinstance(other.submit(impatiently).exception(), OperationalError)


def test_a_link_is_not_leased_while_its_updates_are_applied(helpdesk, monkeypatch):
    def lease():
        with leased(Link.objects.all(), Link.objects.get().pk):
            pass

    waited = []
    monkeypatch.setattr(fetcher, "_apply", lambda *_: waited.append(has_to_wait(lease)))
    helpdesk.open()
    sync_once()
    assert waited == [True]


def test_a_delivery_is_not_dropped_while_its_ticket_is_being_confirmed_again(helpdesk):
    helpdesk.open()
    sync_once()
    release("help", "sam")
    confirm(StoredTicket.objects.get().pk, None, "sam")
    StoredTicket.objects.update(confirmed_at=None)
    with write_transaction():
        assert has_to_wait(deliver_due)
    assert Delivery.objects.get().state == "waiting"
    deliver_due()
    assert Delivery.objects.get().state == "dropped"
