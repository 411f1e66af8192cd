import shutil

import pytest

from firstread.server.desks import folder, publishing
from firstread.server.desks.activation import fail
from firstread.server.desks.customers import directory_of
from firstread.server.desks.drafts import desk_lock
from firstread.server.desks.live import live
from firstread.server.desks.publishing import ConflictError, active, history, latest
from firstread.util.progress import Progress
from tests.server.desks.support import (
    DESK,
    EXAMPLES,
    LONGER,
    NEW_THEME,
    TO_FACILITIES,
    edit_by_hand,
    edited,
    files_of,
    jsonl,
    publish,
    restore,
)


@pytest.fixture
def read_only(monkeypatch):
    """Modes would not stop root."""

    def refuse(file, files):
        raise PermissionError(13, "Read-only file system")

    monkeypatch.setattr(folder, "write_files", refuse)
    monkeypatch.setattr("os.access", lambda path, mode: False)
    return monkeypatch


def test_an_edit_by_hand_is_a_version_though_a_case_now_fails(desk, queue_of):
    edit_by_hand(desk, "rest, queue: repairs", "rest, queue: facilities")
    live.refresh()
    assert (active().source, live.problem) == ("folder", None)
    assert "case 'a laptop'" in active().summary[-1]
    assert queue_of("My laptop is dead.") == "facilities"


def test_a_draft_does_not_overwrite_an_edit_that_no_job_has_seen_yet(desk):
    base, draft = latest().number, edited(*TO_FACILITIES)
    edit_by_hand(desk, *LONGER)
    with pytest.raises(ConflictError, match="the desk's folder"):
        publishing.publish(draft, base=base, by="ana")
    live.refresh()
    assert active().text == (desk / "desk.yaml").read_text() == DESK.replace(*LONGER)


@pytest.mark.parametrize("keeps_the_edit", [True, False])
def test_an_edit_does_not_overwrite_a_version_that_the_folder_lacks(desk, keeps_the_edit):
    theirs = publishing.publish(
        NEW_THEME | {"examples-phones.jsonl": None}, base=latest().pk, by="ana"
    )
    edit_by_hand(desk, *LONGER)
    for _ in range(2):
        live.refresh()
        live.open(str(desk), "keywords", Progress())
    mine = history().get(state="failed")
    assert active() == theirs
    assert f"ana changed in version {theirs.number}" in live.problem
    assert (desk / "desk.yaml").read_text() == mine.text == DESK.replace(*LONGER)
    if keeps_the_edit:
        restore(mine.number)
    else:
        (desk / "desk.yaml").write_text(DESK)
        live.refresh()
    assert live.problem is None
    assert active().text == (desk / "desk.yaml").read_text()
    assert active().text == (mine if keeps_the_edit else theirs).text


def test_a_broken_edit_is_not_written_over_and_holds_up_no_customer_list(desk):
    edit_by_hand(desk, "queue: desk", "queue: nowhere")
    (desk / "customers.csv").write_text("customer_id,plan\nC-1,everyone\n")
    assert publish(edited(*LONGER)).state == "active"
    assert f"{desk / 'desk.yaml'}:" in live.problem
    assert "nowhere" in (desk / "desk.yaml").read_text()
    assert len(directory_of(live.current).by_id) == 1


def test_an_edit_whose_training_fails_stays_in_the_folder(desk, monkeypatch):
    monkeypatch.setattr(type(live), "_train", staticmethod(fill_the_disk))
    edit_by_hand(desk, *LONGER)
    for _ in range(3):
        live.refresh()
    assert history().filter(state="failed").count() == 1
    assert "the disk is full" in live.problem
    assert (active().text, (desk / "desk.yaml").read_text()) == (DESK, DESK.replace(*LONGER))


def test_a_read_only_folder_is_left_behind_and_its_other_files_still_count(desk, read_only):
    new = publish(edited(*TO_FACILITIES))
    assert "is read-only" in new.summary[-1]
    live.open(str(desk), "keywords", Progress())
    assert (active(), live.problem, (desk / "desk.yaml").read_text()) == (new, None, DESK)
    (desk / "examples.jsonl").write_bytes(fewer := jsonl(EXAMPLES[1:]))
    live.refresh()
    expected = {"desk.yaml": new.text.encode(), "examples.jsonl": fewer}
    assert files_of(live.current.folder.path) == expected


def test_going_back_by_hand_is_an_edit_too(desk):
    publish(edited(*TO_FACILITIES))
    (desk / "desk.yaml").write_text(DESK)
    live.refresh()
    assert (active().source, active().text) == ("folder", DESK)


def test_the_desk_outlives_its_folder(desk):
    before = files_of(desk)
    shutil.rmtree(desk)
    live.open(str(desk), "keywords", Progress())
    assert files_of(live.current.folder.path) == before
    assert publish(edited(*LONGER)).state == "active"
    assert not desk.exists()


def test_a_desk_file_keeps_its_name_its_link_and_its_line_ends(desk, tmp_path):
    (real := tmp_path / "desk" / "support.yaml").write_bytes(DESK.replace("\n", "\r\n").encode())
    (desk / "desk.yaml").unlink()
    (desk / "desk.yaml").symlink_to(real)
    live.open(str(desk), "keywords", Progress())
    publish(edited(*LONGER))
    assert (desk / "desk.yaml").is_symlink()
    assert real.read_bytes() == DESK.replace(*LONGER).replace("\n", "\r\n").encode()


def fill_the_disk(served):
    raise OSError("the disk is full")


def test_a_customer_list_outlives_the_failure_of_the_version_that_it_joined(desk, monkeypatch):
    monkeypatch.setattr(type(live), "_train", staticmethod(fill_the_disk))
    publishing.publish(NEW_THEME, base=latest().number, by="ana")
    (desk / "customers.csv").write_text("customer_id\nC-1\n")
    for _ in range(2):
        live.refresh()
    assert (desk / "customers.csv").exists()
    assert (len(directory_of(live.current).by_id), live.problem) == (1, None)


@pytest.mark.parametrize("later_fails", [True, False])
def test_an_edit_that_fails_while_a_later_version_waits(desk, monkeypatch, later_fails):
    (desk / "examples.jsonl").write_bytes(fewer := jsonl(EXAMPLES[1:]))
    later = publishing.publish(edited(*LONGER), base=folder_version(), by="ana")
    fail(history().get(number=later.number - 1), "the disk is full")
    if later_fails:
        monkeypatch.setattr(type(live), "_train", staticmethod(fill_the_disk))
    for _ in range(2):
        live.refresh()
    assert (desk / "examples.jsonl").read_bytes() == fewer
    assert (desk / "desk.yaml").read_text() == (DESK if later_fails else later.text)
    assert bool(live.problem) == later_fails


def folder_version():
    with desk_lock():
        folder.sync_folder()
    return latest().number
