import json

import pytest

from firstread.util.progress import Progress

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES = {
    "laptop": [
        "My laptop will not turn on this morning",
        "The laptop screen is cracked",
        "Laptop battery drains within an hour",
        "I spilt coffee on my laptop keyboard",
        "The hinge on my laptop has snapped",
    ],
    "printer": [
        "The printer on the second floor is jammed",
        "Printer is out of toner again",
        "Nothing comes out when I print",
        "The printer leaves streaks on every page",
        "My print job is stuck in the queue",
    ],
    "password": [
        "I forgot my password",
        "My account is locked after too many password tries",
        "Please reset my password, it has expired",
        "I cannot log in with my new password",
        "The password reset link does not arrive",
    ],
}
DESK = """\
name: helpdesk
main_fact: topic
facts:
  topic:
    values:
      laptop:
      printer:
      password:
queues: {desk: }
refusal: triage
priorities: [normal]
plans: {everyone: {hours: {normal: 8}}}
default_plan: everyone
queue_rules:
  - {id: refuse, when: [{unreadable: true}, {confidence_below: 0.55}], queue: triage}
  - {id: rest, queue: desk}
priority_rules:
  - {id: all, priority: normal}
"""


class Notes(Progress):
    def __init__(self):
        self.heard, self.tasks, self.steps = "", [], []

    def start(self, task, total=None):
        self.tasks.append((task, total))

    def advance(self, steps=1):
        self.steps.append(steps)

    def note(self, sentence):
        self.heard += sentence + "\n"


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def folder(tmp_path):
    """A small desk, with five examples a value."""
    (tmp_path / "desk.yaml").write_text(DESK)
    rows = [{"text": text, "topic": topic} for topic, texts in EXAMPLES.items() for text in texts]
    (tmp_path / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path


def choose(folder, reader):
    with (folder / "desk.yaml").open("a") as out:
        out.write(f"reader: {reader}\n")


def edit(folder, old, new):
    path = folder / "desk.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def add_examples(folder, *rows):
    with (folder / "examples.jsonl").open("a") as out:
        out.writelines(json.dumps({"text": text, "topic": topic}) + "\n" for text, topic in rows)
