import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from firstread.desk.editor import Insert, Put
from firstread.desk.folder import read_desk
from firstread.review.changes import Change
from firstread.review.drafts import Draft, revise
from firstread.review.folder import ChangeLog, commit, inactive_examples_path, locked, write_rows
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.publishing import ConflictError, active, latest
from firstread.util.progress import Progress
from tests.server.desks.support import DESK, LONGER, edit_by_hand, edited, publish, restore

RAISE = Put(("priority_rules", "all", "priority"), "high")
CREATE = (
    Put(("facts", "topic", "values", "phone"), {"phrases": ["phone"]}),
    Insert(
        ("queue_rules",), {"id": "p", "when": {"topic": "phone"}, "queue": "desk"}, before="rest"
    ),
)


def change_of(number=1, **fields):
    usual = {"month": "2026-09", "kind": "raise", "theme": "laptop", "rule": "all", "summary": ""}
    return Change(id=f"2026-09-c{number}", at=datetime.now(UTC), **usual | fields)


def apply_in(desk, *edits, **fields):
    with locked(desk) as folder:
        revision = revise(Draft(folder), edits)
        made = {"edits": revision.edits, "undo": revision.undo, "previous": revision.touched}
        commit(folder.source, revision.draft.text, change_of(status="applied", **made | fields))


def review(*edits, examples=(), **fields):
    with publishing.editing(by="firstread", source="review") as copy:
        if examples:
            write_rows(inactive_examples_path(copy.path, "2026-09-c1"), examples)
        apply_in(copy, *edits, **fields)
    live.refresh()
    return latest()


def statuses(desk):
    logs = (ChangeLog(path).changes() for path in (desk, publishing.desk_of(latest()).path))
    in_folder, stored = ([change.status for change in log] for log in logs)
    assert in_folder == stored
    return stored


def test_an_older_draft_does_not_remove_the_reviews_change(desk):
    base, draft = latest().number, edited(*LONGER)
    review(RAISE)
    with pytest.raises(ConflictError, match="the monthly review"):
        publishing.publish(draft, base=base, by="ana")
    publish(edited(*LONGER))
    assert statuses(desk) == ["applied"]


def test_a_review_does_not_remove_what_a_lead_published_meanwhile(desk):
    with (
        pytest.raises(ConflictError, match="ana"),
        publishing.editing(by="firstread", source="review") as copy,
    ):
        publish(edited(*LONGER))
        apply_in(copy, RAISE)
    assert (active().text, statuses(desk)) == (DESK.replace(*LONGER), [])


def test_a_proposal_that_waits_makes_no_version_and_stops_no_draft(desk):
    base = latest()
    with publishing.editing(by="firstread", source="review") as copy:
        ChangeLog(copy.path).add(change_of(status="waiting"))
    assert latest() == base
    publishing.publish(edited(*LONGER), base=base.number, by="ana")
    assert statuses(desk) == ["waiting"]


@pytest.mark.parametrize("way", ["editor", "folder", "restore"])
def test_a_change_that_is_undone_is_no_longer_applied(desk, way):
    first, _ = latest(), review(RAISE)
    if way == "editor":
        publish(edited("priority: high", "priority: normal"))
    elif way == "folder":
        edit_by_hand(desk, "priority: high", "priority: normal")
        live.refresh()
    else:
        restore(first.number)
    assert statuses(desk) == ["reverted"]


def test_a_new_theme_goes_and_comes_back_with_its_examples(desk):
    rows = [{"id": "T-1", "text": "phone dead", "topic": "phone"}]
    created = review(*CREATE, examples=rows, kind="create", rule=None)
    publish(edited("[phone]", "[phone, mobile]"))
    assert statuses(desk) == ["applied"]
    publish({"desk.yaml": DESK.encode()})
    assert (statuses(desk), list(desk.glob("examples-review*"))) == (["reverted"], [])
    restore(created.number)
    assert (statuses(desk), len(list(desk.glob("examples-review*")))) == (["applied"], 1)


def test_a_change_that_a_later_one_wrote_over_was_still_applied(desk):
    first, raised = latest(), review(RAISE)
    review(Put(RAISE.path, "normal"), number=2, kind="lower")
    publish(edited(*LONGER))
    assert statuses(desk) == ["applied", "applied"]
    restore(raised.number)
    assert statuses(desk) == ["applied", "reverted"]
    restore(first.number)
    assert statuses(desk) == ["reverted", "reverted"]


def test_a_review_of_the_folder_and_a_revert_on_the_command_line_are_published(desk, command):
    apply_in(read_desk(desk), RAISE)
    live.refresh()
    assert active().source == "review"
    assert command("revert", "2026-09-c1").exit_code == 0
    assert (active().source, active().author) == ("revert", "command line")
    assert ((desk / "desk.yaml").read_text(), statuses(desk)) == (DESK, ["reverted"])
    assert AuditEntry.objects.filter(actor="command line", action="desk published").exists()


def test_a_released_log_is_taken_up_unchanged(tmp_path):
    released = Path(__file__).parents[2] / "fixtures" / "released" / "desk"
    live.open(str(desk := shutil.copytree(released, tmp_path / "desk")), "given", Progress())
    assert ChangeLog(live.current.folder.path).entries() == ChangeLog(released).entries()
    assert "applied" in statuses(desk)
