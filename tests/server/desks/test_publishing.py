import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from firstread import data
from firstread.desk.folder import read_desk
from firstread.errors import DeskError, InputError
from firstread.readers.local.training.cache import DeskCache
from firstread.server.accounts.models import AuditEntry
from firstread.server.db import startup
from firstread.server.db.models import Setting
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.models import DeskFile, Publication
from firstread.server.desks.publishing import ConflictError, active, history, latest
from firstread.util.progress import Progress
from tests.server.desks.support import (
    DESK,
    LONGER,
    NEW_THEME,
    TO_FACILITIES,
    edited,
    files_of,
    jsonl,
    make_desk,
    publish,
    restore,
)


def test_a_rule_is_changed_at_once_with_author_diff_replay_and_a_way_back(desk, queue_of):
    first = latest()
    assert queue_of("The printer is jammed.") == "desk"
    new = publishing.publish(edited(*TO_FACILITIES), base=first.number, by="ana")
    assert (new.state, new.author, new.source) == ("active", "ana", "editor")
    assert "facilities" in " ".join(new.summary)
    assert (new.replay["tickets"], new.replay["moved"]) == (1, 1)
    assert AuditEntry.objects.get(actor="ana", action="desk published").detail["number"] == new.pk
    assert queue_of("The printer is smoking.") == "facilities"
    assert (desk / "desk.yaml").read_text() == new.text
    assert restore(first.number, "bo").author == "bo"
    assert queue_of("The printer is on fire.") == "desk"
    assert (desk / "desk.yaml").read_text() == DESK


def test_the_old_version_serves_whole_until_the_new_one_is_trained(desk):
    live.open(None, "local", Progress())
    before = files_of(desk)
    new = publishing.publish(NEW_THEME, base=latest().number, by="ana")
    assert (new.state, latest()) == ("training", new)
    assert files_of(live.current.folder.path) == files_of(desk) == before
    live.refresh()
    assert active() == new
    assert files_of(live.current.folder.path) == files_of(desk) == before | NEW_THEME
    assert "Added examples-phones.jsonl, with 2 rows." in new.summary


def test_a_failed_training_leaves_the_active_version_and_can_be_tried_again(desk, monkeypatch):
    def fill_the_disk(served):
        raise OSError("the disk is full")

    before = latest()
    with monkeypatch.context() as patch:
        patch.setattr(type(live), "_train", staticmethod(fill_the_disk))
        failed = publish(NEW_THEME)
    assert (failed.state, failed.problem, latest()) == ("failed", "the disk is full", before)
    with pytest.raises(ConflictError, match="has failed"):
        publishing.publish(edited(*LONGER), base=failed.number, by="bo")
    restore(failed.number)
    assert "phone" in live.current.spec.themes


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        (edited("queue: desk", "queue: nowhere", DESK), r"^desk.yaml:\d+: .*nowhere"),
        (edited("  - {id: rest, queue: repairs}\n", "", DESK), r"^desk.yaml:\d+"),
        (edited("rest, queue: repairs", "rest, queue: desk", DESK), "case 'a laptop'"),
        ({"examples.csv": b"text,topic\nHello,kettle\n"}, r"^examples.csv:2: .*kettle"),
        ({"desk.yaml": None}, "cannot do without"),
        ({"desk.yaml": b""}, "^desk.yaml"),
        ({"../examples.csv": b"text\n"}, "no file of this name"),
        ({"reviews/../../x": b"text\n"}, "no file of this name"),
        ({"examples/../../x.csv": b"text\n"}, "no file of this name"),
    ],
)
def test_a_bad_draft_is_refused_and_nothing_is_stored(desk, files, fault):
    before = history().count(), DeskFile.objects.count(), files_of(desk)
    seen = publishing.preview(files, base=latest().number)
    assert seen.problems or seen.failing_cases
    with pytest.raises(DeskError, match=fault):
        publish(files)
    assert (history().count(), DeskFile.objects.count(), files_of(desk)) == before


def test_a_theme_cannot_go_while_examples_have_it(desk):
    publish(NEW_THEME)
    with pytest.raises(DeskError, match=r"examples-phones\.jsonl"):
        publish({"desk.yaml": DESK.encode()})


