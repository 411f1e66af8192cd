"""What people taught outlasts every change to the desk, and an upgrade."""

import json

import pytest

from firstread.readers.local.model import Source
from firstread.readers.local.training import cache
from firstread.server.desks.live import live
from firstread.server.desks.readers import load_model
from firstread.server.learning.examples import confirmations
from firstread.server.learning.services import forget_all
from firstread.server.learning.tasks import is_due, roll_back
from firstread.server.tickets.actions import confirm, correct
from firstread.util.progress import Progress
from tests.encoders.tiny_models import write_onnx
from tests.server.learning.conftest import DESK, read

PRINTER = "      printer:\n"
KETTLE = "      kettle: {description: The kettle will not boil, phrases: [kettle]}\n"
PLOTTER = "My plotter is broken"


def taught_themes():
    return {each.example.facts["topic"] for each in confirmations(live.current.spec).tickets}


@pytest.fixture
def learned(teach, learn):
    teach()
    attempt = learn()
    assert attempt.outcome == "adopted" and not is_due("reader", live.current)
    return attempt


def rewrite(desk, old, new, label):
    """Replace text in the desk file, and relabel or drop the printer's examples with it."""
    rows = map(json.loads, (desk / "examples.jsonl").read_text().splitlines())
    rows = [row | {"topic": label} if row["topic"] == "printer" else row for row in rows]
    lines = [json.dumps(row) + "\n" for row in rows if row["topic"]]
    (desk / "examples.jsonl").write_text("".join(lines))
    (desk / "desk.yaml").write_text((desk / "desk.yaml").read_text().replace(old, new))
    live.refresh()
    assert not live.problem


def test_after_any_edit_the_old_reader_serves_until_a_new_one_that_is_due_at_once(
    learned, edit, learn, signed_in
):
    for change in [
        (PRINTER, PRINTER + KETTLE),
        (PRINTER, "      printer: {description: Printers, phrases: [toner]}\n"),
        ("refusal:", "watched: {password: {flag: possible_break_in}}\nrefusal:"),
        ("refusal:", "reader: {tokens: 64}\nrefusal:"),
        ("I cannot print a page", "I cannot print", "examples.jsonl"),
    ]:
        edit(*change)
        reading = read(PLOTTER)
        assert (reading.facts["topic"], reading.reader_version) == ("printer", learned.version)
        assert is_due("reader", live.current)
        assert "stays in use until" in signed_in("lead").get("/learning").text
        learned = learn()
        assert (learned.outcome, learned.learnt) == ("adopted", 60)
        assert not is_due("reader", live.current)
    assert read(PLOTTER).facts["topic"] == "printer"
    assert read("The kettle will not boil").facts["topic"] == "kettle"
    edit("queue: desk", "queue: other")
    assert not is_due("reader", live.current)


def test_so_it_does_after_an_upgrade(learned, learn, monkeypatch):
    for name, new in (("_digest_of_makers", lambda kind: "new"), ("_MODEL_FORMAT", "new")):
        monkeypatch.setattr(cache, name, new)
        live.open(None, "local", Progress())
        assert read(PLOTTER).reader_version == learned.version
        assert is_due("reader", live.current)
    assert learn().learnt == 60


def test_the_reader_and_the_confirmations_follow_a_theme(learned, desk, learn):
    plans = "      plans: {split_from: printer, phrases: [plotter]}\n"
    original = {file: file.read_text() for file in (desk / "desk.yaml", desk / "examples.jsonl")}
    # The printer's lines in the desk file, its examples' label, and the plotter's theme.
    for new, label, theme in [
        ("      printing:\n", "printing", "printing"),
        ("      printer: {merged_into: paper}\n      paper:\n", "printer", "paper"),
        ("      printer: {merged_into: password}\n", "printer", "password"),
        (PRINTER + plans, "printer", "plans"),
        ("      printer: {retired: 2026-01-01}\n", "printer", None),
        ("", None, None),
        (KETTLE, None, None),
    ]:
        for file, text in original.items():
            file.write_text(text)
        rewrite(desk, PRINTER, new, label)
        reading = read(PLOTTER)
        assert (reading.facts["topic"], reading.reader_version) == (theme, learned.version), new
        assert (reading.confidence > 0) == bool(theme)
        assert read("My laptop is jammed").runner_up in (None, *live.current.spec.themes)
        assert taught_themes() == ({theme} if label else set())
    # Nothing is left to learn from, so the desk's own reader takes over.
    assert learn().outcome == "too_few"
    assert read(PLOTTER).reader_version != learned.version
    assert not is_due("reader", live.current)


