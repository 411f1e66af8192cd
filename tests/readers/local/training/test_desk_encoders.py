"""A desk's encoders, and the cache of their vectors."""

import pytest

from firstread import DeskError, InputError, load_desk
from firstread.encoders.encoder import Encoder
from firstread.starter import start_desk
from firstread.util.progress import Progress
from tests.encoders.tiny_models import write_onnx
from tests.readers.local.training.conftest import choose


@pytest.fixture
def encoded(folder, monkeypatch):
    """Gives the desk an encoder, and lists the texts that it is given."""
    write_onnx(folder / "tiny")
    choose(folder, "{encoder: ./tiny}")
    texts, encode = [], Encoder.encode_layers

    def record(encoder, text, *more, **options):
        texts.append(text)
        return encode(encoder, text, *more, **options)

    monkeypatch.setattr(Encoder, "encode_layers", record)
    return texts


def test_a_refit_encodes_only_the_new_examples(folder, encoded):
    load_desk(folder).train()
    (folder / "examples-more.csv").write_text("text,topic\nThe scanner is dead,printer\n")
    encoded.clear()
    load_desk(folder).train()
    assert encoded == ["The scanner is dead"]


def test_what_was_encoded_before_an_interruption_is_kept(folder, encoded, notes):
    class Impatient(Progress):
        done = 0

        def start(self, task, total=None):
            self.task, self.total = task, total

        def advance(self, steps=1):
            self.done += steps * self.task.startswith("Encoding")
            if self.done == 30:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load_desk(folder, progress=(first := Impatient())).train()
    load_desk(folder, progress=notes).train()
    assert ("Encoding the examples", first.total - 30) in notes.tasks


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
