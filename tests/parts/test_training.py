import numpy as np

from firstread.parts.classifier import KEPT, WEIGHTS
from firstread.parts.training import fit
from firstread.parts.training.layouts import Composer, read_pieces, split_folds


def test_the_shipped_weights_follow_from_todays_corpus_and_code():
    with np.load(WEIGHTS) as stored:
        assert stored["sources"] == fit.sources_digest(), "run python -m firstread.parts.training"


def test_training_generalises_to_pieces_that_it_has_not_seen(monkeypatch):
    monkeypatch.setattr(fit, "_MESSAGES_A_FOLD", 400)
    unseen, *others = split_folds(read_pieces(), 4)
    classifier = fit.train(list(dict.fromkeys(piece for fold in others for piece in fold)))
    composer = Composer(unseen, seed=7)
    messages = [composer.message() for _ in range(300)]
    is_cut = np.concatenate([classifier.log_odds(m.texts, m.lines) > 0.5 for m in messages])
    is_own = np.array([label in KEPT for message in messages for label in message.labels])
    assert is_cut[is_own].mean() < 0.04
    assert is_cut[~is_own].mean() > 0.75
