"""A desk that is quick to load and to train."""

import json

from tests.readers.local.training.conftest import EXAMPLES

PRINTER = {"why": "It jams.", "topic": "printer", "confidence": 0.9}
DESK = """\
name: helpdesk
main_fact: topic
hold_spam: false
facts:
  topic:
    unknown: unclear
    values:
      laptop: {phrases: [laptop]}
      printer: {phrases: [printer]}
      password: {phrases: [password]}
      unclear:
reader: {ask_below: 0.6}
queues: {desk: }
refusal: triage
priorities: [normal]
plans: {everyone: {hours: {normal: 8}}}
default_plan: everyone
queue_rules:
  - id: refuse
    when: [{unreadable: true}, {topic: unclear}, {confidence_below: 0.55}]
    queue: triage
  - {id: rest, queue: desk}
priority_rules:
  - {id: all, priority: normal}
"""


def write_desk(folder):
    folder.mkdir()
    (folder / "desk.yaml").write_text(DESK)
    rows = [{"text": text, "topic": topic} for topic, texts in EXAMPLES.items() for text in texts]
    (folder / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def tickets(count, start=0):
    """Different from each other, and without a keyword."""
    return [f"Thing {number} is acting up" for number in range(start, start + count)]
