import random

import numpy as np
import pytest

from firstread import DeskError, load_desk
from firstread.readers.local.training.calibration import fit_scales
from tests.readers.local.training.conftest import EXAMPLES, add_examples, edit


def test_five_examples_a_value_are_enough(folder):
    desk = load_desk(folder)
    texts = "the printer ate my page", "need a password reset", "my laptop is very slow"
    routings = desk.route_many(texts)
    assert [each.reading["topic"] for each in routings] == ["printer", "password", "laptop"]
    assert {each.queue for each in routings} == {"desk"}


def test_one_example_of_one_value_does_not_break_training(folder):
    (folder / "examples.jsonl").write_text('{"text": "printer jam", "topic": "printer"}\n')
    desk = load_desk(folder)
    desk.train()
    assert desk.route("the printer has a jam").reading["topic"] == "printer"


def test_a_value_without_examples_is_learnt_from_its_description_and_phrases(folder):
    value = "      network: {description: The VPN is down., phrases: [vpn, wifi, offline]}\n"
    edit(folder, "      password:\n", "      password:\n" + value)
    assert load_desk(folder).route("vpn keeps going offline").reading["topic"] == "network"


def test_a_fact_that_no_example_has_is_read_from_its_phrases(folder):
    edit(folder, "queues:", "  site:\n    values: {leeds: {phrases: [leeds]}}\nqueues:")
    desk = load_desk(folder)
    assert desk.route("printer jam in Leeds").reading == {"topic": "printer", "site": "leeds"}
    assert desk.route("printer jam").reading["site"] is None


def test_a_desk_without_examples_uses_keywords_and_says_so(folder, notes):
    (folder / "examples.jsonl").unlink()
    assert load_desk(folder, progress=notes).route("my printer").reader == "keywords"
    assert "no examples" in notes.heard


def test_training_happens_again_only_when_examples_or_themes_change(folder, notes):
    def trainings():
        load_desk(folder, progress=notes).route("printer jam")
        return notes.heard.count("Training")

    assert (trainings(), trainings()) == (1, 1)
    edit(folder, "normal: 8", "normal: 4")
    assert trainings() == 1
    add_examples(folder, ("The scanner on the printer is dead", "printer"))
    assert trainings() == 2
    edit(folder, "      password:\n", "      password:\n      phone:\n")
    assert trainings() == 3


def test_the_cache_has_no_text_and_is_remade_if_damaged(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_HOME", str(home := tmp_path_factory.mktemp("own")))
    before = load_desk(folder).route("printer jam")
    (cache,) = home.rglob("reader-*.npz")
    assert b"toner" not in cache.read_bytes()
    cache.write_bytes(cache.read_bytes()[:500])
    after = load_desk(folder).route("printer jam")
    assert (after.confidence, after.reader_version) == (before.confidence, before.reader_version)


def test_training_by_hand_gives_the_reader_that_routing_would(folder):
    version = load_desk(folder).route("printer jam").reader_version
    assert load_desk(folder).train().reader_version == version


def test_a_short_sentence_is_not_off_topic_to_a_desk_of_long_tickets(folder):
    details = [
        "It started on Monday, after we had moved to the new office.",
        "I have asked two colleagues, and both of them have seen it as well.",
        "I restarted everything twice and waited for an hour, but it made no difference.",
        "This is holding up the work that I have to hand in by the end of the week.",
        "I wrote to you about it last month, and was told that it had been dealt with.",
        "You can find me at the desk by the window on most days until five.",
    ]
    dice = random.Random(0)
    (folder / "examples.jsonl").unlink()
    for topic, texts in EXAMPLES.items():
        long = (f"{text}. {' '.join(dice.sample(details, 4))}" for text in texts * 8)
        add_examples(folder, *((text, topic) for text in long))
    texts = (
        "My laptop was stolen",
        "The printer is broken",
        "How long should I roast a leg of lamb?",
    )
    laptop, printer, lamb = load_desk(folder).route_many(texts)
    assert (laptop.queue, printer.queue, lamb.queue) == ("desk", "desk", "triage")
    assert "off-topic" in lamb.why


def test_a_language_is_read_once_the_desk_has_examples_in_it(folder):
    text = "L'imprimante du bureau ne veut plus imprimer mes documents"
    assert "language" in load_desk(folder).route(text).why
    add_examples(
        folder,
        ("L'imprimante du deuxième étage est encore bloquée ce matin", "printer"),
        ("Je ne peux plus imprimer mes documents depuis hier", "printer"),
        ("J'ai oublié mon mot de passe et mon compte est bloqué", "password"),
    )
    assert load_desk(folder).route(text).queue == "desk"


def test_an_encoder_that_is_not_the_pinned_one_is_refused(folder):
    edit(folder, "queues:", f"reader: {{tuned: {'a' * 64}}}\nqueues:")
    with pytest.raises(DeskError, match=r"desk.yaml:9: .*is missing"):
        load_desk(folder).route("printer jam")
    (folder / "model").mkdir()
    (folder / "model" / "encoder.onnx").write_bytes(b"other")
    with pytest.raises(DeskError, match="not the pinned file"):
        load_desk(folder).route("printer jam")


def test_calibration_recovers_the_true_odds():
    dice = np.random.default_rng(0)
    logits = dice.normal(0, 2, (4_000, 5))
    wanted = (logits + dice.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_scales(logits[None] / 7, wanted) == pytest.approx([7], rel=0.06)
