import json

import pytest

from firstread import load_desk
from firstread.api import check_desk
from tests.review.themes.tickets import USUAL, VAGUE, add, changes, reasons, usual_month


def twins(bench, answers=False, runner_up=False, words=False, times=5):
    usual_month(bench, without=["feature", "docs"])
    for theme, other in (("feature", "docs"), ("docs", "feature")):
        texts = USUAL["docs" if words else theme] * times
        line = {"runner_up": other if runner_up else "bug"}
        add(bench, theme, texts, answer="KB-1" if answers else f"KB-{theme}", line=line)


def teach(bench):
    texts = USUAL | {"unclear": VAGUE}
    rows = [{"body": f"{t} {n}", "topic": k} for k in texts for t in texts[k] for n in range(4)]
    (bench.folder / "examples.jsonl").write_text("\n".join(map(json.dumps, rows)))


def read(bench, theme, reader):
    return load_desk(bench.folder).route(USUAL[theme][0], reader=reader).reading["topic"]


@pytest.mark.parametrize(
    ("signals", "merges"),
    [
        ("answers runner_up", 1),
        ("answers words", 1),
        ("runner_up words", 1),
        ("answers", 0),
        ("runner_up", 0),
        ("words", 0),
    ],
)
def test_two_of_three_signals_merge_two_themes(inbox, signals, merges):
    twins(inbox, **dict.fromkeys(signals.split(), True))
    assert len(changes(inbox.review(), "merge")) == merges


def test_themes_under_the_floor_are_not_merged(inbox):
    twins(inbox, answers=True, runner_up=True, words=True, times=2)
    assert changes(inbox.review(), "merge") == []


def test_an_answer_that_every_theme_has_is_no_signal(inbox):
    twins(inbox, runner_up=True)
    inbox.lines = [line | {"outcome": line["outcome"] | {"answer": "Done"}} for line in inbox.lines]
    assert changes(inbox.review(), "merge") == []


def test_no_reader_gives_a_merged_theme_and_its_id_still_routes(inbox):
    teach(inbox)
    twins(inbox, answers=True, runner_up=True)
    (change,) = changes(inbox.review(), "merge")
    gone, (stays,) = change.theme, change.others
    assert check_desk(inbox.folder) == []
    assert read(inbox, gone, "local") == read(inbox, gone, "keywords") == stays
    prompt = load_desk(inbox.folder).prompt(USUAL[gone][0])
    assert f'"{gone}"' not in prompt.instructions + prompt.examples + json.dumps(prompt.schema)
    assert inbox.route(gone).status == "routed"


def test_a_theme_is_retired_after_two_empty_months_and_no_reader_gives_it(inbox):
    teach(inbox)
    usual_month(inbox, "2026-07")
    for month in ("2026-08", "2026-09"):
        usual_month(inbox, month, without=["docs"])
    assert changes(inbox.review("2026-08"), "retire") == []
    assert [change.theme for change in changes(inbox.review(), "retire")] == ["docs"]
    assert check_desk(inbox.folder) == []
    assert read(inbox, "docs", "local") == read(inbox, "docs", "keywords") == "unclear"


def test_a_broken_mailbox_retires_nothing(inbox):
    usual_month(inbox, "2026-08", without=["docs"])
    inbox.lines = [line | {"received": "2026-08-04T12:00:00Z"} for line in inbox.lines]
    usual_month(inbox, without=["docs"])
    report = inbox.review()
    assert changes(report, "retire") == []
    assert "intake worked on only 1 of" in reasons(report, "docs")


def test_a_theme_that_is_only_read_unsurely_is_not_empty(inbox):
    for month in ("2026-08", "2026-09"):
        usual_month(inbox, month, without=["docs"])
    inbox.add("docs", [None], confidence=0.4)
    assert changes(inbox.review(), "retire") == []


def test_a_theme_is_not_retired_for_months_before_it_was_added(inbox):
    inbox.edit("      docs:\n", "      docs:\n        added: 2026-08-31\n")
    for month in ("2026-08", "2026-09"):
        usual_month(inbox, month, without=["docs"])
    assert changes(inbox.review(), "retire") == []
