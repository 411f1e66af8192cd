"""A desk that was started from names learns from its own tickets, confirmed or not."""

import itertools
from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.learning.services import forget
from firstread.server.learning.tasks import is_due
from firstread.server.tickets.models import StoredMessage
from firstread.util.progress import Progress
from tests.encoders.tiny_models import write_onnx
from tests.server.learning.conftest import DESK, EXAMPLES, FAULTS, ROOMS, read


@pytest.fixture
def desk(store, tmp_path):
    (folder := tmp_path / "desk").mkdir()
    encoder = write_onnx(tmp_path / "encoder")
    (folder / "desk.yaml").write_text(f"{DESK}reader: {{encoder: {encoder}, multilingual: }}\n")
    live.open(str(folder), "local", Progress())
    return folder


@pytest.fixture
def receive(write_many):
    parts = itertools.product(["My", "Our"], ROOMS, FAULTS, EXAMPLES)
    return lambda count: write_many(
        ["{0} {3} in the {1} {2}".format(*each) for each in itertools.islice(parts, count)]
    )


def test_it_trains_on_unconfirmed_tickets_ever_more_rarely_and_erasure_reaches_them(
    receive, learn, signed_in
):
    receive(99)
    assert not is_due("reader", live.current)
    receive(1)
    assert is_due("reader", live.current)
    attempt = learn()
    assert (attempt.outcome, attempt.learnt, attempt.unlabelled) == ("adopted", 0, 100)
    assert read("The printer has stopped").reader_version == attempt.version
    assert "100 unconfirmed tickets" in signed_in("lead").get("/learning").text

    LearnedReader.objects.update(created=timezone.now() - timedelta(minutes=11))
    StoredMessage.objects.update(stored_at=timezone.now() - timedelta(minutes=12))
    receive(99)
    assert not is_due("reader", live.current)
    receive(1)
    assert is_due("reader", live.current)

    assert forget([], [StoredMessage.objects.first().pk]) == 1
    live.refresh()
    assert read("The printer has stopped").reader_version != attempt.version


def test_it_learns_from_confirmations_alone(teach, learn):
    teach()
    assert (learn().outcome, read("My plotter is broken").facts["topic"]) == ("adopted", "printer")


def test_a_few_confirmations_are_first_the_test_and_then_learnt(receive, teach, learn):
    receive(100)
    teach(5)
    attempt = learn()
    assert (attempt.outcome, attempt.held_out, attempt.learnt) == ("adopted", 5, 5)
