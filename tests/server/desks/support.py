"""A desk small enough to train in a moment, and ways to change it."""

import json

from firstread.server.desks import publishing
from firstread.server.desks.live import live

DESK = """\
name: helpdesk
main_fact: topic
hold_spam: false
facts:
  topic:
    values:
      laptop: {phrases: [laptop]}
      printer: {phrases: [printer]}
queues: {desk: , repairs: , facilities: }
refusal: triage
priorities: [high, normal]
plans: {everyone: {hours: {high: 2, normal: 8}}}
default_plan: everyone
queue_rules:
  - {id: printers, when: {topic: printer}, queue: desk}
  - {id: rest, queue: repairs}
priority_rules:
  - {id: all, priority: normal}
cases:
  - {name: a laptop, reading: {topic: laptop}, expect: {queue: repairs}}
"""
EXAMPLES = [
    {"text": "My laptop will not turn on", "topic": "laptop"},
    {"text": "The laptop screen is cracked", "topic": "laptop"},
    {"text": "The printer is jammed", "topic": "printer"},
    {"text": "The printer is out of toner", "topic": "printer"},
]
TO_FACILITIES = "queue: desk}", "queue: facilities}"
LONGER = "normal: 8", "normal: 9"


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


# A new theme, which is of no use without its examples, nor they without it.
NEW_THEME = {
    "desk.yaml": DESK.replace("    values:\n", "    values:\n      phone:\n").encode(),
    "examples-phones.jsonl": jsonl(
        {"text": f"My phone {fault}", "topic": "phone"} for fault in ("is dead", "will not ring")
    ),
}


def make_desk(folder):
    folder.mkdir()
    (folder / "desk.yaml").write_text(DESK)
    (folder / "examples.jsonl").write_bytes(jsonl(EXAMPLES))
    return folder


def edited(old, new, text=None):
    text = text or publishing.latest().text
    assert old in text
    return {"desk.yaml": text.replace(old, new).encode()}


def publish(files, by="ana"):
    """Publish on the latest version, and run the job that trains."""
    publication = publishing.publish(files, base=publishing.latest().number, by=by)
    live.refresh()
    publication.refresh_from_db()
    return publication


def restore(number, by="ana"):
    publication = publishing.restore(number, base=publishing.latest().number, by=by)
    live.refresh()
    return publication


def edit_by_hand(desk, old, new):
    text = (desk / "desk.yaml").read_text()
    assert old in text
    (desk / "desk.yaml").write_text(text.replace(old, new))


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}