def test_a_preview_shows_what_would_move_and_stores_nothing(desk, queue_of):
    queue_of("The printer is jammed.")
    rows = [
        {"text": "My laptop will not turn on", "topic": "printer"},
        {"text": "The printer is jammed", "topic": "printer"},
    ]
    files, before = edited(*TO_FACILITIES) | {"examples.jsonl": jsonl(rows)}, history().count()
    seen = publishing.preview(files, base=latest().number, days=30)
    assert (seen.problems, seen.failing_cases, seen.replay.counts["moved"]) == ([], [], 1)
    assert seen.summary[-1] == "In examples.jsonl, removed 2 rows, relabelled 1 row."
    assert history().count() == before


def test_of_two_leads_who_publish_together_one_is_told_of_the_other(desk):
    base, drafts = latest().number, {"ana": edited(*TO_FACILITIES), "bo": edited(*LONGER)}

    def attempt(name):
        try:
            return publishing.publish(drafts[name], base=base, by=name)
        except ConflictError as error:
            return str(error)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        results = {type(result): result for result in pool.map(attempt, drafts)}
    winner = results[Publication]
    assert winner.author in results[str] and winner.summary[0] in results[str]
    assert latest().text.encode() == drafts[winner.author]["desk.yaml"]


def test_a_draft_that_changes_nothing_makes_no_version(desk):
    before = latest()
    assert publish({"desk.yaml": DESK.replace("\n", "\r\n").encode()}) == before


def test_a_restore_takes_tables_back_and_leaves_the_customer_list(desk):
    first, customers = latest(), b"customer_id,plan\nC-1,everyone\n"
    publish(NEW_THEME)
    assert publish({"customers.csv": customers}).summary[-1].startswith("Added examples-phones")
    restore(first.number)
    assert files_of(desk).keys() == {"desk.yaml", "examples.jsonl", "customers.csv"}
    with pytest.raises(InputError, match="no version 99"):
        restore(99)


def test_the_first_edit_of_a_built_in_desk_copies_it_with_its_models(store):
    original, model = read_desk("payments"), live.current.fits.own_path("reader")
    marker = DeskCache(original).folder / "shared-1.npz"
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    try:
        new = publishing.publish(edited("days: 30", "days: 31"), base=latest().number, by="ana")
    finally:
        marker.unlink()
    assert new.state == "active"
    assert live.current.fits.own_path("reader").name == model.name
    assert (DeskCache(live.current.folder).folder / marker.name).exists()
    assert files_of(store / "desk") == files_of(data.DESKS / "payments") | {
        "desk.yaml": new.text.encode()
    }
    assert read_desk("payments") == original
    live.open("payments", "given", Progress())
    assert live.current.spec.repeat_window_days == 31


def test_a_desk_that_was_set_up_needs_its_first_folder_no_more(tmp_path, submit, queue_of, store):
    Setting.put(publishing.NAMED, "")
    assert not publishing.is_chosen()
    submit()
    assert publishing.is_chosen() and not publishing.is_named()
    publishing.publish_desk(folder := make_desk(tmp_path / "new"), by="ana")
    files = files_of(folder)
    shutil.rmtree(folder)
    live.refresh()
    live.open(None, "keywords", Progress())
    assert publishing.is_named() and not live.problem
    assert files_of(store / "desk") == files
    publish(edited(*TO_FACILITIES))
    assert queue_of("The printer is jammed.") == "facilities"


@pytest.mark.sqlite_only
def test_a_backup_holds_the_desk_and_its_versions(tmp_path, command, store):
    first = publishing.publish_desk(make_desk(tmp_path / "new"), by="ana")
    publish(NEW_THEME)
    files = files_of(store / "desk")
    assert command("backup", tmp_path / "monday.zip").exit_code == 0
    publish(edited(*LONGER))
    connection.close()
    assert command("restore", tmp_path / "monday.zip").exit_code == 0
    startup.start()
    live.open(None, "keywords", Progress())
    assert files_of(store / "desk") == files_of(live.current.folder.path) == files
    restore(first.number)
    assert files_of(store / "desk") == files_of(tmp_path / "new")
