"""The digest and its features, which must be the same for an example and for a ticket."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from firstread import data
from firstread.desk.examples import Example, read_examples
from firstread.desk.folder import read_desk
from firstread.message import Message
from firstread.readers.local.classifier import Classifier
from firstread.readers.local.digest import digest_of
from firstread.readers.local.passages import sentences_of
from firstread.readers.local.training.asides import fit_asides, read_asides
from firstread.readers.local.training.examples import training_examples
from firstread.readers.local.training.trainer import ReaderTrainer
from firstread.readers.local.word_model import features_of, features_of_pieces
from firstread.util.progress import QUIET
from firstread.util.text import split_words
from tests.readers.local.training.conftest import EXAMPLES, add_examples

USEFUL = [f"{text}." for texts in EXAMPLES.values() for text in texts]
ASIDES = list(data.corpus_texts("asides", "chat", "claim", "note"))[::20]
SENTENCES = st.lists(
    st.sampled_from(USEFUL) | st.sampled_from(ASIDES) | st.text(max_size=40), max_size=12
)
TEXTS = st.builds(str.join, st.sampled_from([" ", "\n", "\n\n"]), SENTENCES)


@pytest.fixture(scope="module")
def asides():
    return fit_asides(USEFUL, read_asides(read_desk("inbox")))


def pairs(features):
    return list(zip(features.hashes.tolist(), features.owners.tolist(), strict=True))


def words_that_differ(first, second):
    """Return the positions of the words whose features are not the same in both."""
    assert (first.words, first.whole.tolist()) == (second.words, second.whole.tolist())
    return {owner for _, owner in set(pairs(first)) ^ set(pairs(second))}


@given(TEXTS)
def test_features_are_sorted_and_every_word_owns_its_own_hash(text):
    features = features_of(text)
    assert features.words == [word[:30] for word in split_words(text)]
    assert pairs(features) == sorted(pairs(features))
    assert {(each, n) for n, each in enumerate(features.whole.tolist())} <= set(pairs(features))
    assert set(features.owners.tolist()) == set(range(len(features.words)))


@given(SENTENCES)
def test_each_word_is_traced_to_its_piece(pieces):
    features, piece_of = features_of_pieces(pieces)
    wanted = [(word, n) for n, piece in enumerate(pieces) for word in features_of(piece).words]
    assert list(zip(features.words, piece_of.tolist(), strict=True)) == wanted


@given(SENTENCES, st.randoms(use_true_random=False))
def test_only_gives_the_features_of_the_kept_pieces_but_for_bigrams_at_cuts(pieces, dice):
    is_kept = np.array([dice.random() < 0.6 for _ in pieces], bool)
    features, piece_of = features_of_pieces(pieces)
    found = features.only(is_kept[piece_of])
    wanted, _ = features_of_pieces([each for n, each in enumerate(pieces) if is_kept[n]])
    assert pairs(found) == sorted(pairs(found))
    # A word beside a cut keeps the bigram that it made with its old neighbour.
    kept = is_kept[piece_of]
    is_inside = np.convolve(np.pad(kept, 1, constant_values=True), [1, 1, 1], "full")[2:-2] == 3
    assert words_that_differ(found, wanted) <= set(np.flatnonzero(~is_inside[kept]).tolist())


@given(text=TEXTS)
@example(text="The printer is jammed. " * 3_000)
def test_a_digest_loses_no_sentence_and_keeps_some_words(asides, text):
    digest = digest_of(text, asides)
    read = features_of(digest.text).words
    left_out = [word for each in digest.left_out for word in features_of(each).words]
    assert sorted(read + left_out) == sorted(features_of_pieces(list(sentences_of(text)))[0].words)
    assert bool(read) == bool(split_words(text))
    assert len(read) < 600


@given(text=TEXTS)
@example(text="The printer\nis jammed. I hope that you had a lovely weekend.")
def test_a_ticket_gets_an_examples_features_but_for_bigrams_at_cuts(asides, text):
    spec = read_desk("inbox").spec
    learnt = training_examples(spec, [Example(text, {"topic": "bug"}, "row 1")], asides)[0]
    digest = digest_of(text, asides)
    assert learnt.text == digest.text
    differing = words_that_differ(features_of(learnt.text), digest.features)
    assert len(differing) <= 2 * len(digest.left_out)


def test_a_trained_reader_reads_of_each_example_what_it_learnt_from_it(folder, monkeypatch):
    long = " ".join(f"The printer in room {room} is jammed." for room in range(200))
    chatty = f"{ASIDES[0]} My laptop is dead. {ASIDES[-1]}"
    add_examples(folder, (long, "printer"), (chatty, "laptop"))
    desk, read, predict = read_desk(folder), [], Classifier.predict
    trainer, examples = ReaderTrainer(desk, QUIET), read_examples(desk)
    reader = trainer.open()
    monkeypatch.setattr(Classifier, "predict", lambda *call: read.append(call[1]) or predict(*call))
    reader.read([Message("", "", datetime.now(UTC), body=each.text) for each in examples])
    assert read == [each.text for each in trainer.training_set(examples) if each.origin]
    assert len(read[-2]) < len(long) / 2


def test_a_request_is_not_dropped_with_an_aside_that_runs_into_it(asides):
    request = USEFUL[0]
    texts = [f"{USEFUL[1]} {aside.rstrip('.!?')} {request}" for aside in ASIDES]
    assert sum(request in digest_of(text, asides).text for text in texts) >= 0.9 * len(texts)