def test_confirmations_follow_a_theme_through_later_versions(write_in, desk, edit):
    def confirmed(text, topic):
        correct(number := write_in(text).ticket_id, None, "ada", {"topic": topic})
        confirm(number, None, "ada")

    confirmed(PLOTTER, "printer")
    rewrite(desk, PRINTER, "      printing:\n", "printing")
    edit("printing:\n", "printing: {description: On paper}\n      plans: {split_from: printing}\n")
    confirmed("The plans are smudged", "plans")
    assert taught_themes() == {"printing", "plans"}
    edit("      plans: {split_from: printing}\n", "")
    assert taught_themes() == {"printing"}


def test_a_split_does_not_overrule_a_person_who_could_have_chosen_it(write_in, edit):
    edit(PRINTER, PRINTER + "      plans: {split_from: printer, phrases: [plotter]}\n")
    correct(number := write_in(PLOTTER).ticket_id, None, "ada", {"topic": "printer"})
    confirm(number, None, "ada")
    assert taught_themes() == {"printer"}


def test_the_old_reader_gives_only_todays_facts_and_suspects_a_new_watched_value(learned, edit):
    edit("  at_home:\n", "  is_urgent:\n")
    edit(PRINTER, PRINTER + KETTLE)
    edit("refusal:", "watched: {kettle: {flag: possible_fire}}\nrefusal:")
    reading = read("My plotter is broken, and so is the kettle")
    assert reading.facts == {"topic": "printer", "is_urgent": None}
    assert reading.suspected == ("kettle",)


def test_a_restore_keeps_what_was_learnt_since_but_erasure_does_not(learned, edit, learn):
    edit(PRINTER, PRINTER + KETTLE)
    later = learn()
    edit(KETTLE, "")
    reading = read("The kettle will not boil")
    assert (reading.facts["topic"], reading.reader_version) == (None, later.version)
    assert is_due("reader", live.current)
    assert forget_all() == 2
    live.refresh()
    assert read(PLOTTER).reader_version not in (learned.version, later.version)


def test_another_desk_is_not_read_by_this_ones_model(learned, tmp_path):
    (other := tmp_path / "other").mkdir()
    themes = "      laptop:\n      printer:\n      password:\n"
    (other / "desk.yaml").write_text(DESK.replace(themes, "      tea:\n      jam:\n      figs:\n"))
    live.open(str(other), "local", Progress())
    assert read(PLOTTER).reader_version != learned.version
    assert taught_themes() == set()


def test_a_model_never_reads_with_another_encoder(edit, teach, learn, tmp_path):
    first, second = (write_onnx(tmp_path / name) for name in ("first", "second"))
    edit("refusal:", f"reader: {{encoder: {first}, multilingual: , sure_above: 1}}\nrefusal:")
    teach()
    attempt = learn()
    before = read(PLOTTER)
    edit(str(first), str(second))
    assert read(PLOTTER) == before
    first.rename(tmp_path / "gone")
    live.open(None, "local", Progress())
    after = read(PLOTTER)
    assert (after.facts["topic"], after.reader_version) == ("printer", attempt.version)
    assert after.confidence != before.confidence
    assert str(second) in load_model(learn().file).vectors[Source.ENCODER].stamp


def test_bad_confirmations_do_not_come_in_with_an_edit(learned, mislead, edit, learn):
    mislead()
    edit(PRINTER, PRINTER + KETTLE)
    attempt = learn()
    assert (attempt.outcome, attempt.learnt) == ("adopted", 60)
    assert "left out" in attempt.why


def test_a_paused_reader_follows_the_desk_and_learns_nothing_new(learned, teach, edit, learn):
    teach()
    roll_back("reader", learn().pk, "lee")
    assert not is_due("reader", live.current)
    edit(PRINTER, PRINTER + KETTLE)
    assert is_due("reader", live.current)
    assert sorted(learn().ticket_numbers) == sorted(learned.ticket_numbers)
    assert read("The kettle will not boil").facts["topic"] == "kettle"
    assert not is_due("reader", live.current)
