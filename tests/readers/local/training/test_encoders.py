"""Pretrained and tuned encoders, with the real models."""

import json
import os
import shutil
from importlib.util import find_spec

import pytest
from firstread.readers.local.encoder import Encoder

from firstread import DeskError, InputError, load_desk
from firstread.starter import start_desk

MINILM = "Xenova/all-MiniLM-L6-v2"


def choose(folder, reader):
    with (folder / "desk.yaml").open("a") as out:
        out.write(f"reader: {reader}\n")


@pytest.fixture
def minilm(from_hub):
    return from_hub(MINILM, "onnx/model.onnx"), from_hub(MINILM, "tokenizer.json")


def test_a_pretrained_encoder_reads_words_that_no_example_has(folder, minilm):
    choose(folder, f"{{encoder: {MINILM}}}")
    desk = load_desk(folder)
    assert desk.train().chosen == "words and encoder"
    assert desk.route("The ink cartridge is empty").reading["topic"] == "printer"
    assert desk.route("My MacBook overheats").reading["topic"] == "laptop"


def test_a_refit_encodes_only_the_new_examples(folder, minilm, monkeypatch):
    (folder / "minilm").mkdir()
    for file in minilm:
        shutil.copy(file, folder / "minilm")
    choose(folder, "{encoder: ./minilm}")
    load_desk(folder).train()
    (folder / "examples-more.csv").write_text("text,topic\nThe scanner is dead,printer\n")
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *call: encoded.append(call[1]) or encode(*call))
    load_desk(folder).train()
    assert encoded == ["The scanner is dead"]


def test_offline_it_says_that_it_used_words_alone(folder, cli):
    choose(folder, f"{{encoder: {MINILM}}}")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "empty")}
    for _ in range(2):
        done = cli("route", "--desk", folder, "printer jam", "--format", "jsonl", env=offline)
        assert json.loads(done.stdout)["reading"] == {"topic": "printer"}
        assert "words alone" in done.stderr


def test_a_folder_that_is_no_encoder_is_a_clear_error(folder):
    choose(folder, "{encoder: ./minilm}")
    with pytest.raises(DeskError, match="there is no folder"):
        load_desk(folder).train()
    (folder / "minilm").mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        (folder / "minilm" / name).write_text("nonsense")
    with pytest.raises(InputError, match="not an encoder"):
        load_desk(folder).train()


def test_a_copy_of_a_tuned_desk_learns_a_new_theme_without_tuning(tmp_path):
    path = start_desk(tmp_path / "desk", like="inbox").source.path
    text = path.read_text().replace("      docs:\n", "      careers:\n      docs:\n", 1)
    rule = "queue_rules:\n  - {id: jobs, when: {topic: careers}, queue: docs}\n"
    grade = "priority_rules:\n  - {id: jobs_wait, when: {topic: careers}, priority: low}\n"
    path.write_text(text.replace("queue_rules:\n", rule).replace("priority_rules:\n", grade))
    jobs = ["designer", "tester", "developer", "writer", "manager", "analyst", "intern", "clerk"]
    rows = [
        f"I would like to apply for the {job} vacancy. My CV is attached,careers" for job in jobs
    ]
    (path.parent / "examples-jobs.csv").write_text("\n".join(["text,topic", *rows]))
    desk = load_desk(path)
    assert desk.route("May I apply for your sales vacancy? CV attached").rule == "jobs"
    assert desk.route("The export button crashes the app").queue == "bug"


def test_a_built_in_desk_is_not_tuned_in_place():
    with pytest.raises(InputError, match="read-only"):
        load_desk("inbox").train(tune=True)


@pytest.mark.skipif(not (find_spec("torch") or os.environ.get("CI")), reason="needs the tune extra")
def test_tuning_pins_one_small_file_that_reads_well(folder, from_hub):
    from_hub("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    choose(folder, "{tune: {epochs: 2, shrink: {layers: 4, width: 640, epochs: 2}}}  # ours")
    load_desk(folder).train(tune=True)
    desk, encoder = load_desk(folder), (folder / "model" / "encoder.onnx").read_bytes()
    assert desk.spec.reader.tuned
    assert "# ours" in (folder / "desk.yaml").read_text()
    assert len(encoder) < 25_000_000
    assert b"site-packages" not in encoder
    assert desk.route("The printer has no toner").reading["topic"] == "printer"
