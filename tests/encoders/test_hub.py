"""Encoders from the hub: fetching, keeping and repairing them."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_hub_download

from firstread import load_desk
from firstread.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from firstread.encoders.hub import HubModel, UnavailableError, _bar_for
from firstread.encoders.pretrained import Pretrained
from firstread.errors import InputError
from firstread.util.progress import QUIET
from tests.encoders.tiny_models import TABLE, ids_of, unit, write_bert, write_json, write_onnx
from tests.readers.local.training.conftest import choose

NAME, TEXT = "acme/tiny", "my printer is not the laptop"


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("model")


@pytest.fixture
def bert(hub, scratch):
    return hub.publish(NAME, write_bert(scratch))


def vector(name=NAME, progress=QUIET):
    return Pretrained(name).open(progress).encode(TEXT).tolist()


def downloaded(file):
    (path,) = Path(constants.HF_HUB_CACHE).glob(f"*/snapshots/*/{file}")
    return path


def spoiled(content):
    return content[:-20] + bytes(20)


def go_offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_the_hub_is_asked_only_the_first_time(hub, bert, notes):
    first = vector(progress=notes)
    hub.requests.clear()
    assert vector(progress=notes) == first
    assert not hub.requests
    assert notes.heard.count(f"Fetching the encoder {NAME}") == 1


def test_two_that_open_it_at_once_convert_it_once(bert, notes):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(vector, [NAME] * 2, [notes] * 2)
    assert first == second
    assert notes.tasks == [(f"Converting {NAME}", None)]


def test_a_revision_can_be_named(hub, bert, scratch):
    first = vector()
    hub.publish(NAME, write_bert(scratch, seed=1))
    hub.publish(NAME, write_bert(scratch, seed=2), branch="v2")
    assert vector(f"{NAME}@{bert}") == first
    assert vector(f"{NAME}@v2") == Pretrained("./v2", scratch).open(QUIET).encode(TEXT).tolist()
    with pytest.raises(UnavailableError, match="could not be downloaded"):
        vector(f"{NAME}@v3")


@pytest.mark.parametrize("name", [ENGLISH_ENCODER, MULTILINGUAL_ENCODER])
def test_the_default_encoders_are_asked_for_by_commit(hub, name):
    with pytest.raises(UnavailableError):
        vector(name)
    assert len(commit := HubModel(name).revision) == 40
    assert hub.requests == [f"/api/models/{name}/revision/{commit}"]


def test_weights_are_converted_if_they_can_be_and_else_the_onnx_file_is_used(hub, scratch):
    hub.publish(NAME, write_onnx(write_bert(scratch), "onnx/model.onnx", data="model.onnx_data"))
    vector()
    assert sorted(hub.sent) == ["config.json", "model.safetensors", "tokenizer.json"]
    hub.sent.clear()
    hub.publish("acme/other", write_bert(scratch, model_type="nomic_bert"))
    assert vector("acme/other") == pytest.approx(unit(TABLE[ids_of(TEXT)].mean(axis=0)), abs=1e-6)
    assert "model.safetensors" not in hub.sent


def test_weights_that_cannot_be_converted_are_not_downloaded(hub, scratch):
    hub.publish(NAME, write_bert(scratch, model_type="t5"))
    with pytest.raises(InputError, match="it is a t5 model"):
        vector()
    assert "model.safetensors" not in hub.sent


def test_a_model_that_lacks_a_file_says_which(hub, scratch):
    (write_bert(scratch) / "tokenizer.json").unlink()
    hub.publish(NAME, scratch)
    with pytest.raises(UnavailableError, match=f"{NAME} has no tokenizer.json"):
        vector()


def test_its_pooling_is_downloaded_with_it(hub, scratch):
    write_json(scratch / "1_Pooling" / "config.json", {"pooling_mode_cls_token": True})
    hub.publish(NAME, write_onnx(scratch))
    assert vector() == pytest.approx(unit(TABLE[ids_of(TEXT)[0]]), abs=1e-6)


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_download_is_fetched_again(hub, bert, own_home, notes, file):
    before = vector()
    shutil.rmtree(own_home / "encoders")
    downloaded(file).write_bytes(spoiled(downloaded(file).read_bytes()))
    hub.sent.clear()
    assert vector(progress=notes) == before
    assert hub.sent == [file]
    assert f"The downloaded {file} of {NAME} is damaged" in notes.heard


def test_a_download_that_always_arrives_damaged_is_given_up(hub, bert):
    hub.in_transit = lambda file, content: spoiled(content)
    with pytest.raises(UnavailableError, match="damaged each time"):
        vector()
    assert hub.sent == ["config.json"] * 2


def test_a_download_in_the_caches_shared_store_is_not_taken_for_damaged(hub, bert, notes):
    """That is where the client puts a download by Xet, under a hash that is not its SHA-256."""
    blob = HubModel(NAME).download("model.safetensors", QUIET).resolve()
    blob.symlink_to(blob.rename(Path(constants.HF_HUB_CACHE, "ab" * 32)))
    HubModel(NAME).download("model.safetensors", notes)
    assert (hub.sent, notes.heard) == (["model.safetensors"], "")


@pytest.mark.parametrize("file", ["model.onnx_data", "tokenizer.json", "sha256"])
def test_a_damaged_converted_file_is_made_again_even_offline(bert, own_home, monkeypatch, file):
    before = vector()
    (path,) = own_home.rglob(file)
    path.write_bytes(spoiled(path.read_bytes()))
    go_offline(monkeypatch)
    assert Pretrained(NAME).is_damaged
    assert vector() == before
    assert not Pretrained(NAME).is_damaged


def test_a_download_reports_its_progress_in_megabytes(hub, scratch, notes, capfd):
    (scratch / "large").write_bytes(bytes(25_500_000))
    hub.publish(NAME, scratch)
    HubModel(NAME).download("large", notes)
    assert notes.tasks == [(f"Downloading {NAME}, in MB", 25)]
    assert sum(notes.steps) == 25 and len(notes.steps) > 1
    assert capfd.readouterr() == ("", "")


def test_a_download_by_xet_counts_each_byte_once(notes):
    reporting = pytest.importorskip("huggingface_hub.utils._xet_progress_reporting")
    size = 5_000_000
    report = SimpleNamespace(
        total_bytes=size,
        total_bytes_completed=size,
        total_bytes_completion_rate=1,
        total_transfer_bytes_completed=size,
        total_transfer_bytes_completion_rate=1,
    )
    with reporting.XetDownloadProgressReporter(
        reconstruction_desc="", total=size, log_level=0, tqdm_class=_bar_for(NAME, notes)
    ) as reporter:
        reporter.update_progress(report)
    assert (len(notes.tasks), sum(notes.steps)) == (1, 5)


def test_a_hub_that_does_not_answer_is_asked_once(hub, bert):
    hub.is_down = True
    with pytest.raises(UnavailableError, match="could not be downloaded"):
        vector()
    assert len(hub.requests) == 1


def test_offline_half_a_download_is_no_use(bert, monkeypatch, notes):
    HubModel(NAME).download("tokenizer.json", QUIET)
    go_offline(monkeypatch)
    with pytest.raises(UnavailableError, match="could not be downloaded"):
        vector(progress=notes)
    assert not notes.heard


def test_a_name_that_the_hub_cannot_have_is_unavailable(hub):
    with pytest.raises(UnavailableError, match="could not be downloaded"):
        vector("my model")


def test_offline_with_nothing_downloaded_it_uses_words_alone_and_says_so(folder, own_home, cli):
    choose(folder, f"{{encoder: {ENGLISH_ENCODER}}}")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "empty")}
    for _ in range(2):
        done = cli("route", "--desk", folder, "printer jam", "--format", "jsonl", env=offline)
        assert json.loads(done.stdout)["reading"] == {"topic": "printer"}
        assert "words alone" in done.stderr


def test_a_reader_that_was_trained_offline_gets_its_encoder_from_train(hub, bert, folder, notes):
    choose(folder, f"{{encoder: {NAME}}}")
    hub.is_down = True
    assert load_desk(folder).train().chosen == "words"
    hub.is_down = False
    assert load_desk(folder).train().chosen == "words and encoder"
    load_desk(folder, progress=notes).route("printer jam")
    assert not notes.heard


def test_offline_a_downloaded_encoder_is_used_and_other_languages_are_refused(
    bert, folder, own_home, notes, monkeypatch
):
    vector()
    shutil.rmtree(own_home / "encoders")
    go_offline(monkeypatch)
    choose(folder, f"{{encoder: {NAME}}}")
    desk = load_desk(folder, progress=notes)
    assert desk.train().chosen == "words and encoder"
    assert "words alone" not in notes.heard
    routing = desk.route("Der Drucker im zweiten Stock druckt seit gestern nicht mehr")
    assert routing.queue == "triage"
    assert "it is in German" in routing.why
    assert f"cannot be read for now: {MULTILINGUAL_ENCODER} could not be downloaded" in notes.heard


def test_a_trained_reader_whose_encoder_has_gone_uses_words_alone_and_says_so(
    hub, bert, folder, own_home, notes
):
    choose(folder, f"{{encoder: {NAME}, sure_above: 1}}")
    load_desk(folder).train()
    shutil.rmtree(own_home / "encoders")
    shutil.rmtree(constants.HF_HUB_CACHE)
    hub.is_down = True
    assert load_desk(folder, progress=notes).route("printer jam").reading == {"topic": "printer"}
    assert "uses words alone for now" in notes.heard


def test_offline_the_two_files_that_the_first_release_downloaded_are_enough(
    hub, scratch, monkeypatch
):
    hub.publish(NAME, write_onnx(write_bert(scratch), "onnx/model.onnx"))
    for file in ("onnx/model.onnx", "tokenizer.json"):
        hf_hub_download(NAME, file)
    go_offline(monkeypatch)
    assert vector() == pytest.approx(unit(TABLE[ids_of(TEXT)].mean(axis=0)), abs=1e-6)
