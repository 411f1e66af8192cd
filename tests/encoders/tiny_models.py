"""Encoders that are small enough to make in a test, with random weights and without torch."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WORDS = "[UNK] [PAD] [CLS] [SEP] query : my the is not printer laptop password jam".split()  # noqa: SIM905
SIZE = 32
CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": SIZE,
    "intermediate_size": SIZE,
    "max_position_embeddings": 512,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "type_vocab_size": 2,
    "vocab_size": len(WORDS),
}
TABLE = np.random.default_rng(0).normal(size=(512, SIZE)).astype(np.float32)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_tokenizer(folder):
    tokenizer = Tokenizer(models.WordPiece({word: n for n, word in enumerate(WORDS)}))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))


def ids_of(text):
    return [WORDS.index(word) for word in ("[CLS]", *text.split(), "[SEP]")]


def bert_weights(seed=0, **changes):
    config, dice = CONFIG | changes, np.random.default_rng(seed)
    rows = {
        "embeddings.word_embeddings": config["vocab_size"],
        "embeddings.position_embeddings": config["max_position_embeddings"],
        "embeddings.token_type_embeddings": config["type_vocab_size"],
    }
    weights = {f"{name}.weight": dice.normal(size=(count, SIZE)) for name, count in rows.items()}
    layer = "encoder.layer.0."
    attention = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in (*attention, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights[f"{layer}{name}.weight"] = dice.normal(0, 0.2, (SIZE, SIZE))
        weights[f"{layer}{name}.bias"] = np.zeros(SIZE)
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(SIZE)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(SIZE)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def write_bert(folder, seed=0, **changes):
    """Write a one-layer BERT as safetensors. `changes` are to its config.json."""
    write_tokenizer(folder)
    write_json(folder / "config.json", CONFIG | changes)
    save_file(bert_weights(seed, **changes), folder / "model.safetensors")
    return folder


def write_onnx(folder, file="model.onnx", looks_up="input_ids", also=(), data=None):
    """Write a model that gives each token a row of TABLE. `data` names a file for its weights."""
    write_tokenizer(folder)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in dict.fromkeys(["input_ids", looks_up, *also])
    ]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", looks_up], ["states"])],
        "rows",
        inputs,
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "tokens", SIZE])],
        [numpy_helper.from_array(TABLE, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    (folder / file).parent.mkdir(exist_ok=True)
    onnx.save(model, folder / file, save_as_external_data=bool(data), location=data)
    return folder


def unit(vector):
    return vector / np.linalg.norm(vector)
