import pytest

from firstread.errors import FirstreadError
from firstread.readers.local.training import cache
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.live import live
from firstread.util.progress import Progress

BREAKAGES = [
    ("queue: desk", "queue: nowhere", "desk.yaml"),
    ("queues: {", "queues: {{", "desk.yaml"),
    ("      laptop:\n", "", "desk.yaml"),
    ('"topic": "laptop"', '"topic": "kettle"', "examples.jsonl"),
]


def test_an_edit_takes_effect_without_a_restart(edit, write_in):
    before = write_in("The printer is jammed again").ticket
    edit("queue: desk", "queue: other")
    after = write_in("The printer has no toner").ticket
    assert (before.queue, after.queue) == ("desk", "other")
    assert AuditEntry.objects.filter(detail__version=after.desk_version).exists()


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_edit_keeps_the_last_good_desk_even_across_a_restart(
    edit, write_in, signed_in, breakage
):
    good = write_in("My laptop will not start").ticket
    edit(*breakage)
    for again in ("My laptop screen is dark", "My laptop is cracked"):
        ticket = write_in(again).ticket
        assert (ticket.desk_version, ticket.theme) == (good.desk_version, "laptop")
        assert ticket.ticket.case.reading.reader_version == good.ticket.case.reading.reader_version
        assert "last good" in signed_in("lead").get("/learning").text
        live.open(None, "local", Progress())


def test_mending_the_desk_clears_the_warning(edit, write_in):
    edit("queue: desk", "queue: nowhere")
    assert "nowhere" in live.problem
    edit("queue: nowhere", "queue: other")
    assert live.problem is None
    assert write_in("The printer is jammed again").ticket.queue == "other"


def test_a_broken_junk_table_is_noticed_before_a_stranger_writes(desk):
    (desk / "junk.csv").write_text("colour,size\nred,big\n")
    live.refresh()
    assert "junk.csv" in live.problem


def test_a_broken_desk_that_was_never_served_is_refused(desk, tmp_path):
    (tmp_path / "desk.yaml").write_text((desk / "desk.yaml").read_text())
    (tmp_path / "examples.jsonl").write_text('{"text": "Hello", "topic": "kettle"}\n')
    with pytest.raises(FirstreadError, match="kettle"):
        live.open(str(tmp_path), "local", Progress())


def test_an_upgrade_trains_the_desks_own_reader_again_but_keeps_its_fit(write_in, monkeypatch):
    write_in("My laptop will not start")
    fit, old = live.current.fits["reader"], live.current.fits.own_path("reader")
    monkeypatch.setattr(cache, "_digest_of_makers", lambda kind: "other code")
    live.open(None, "local", Progress())
    write_in("My laptop is cracked")
    assert live.current.fits["reader"] == fit
    assert live.current.fits.own_path("reader").exists()
    assert not old.exists()


def test_a_broken_desk_keeps_its_last_reader_through_an_upgrade(edit, write_in, monkeypatch):
    good = write_in("My laptop will not start").ticket.ticket.case.reading
    edit(*BREAKAGES[-1])
    monkeypatch.setattr(cache, "_digest_of_makers", lambda kind: "other code")
    live.open(None, "local", Progress())
    reading = write_in("My laptop is cracked").ticket.ticket.case.reading
    assert reading.reader_version == good.reader_version
