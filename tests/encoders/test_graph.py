"""The graphs that are built from safetensors give the vectors that transformers does."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from firstread.encoders import ENGLISH_ENCODER
from firstread.encoders.convert import DOWN, QUERIES, UP, convert
from firstread.encoders.encoder import TUNED_ON_KEY, Encoder, Style
from firstread.encoders.hub import HubModel
from tests.encoders.tiny_models import (
    SIZE,
    WORDS,
    bert_weights,
    ids_of,
    unit,
    write_bert,
    write_tokenizer,
)

pytestmark = pytest.mark.usefixtures("torch")


def converted(folder, *adapters):
    convert(folder / "config.json", folder / "model.safetensors", folder / "out.onnx", *adapters)
    return Encoder(folder / "out.onnx", folder / "tokenizer.json")


def states_of(torch, model, ids):
    with torch.no_grad():
        return model.eval().base_model(torch.tensor([ids])).last_hidden_state[0].numpy()


@pytest.mark.parametrize("head", ["AutoModel", "AutoModelForMaskedLM"])
@pytest.mark.parametrize(
    "family", ["bert", "roberta", "xlm-roberta", "camembert", "mpnet", "distilbert"]
)
def test_each_architecture_agrees_with_transformers(torch, tmp_path, family, head):
    import transformers

    width = {"hidden_dim" if family == "distilbert" else "intermediate_size": 2 * SIZE}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(WORDS),
        hidden_size=SIZE,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=514,
        **width,
    )
    torch.manual_seed(0)
    model = getattr(transformers, head).from_config(config)
    # A new model's biases are zero and its weights tiny, which would hide most mistakes.
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            tensor += torch.randn_like(tensor) * (2 if "relative_attention" in name else 0.15)
    model.save_pretrained(tmp_path)
    write_tokenizer(tmp_path)
    encoder, dice = converted(tmp_path), np.random.default_rng(0)
    for length in (1, 7, 40, 510):
        text = " ".join(dice.choice(WORDS[4:], length))
        states = states_of(torch, model, ids_of(text))
        for pooling, wanted in {
            "mean": states.mean(0),
            "cls": states[0],
            "last": states[-1],
        }.items():
            assert encoder.encode(text, Style(pooling)) @ unit(wanted) > 0.999


def test_adapters_are_added_to_the_weights_and_pool_for_each_fact(torch, tmp_path):
    from transformers import AutoModel

    dice, layer = np.random.default_rng(0), "encoder.layer.0.output.dense"
    shapes = {layer + UP: (SIZE, 4), layer + DOWN: (4, SIZE), QUERIES: (2, SIZE)}
    tuned = {name: dice.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(tuned, tmp_path / "adapters", {TUNED_ON_KEY: "a b"})
    encoder = converted(write_bert(tmp_path), tmp_path / "adapters")
    assert (encoder.pools, encoder.tuned_on) == (2, {"a", "b"})

    weights = bert_weights()
    weights[f"{layer}.weight"] += tuned[layer + UP] @ tuned[layer + DOWN]
    save_file(weights, tmp_path / "model.safetensors")
    states = states_of(torch, AutoModel.from_pretrained(tmp_path), ids_of("my printer is not jam"))
    pooled = torch.tensor(tuned[QUERIES] @ states.T).softmax(dim=1).numpy() @ states
    found = encoder.encode("my printer is not jam").reshape(2, SIZE)
    assert all(ours @ unit(theirs) > 0.999 for ours, theirs in zip(found, pooled, strict=True))


def test_the_first_berts_names_for_weights_are_understood(tmp_path):
    usual = converted(write_bert(tmp_path / "usual")).encode("my laptop")
    path = write_bert(tmp_path / "first") / "model.safetensors"
    renamed = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): array
        for name, array in load_file(path).items()
    }
    save_file(renamed, path)
    assert converted(path.parent).encode("my laptop") == pytest.approx(usual)


def test_the_default_encoder_keeps_its_vectors_in_int8(torch, from_hub):
    from transformers import AutoModel, AutoTokenizer

    encoder, pinned = from_hub(ENGLISH_ENCODER), HubModel(ENGLISH_ENCODER).revision
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH_ENCODER, revision=pinned)
    model = AutoModel.from_pretrained(ENGLISH_ENCODER, revision=pinned)
    long = " ".join(f"On day {day} the printer jammed, and nobody came." for day in range(16))
    for text in ("VPN", "I was charged twice for my March invoice.", long):
        states = states_of(torch, model, tokenizer(text).input_ids)
        assert encoder.encode(text) @ unit(states.mean(axis=0)) > 0.98
