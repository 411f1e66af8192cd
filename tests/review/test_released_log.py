"""The review's files, as release 0.1.0 left them in a desk's folder."""

import json
import shutil
from pathlib import Path

import pytest

from firstread.review.apply import revert
from firstread.review.folder import Baseline, ChangeLog
from firstread.review.sentences import explanation
from tests.review.desks import NOW

RELEASED = Path(__file__).parents[1] / "fixtures" / "released" / "desk"


@pytest.fixture
def desk(tmp_path):
    return Path(shutil.copytree(RELEASED, tmp_path / "desk"))


def test_the_log_opens_whole(desk):
    log = ChangeLog(desk)
    written = [json.loads(line) for line in log.path.read_text("utf-8").splitlines()]
    assert [change.model_dump(mode="json") for change in log.entries()] == written
    assert [(change.id, change.status) for change in log.changes()] == [("2026-09-c1", "applied")]


def test_the_baseline_finds_no_block_edited(desk):
    baseline = Baseline.read(desk)
    assert baseline.month == "2026-09"
    assert baseline.for_review("2026-10", (desk / "desk.yaml").read_text("utf-8")).edited == []


@pytest.mark.parametrize("later_edit", ["", "# Added by hand.\n"])
def test_its_change_is_reverted(desk, later_edit):
    original = (desk / "reviews/backups/before-2026-09-c1/desk.yaml").read_text("utf-8")
    file = desk / "desk.yaml"
    file.write_text(later_edit + file.read_text("utf-8"), "utf-8")
    revert(desk, "2026-09-c1", by="ann", now=NOW)
    assert file.read_text("utf-8") == later_edit + original
    assert [entry.status for entry in ChangeLog(desk).entries()] == ["applied", "reverted"]


def test_its_change_is_explained_in_sentences(desk):
    (change,) = ChangeLog(desk).changes()
    said = dict(explanation(change))
    assert said["Recount"].startswith("The judge concurs. It was given the review's own count")
    assert "to be too low" in said["Evidence"]
    assert "share" not in " ".join(said.values())
