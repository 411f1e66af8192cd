"""A desk small enough to train in a moment, served with the local reader."""

import itertools
import json

import pytest
from django.db import transaction
from django.utils import timezone

from firstread.intake.inputs import Intake
from firstread.message import Message
from firstread.server.desks.live import live
from firstread.server.learning.services import learning_lock
from firstread.server.learning.trainer import retrain
from firstread.server.tickets.actions import confirm, correct
from firstread.server.tickets.inbox import accept
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.routing import process_batch
from firstread.util.progress import Progress

DESK = """\
name: helpdesk
main_fact: topic
facts:
  topic:
    values:
      laptop:
      printer:
      password:
  at_home:
    values: {true: , false: }
queues: {desk: , other: }
refusal: triage
priorities: [normal]
plans: {everyone: {hours: {normal: 8}}}
default_plan: everyone
queue_rules:
  - {id: rest, queue: desk}
priority_rules:
  - {id: all, priority: normal}
"""
EXAMPLES = {
    "laptop": ["My laptop will not turn on", "The laptop screen is cracked", "My laptop is broken"],
    "printer": ["The printer is jammed", "The printer is out of toner", "I cannot print a page"],
    "password": ["I forgot my password", "My account is locked", "Please reset my password"],
}
ROOMS = ["hall", "attic", "shop", "yard", "lab", "kitchen", "cellar", "lobby", "annex", "studio"]
FAULTS = ["is broken", "has stopped", "is very slow", "makes a noise", "is dead", "smells odd"]


@pytest.fixture(scope="session")
def desk_folder(tmp_path_factory):
    """One path for every test, so that they share what is trained."""
    return tmp_path_factory.mktemp("helpdesk")


@pytest.fixture
def desk(store, desk_folder):
    for old in desk_folder.iterdir():
        old.unlink()
    (desk_folder / "desk.yaml").write_text(DESK)
    rows = [{"text": text, "topic": topic} for topic, texts in EXAMPLES.items() for text in texts]
    (desk_folder / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    live.open(str(desk_folder), "local", Progress())
    return desk_folder


@pytest.fixture
def edit(desk):
    def replace(old, new, file="desk.yaml"):
        text = (desk / file).read_text()
        assert old in text
        (desk / file).write_text(text.replace(old, new))
        live.refresh()

    return replace


@pytest.fixture
def write_in(desk, submit):
    def one(body, **fields):
        return submit(body=body, plan=None, device_family=None, serial=None, **fields)

    return one


@pytest.fixture
def write_many(desk):
    def routed(texts):
        intake = Intake(live.current.spec, now := timezone.now())
        rows = [{"id": text, "body": text, "customer_id": "CM-1"} for text in texts]
        accept([intake.from_fields(row, "row") for row in rows], "live", now)
        process_batch("live")
        return sorted(StoredTicket.objects.filter(ref__in=texts).values_list("pk", flat=True))

    return routed


def confirm_as(numbers, topic):
    with transaction.atomic():
        for number in numbers:
            correct(number, None, "ada", {"topic": topic})
            confirm(number, None, "ada")
    return numbers


@pytest.fixture
def teach(write_many):
    """People confirm that a word which the desk has never seen means a printer."""
    places = itertools.product(["", "new ", "old "], ROOMS, FAULTS)

    def some(count=60):
        texts = ["My {}plotter in the {} {}".format(*next(places)) for _ in range(count)]
        return confirm_as(write_many(texts), "printer")

    return some


@pytest.fixture
def mislead(write_many):
    """A challenger learns from the older, mistaken confirmations, and is tested on the newer."""

    def sixty():
        texts = [f"The laptop screen is cracked, {'x' * word}y" for word in range(60)]
        confirm_as(write_many(texts[:30]), "printer")
        confirm_as(write_many(texts[30:]), "laptop")

    return sixty


@pytest.fixture
def learn():
    def once(kind="reader"):
        with learning_lock():
            attempt = retrain(kind, Progress())
        live.refresh()
        return attempt

    return once


def read(text):
    """Return the model's own reading, without recent corrections."""
    return live.follow().reader.read([Message("", "", timezone.now(), body=text)])[0]


@pytest.fixture
def has_learnt(desk):
    return lambda: read("My plotter is broken").facts["topic"] == "printer"
