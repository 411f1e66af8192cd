"""The encoders that users get, from the real hub."""

import os
import subprocess
import sys

import pytest

from firstread import load_desk
from firstread.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from firstread.encoders.encoder import Style
from firstread.encoders.hub import HubModel
from firstread.util.progress import QUIET
from tests.encoders.tiny_models import write_bert
from tests.readers.local.training.conftest import choose

# Linux's own record, since getrusage would count the memory of the process that started this one.
CONVERT_AND_PRINT_PEAK = """
import pathlib, sys
from firstread.encoders.convert import convert
convert(*map(pathlib.Path, sys.argv[1:]))
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


@pytest.mark.parametrize(
    "name",
    [ENGLISH_ENCODER, "Xenova/all-MiniLM-L6-v2"],
    ids=["the default", "the first release's default"],
)
def test_an_encoder_reads_words_that_no_example_has(folder, from_hub, name):
    from_hub(name)
    choose(folder, f"{{encoder: {name}}}")
    desk = load_desk(folder)
    assert desk.train().chosen == "words and encoder"
    assert desk.route("The ink cartridge is empty").reading["topic"] == "printer"
    assert desk.route("My MacBook overheats").reading["topic"] == "laptop"


def test_e5_is_given_its_prefix(from_hub):
    encoder = from_hub("intfloat/e5-small-v2")
    assert (encoder.encode("printer jam") == encoder.encode("query: printer jam", Style())).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", [ENGLISH_ENCODER, MULTILINGUAL_ENCODER])
def test_converting_a_default_encoder_takes_under_a_gigabyte(from_hub, tmp_path, name):
    from_hub(name)
    files = [HubModel(name).download(file, QUIET) for file in ("config.json", "model.safetensors")]
    command = [sys.executable, "-c", CONVERT_AND_PRINT_PEAK, *files, tmp_path / "model.onnx"]
    kilobytes = subprocess.run(command, capture_output=True, check=True).stdout
    (tmp_path / "model.onnx_data").unlink()
    assert int(kilobytes) < 1_000_000


def test_converting_training_and_reading_need_no_torch(folder, own_home, cli):
    """The stand-ins end any process that imports them, even if it would catch an ImportError."""
    (traps := folder / "traps").mkdir()
    for name in ("torch", "transformers", "sentence_transformers"):
        (traps / f"{name}.py").write_text(f"raise SystemExit('{name} was imported')")
    write_bert(folder / "tiny")
    choose(folder, "{encoder: ./tiny, multilingual: ./tiny, sure_above: 1}")
    env = {"PYTHONPATH": os.pathsep.join([str(traps), *sys.path])}
    german = "Der Drucker im zweiten Stock druckt seit gestern nicht mehr"
    for arguments in (["train"], ["route", german]):
        done = cli(*arguments, "--desk", folder, env=env)
        assert done.returncode == 0, done.stderr
    assert "for other languages" in done.stderr
    assert "cannot be read" not in done.stderr
