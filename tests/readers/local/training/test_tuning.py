"""`train --tune`."""

import pytest
from safetensors import safe_open

from firstread import InputError, load_desk
from firstread.desk.folder import read_desk
from firstread.encoders.encoder import TUNED_ON_KEY
from firstread.readers.local.training.examples import key_of
from firstread.readers.local.training.tuning.candidates import Tuning
from tests.encoders.tiny_models import write_bert, write_json
from tests.readers.local.training.conftest import MINILM, add_examples, choose

# A tenth of the examples is held out of tuning. Words alone cannot place these, as none repeats.
THINGS = {
    "laptop": "MacBook ThinkPad Chromebook ultrabook trackpad touchpad notebook charger netbook"
    " motherboard hinge webcam",
    "printer": "inkjet LaserJet photocopier cartridge copier printout duplex plotter Xerox ink"
    " paper scanner",
    "password": "passcode passphrase login credentials username lockout authenticator PIN"
    " logon authentication passkey signin",
}


@pytest.fixture
def varied(folder, torch, from_hub):
    from_hub(MINILM)
    for topic, things in THINGS.items():
        add_examples(folder, *((f"{thing} problem", topic) for thing in things.split()))
    return folder


def test_a_built_in_desk_is_not_tuned_in_place():
    with pytest.raises(InputError, match="read-only"):
        load_desk("inbox").train(tune=True)


def test_an_encoder_that_validates_better_is_pinned_as_one_small_file(varied, notes):
    tune = f"base: {MINILM}, epochs: 1, shrink: {{layers: 5, width: 1024, epochs: 1}}"
    choose(varied, f"{{tune: {{{tune}}}}}  # ours")
    load_desk(varied, progress=notes).train(tune=True)
    assert "better, so it is kept" in notes.heard
    desk, encoder = load_desk(varied), (varied / "model" / "encoder.onnx").read_bytes()
    assert desk.spec.reader.tuned
    assert "# ours" in (varied / "desk.yaml").read_text()
    assert len(encoder) < 25_000_000
    assert b"site-packages" not in encoder
    assert desk.route("The printer has no toner").reading["topic"] == "printer"


def test_an_encoder_that_validates_no_better_leaves_the_desk_unchanged(varied, notes):
    tiny = write_bert(varied / "tiny")
    write_json(tiny / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    choose(varied, f"{{encoder: {MINILM}, tune: {{base: ./tiny, epochs: 1}}}}")

    def files():
        return {path: path.read_bytes() for path in varied.rglob("*") if path.is_file()}

    before, version = files(), load_desk(varied).train().reader_version
    assert load_desk(varied, progress=notes).train(tune=True).reader_version == version
    assert "no better, so the desk is unchanged" in notes.heard
    assert files() == before


def test_translations_tune_the_multilingual_encoder_and_are_not_examples(varied, notes, tmp_path):
    tiny = write_bert(varied / "tiny")
    write_json(tiny / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    choose(varied, "{encoder: ./tiny, multilingual: ./tiny}")
    version = load_desk(varied).train().reader_version
    german = "Der Drucker hat keinen Toner mehr"
    (varied / "translations.csv").write_text(f"text,label\n{german},printer\n")
    assert load_desk(varied).train().reader_version == version
    Tuning(read_desk(varied), tmp_path, notes).tune_multilingual()
    with safe_open(tmp_path / "adapters.safetensors", "numpy") as adapters:
        assert key_of(german) in adapters.metadata()[TUNED_ON_KEY].split()
