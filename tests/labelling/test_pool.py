import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstread.labelling.coverage import by_coverage
from firstread.labelling.pool import Pool
from firstread.readers.local.training.examples import UNLABELLED
from firstread.readers.local.training.self_training import SelfTrainer
from firstread.util.vectors import normalize
from tests.labelling.conftest import WORDS

THEMES = dict.fromkeys(WORDS, "")


@pytest.fixture(scope="module")
def pool(tickets):
    return Pool([row["body"] for row in tickets], None, encoder=None)


def test_no_row_is_suggested_twice_or_once_it_is_dealt_with(pool):
    rows = [s.row for s in pool.suggest(THEMES, {0: "Invoice"}, 100, skipped=[1], first=[7, 2])]
    assert rows[:2] == [7, 2]
    assert sorted(rows) == list(range(2, 90))


def test_the_estimate_scores_only_random_rows_and_hides_their_labels(pool, tickets):
    labels = {row: tickets[row]["theme"] for row in range(30)}
    right = pool.estimate(THEMES, labels, range(12))
    assert (right.count, right.of) == (12, 12)
    wrong = pool.estimate(THEMES, labels | {0: "Parcel"}, range(12))
    assert (wrong.count, wrong.of) == (11, 12)


@settings(max_examples=25)
@given(st.integers(1, 30), st.integers(2, 6), st.integers(0, 9), st.booleans())
def test_any_tickets_get_finite_scores_and_are_each_suggested_once(size, themes, seed, are_alike):
    choose = np.random.default_rng(seed)
    vectors = normalize(choose.normal(size=(size + themes, 8)).astype(np.float32))
    tickets, names = vectors[:size], vectors[size:]
    trainer = SelfTrainer(tickets[[0] * size] if are_alike else tickets)
    scores = trainer.scores(choose.integers(UNLABELLED, themes, size), names, np.arange(themes))
    assert scores.shape == (size, themes)
    assert np.isfinite(scores).all()
    assert sorted(by_coverage(trainer.topics, scores, {0})) == list(range(1, size))
