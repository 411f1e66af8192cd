from dataclasses import replace

import pytest
from django.utils import timezone

from firstread.cli import demo
from firstread.errors import InputError
from firstread.intake.gate import robots_only
from firstread.server.demo import fill
from firstread.server.desks.live import live
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.util.progress import Progress


def test_the_samples_have_live_clocks_repeats_and_a_past():
    live.open("payments", "keywords", Progress())
    live.current = replace(live.current, gate=robots_only)
    fill(demo.SAMPLES / "inbox.mbox", demo.SAMPLES / "customers.csv", Progress())
    tickets = list(StoredTicket.objects.all())
    assert {each.state for each in tickets} == {"open", "confirmed", "resolved"}
    assert all(each.due_at > timezone.now() for each in tickets if each.state == "open")
    assert any(each.ticket.repeat_count == 3 for each in tickets if each.state == "open")
    assert tickets[0].events.earliest("pk").actor == "demo"
    statuses = set(StoredMessage.objects.values_list("status", flat=True))
    assert statuses == {"routed", "reply", "held", "duplicate"}


def test_the_demo_empties_only_a_folder_of_its_own_that_is_not_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path))
    with demo._fresh_folder() as folder:
        (folder / "old").touch()
        with pytest.raises(InputError, match="already running"), demo._fresh_folder():
            pass
    with demo._fresh_folder():
        assert not (folder / "old").exists()
    next(folder.iterdir()).rename(folder / "mine")
    with pytest.raises(InputError, match="other than a demo"), demo._fresh_folder():
        pass
    monkeypatch.setenv("FIRSTREAD_DATA", str(folder))
    with pytest.raises(InputError, match="FIRSTREAD_DATA"), demo._fresh_folder():
        pass
    assert (folder / "mine").exists()
