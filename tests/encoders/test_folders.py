"""Encoders that a user keeps in a folder."""

import subprocess

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from firstread.encoders.hub import UnavailableError
from firstread.encoders.pretrained import Pretrained
from firstread.errors import InputError
from firstread.util.progress import QUIET
from tests.encoders.tiny_models import (
    TABLE,
    bert_weights,
    ids_of,
    unit,
    write_bert,
    write_json,
    write_onnx,
)

pytestmark = pytest.mark.usefixtures("own_home")

TEXT = "my printer is not the laptop"
ROWS = TABLE[ids_of(TEXT)]


def opened(folder, name="./model", progress=QUIET):
    return Pretrained(name, folder).open(progress)


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, ROWS.mean(axis=0)),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, ROWS.mean(axis=0)),
        ({"pooling_mode_cls_token": True, "include_prompt": True}, ROWS[0]),
        ({"pooling_mode_max_tokens": True}, ROWS.max(axis=0)),
        ({"pooling_mode_lasttoken": True}, ROWS[-1]),
        ({"pooling_mode": "cls"}, ROWS[0]),
        ({"pooling_mode": ["lasttoken"]}, ROWS[-1]),
    ],
)
def test_a_models_own_pooling_is_followed(tmp_path, settings, wanted):
    write_json(tmp_path / "1_Pooling" / "config.json", settings)
    assert opened(write_onnx(tmp_path)).encode(TEXT) == pytest.approx(unit(wanted), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "usage", "prefix"),
    [
        ("./e5-small-v2", {}, "query :"),
        ("./multilingual-e5-large", {"prompts": {}}, "query :"),
        ("./phrase5-small", {}, ""),
        ("./model", {"prompts": {"query": "query: ", "classification": "jam: "}}, "jam :"),
        ("./model", {"prompts": {"query": "query: "}, "default_prompt_name": "query"}, "query :"),
        ("./model", {"prompts": {"query": "query: "}, "default_prompt_name": None}, ""),
    ],
)
def test_a_models_own_prefix_is_followed(tmp_path, name, usage, prefix):
    write_json(tmp_path / "config_sentence_transformers.json", usage)
    wanted = unit(TABLE[ids_of(f"{prefix} {TEXT}")].mean(axis=0))
    assert opened(write_onnx(tmp_path), name).encode(TEXT) == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("file", ["model.onnx", "onnx/model.onnx"])
def test_an_onnx_model_with_external_data_loads_where_it_is(tmp_path, own_home, file):
    write_onnx(tmp_path, file, data="model.onnx_data")
    assert (tmp_path / file).stat().st_size < TABLE.nbytes
    assert opened(tmp_path).encode(TEXT) == pytest.approx(unit(ROWS.mean(axis=0)), abs=1e-6)
    assert not list(own_home.iterdir())


def test_an_onnx_model_is_given_positions_if_it_takes_them(tmp_path):
    write_onnx(tmp_path, looks_up="position_ids", also=["attention_mask", "token_type_ids"])
    wanted = unit(TABLE[: len(ROWS)].mean(axis=0))
    assert opened(tmp_path).encode(TEXT) == pytest.approx(wanted, abs=1e-6)


def test_an_onnx_model_that_takes_anything_else_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="it asks for decoder_input_ids"):
        opened(write_onnx(tmp_path, also=["decoder_input_ids"]))


def test_a_long_text_is_cut_but_keeps_its_closing_mark(tmp_path):
    encoder = opened(write_onnx(tmp_path))
    assert (encoder.encode(TEXT, tokens=4) == encoder.encode("my printer")).all()


def test_a_text_is_cut_to_the_positions_that_the_model_has(tmp_path):
    encoder = opened(write_bert(tmp_path, max_position_embeddings=16))
    assert (encoder.encode("jam " * 100) == encoder.encode("jam " * 14)).all()
    assert (encoder.encode("jam " * 13) != encoder.encode("jam " * 14)).any()


@pytest.mark.parametrize("kind", [np.float16, ml_dtypes.bfloat16])
def test_weights_of_half_precision_are_converted(tmp_path, kind):
    whole = opened(write_bert(tmp_path)).encode(TEXT)
    halves = {name: array.astype(kind) for name, array in bert_weights().items()}
    save_file(halves, tmp_path / "model.safetensors")
    assert 0.999 < opened(tmp_path).encode(TEXT) @ whole < 1


def test_a_folder_is_converted_again_only_when_it_changes(tmp_path, notes):
    by_mean = opened(write_bert(tmp_path), progress=notes).encode(TEXT)
    assert (opened(tmp_path, progress=notes).encode(TEXT) == by_mean).all()
    assert notes.tasks == [("Converting ./model", None)]
    write_json(tmp_path / "1_Pooling" / "config.json", {"pooling_mode": "cls"})
    assert opened(tmp_path).style.pooling == "cls"


def in_shards(folder):
    (folder / "model.safetensors").rename(folder / "model-00001-of-00001.safetensors")
    write_json(folder / "model.safetensors.index.json", {"weight_map": {}})


def without_a_tensor(folder):
    weights = bert_weights()
    del weights["encoder.layer.0.output.dense.bias"]
    save_file(weights, folder / "model.safetensors")


def removing(file):
    return lambda folder: (folder / file).unlink()


def writing(file, text):
    return lambda folder: (folder / file).write_text(text)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (removing("tokenizer.json"), "{folder} has no tokenizer.json"),
        (removing("config.json"), "it has no config.json"),
        (removing("model.safetensors"), "{folder} has neither a model.safetensors nor"),
        (in_shards, "{folder} has its weights in several files"),
        (writing("config.json", "{"), "{folder}/config.json is not valid JSON"),
        (writing("config.json", "[]"), "{folder}/config.json is not a JSON object"),
        (writing("tokenizer.json", "{"), "not an encoder that can be loaded"),
        (writing("model.safetensors", "version https://git-lfs"), "not an encoder that can be"),
        (without_a_tensor, "its weights have no encoder.layer.0.output.dense.bias"),
        (lambda folder: write_bert(folder, model_type="t5"), "it is a t5 model, and only bert"),
        (lambda folder: write_bert(folder, hidden_act="relu"), "its activation is relu"),
        (
            lambda folder: write_bert(folder, position_embedding_type="alibi"),
            "its positions are alibi",
        ),
    ],
)
def test_an_unusable_folder_is_a_clear_error(tmp_path, harm, cause):
    harm(write_bert(tmp_path))
    with pytest.raises(InputError) as raised:
        opened(tmp_path)
    assert cause.format(folder=tmp_path) in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_conversion_that_is_killed_is_tried_again(tmp_path, monkeypatch):
    files = Pretrained("./model", write_bert(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], -9))
        with pytest.raises(UnavailableError, match="lack of memory"):
            files.open(QUIET)
    assert not files.is_ready
    files.open(QUIET)
    assert files.is_ready
