"""Fitting the line classifier, and writing its weights."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from firstread.data import corpus_path
from firstread.parts.classifier import (
    KEPT,
    KINDS,
    WEIGHTS,
    Classifier,
    Floats,
    kind_scores,
    layout_features,
)
from firstread.parts.training.layouts import (
    CORPORA,
    Composer,
    Piece,
    labelled_lines,
    split_folds,
)
from firstread.parts.wording import BUCKETS, buckets_of

_FOLDS = 5
_MESSAGES_A_FOLD = 8_000
_INVERSE_PENALTY = 5
_NETWORKS, _HIDDEN_UNITS, _EPOCHS = 4, 32, 15


def train(pieces: Sequence[Piece]) -> Classifier:
    """The network learns from words that the linear model has not seen, as it will meet them."""
    folds = split_folds(pieces, _FOLDS)
    features, labels = [], []
    for number, fold in enumerate(folds):
        words, bias = _fit_words([each for other in folds if other is not fold for each in other])
        composer = Composer(fold, seed=number)
        for message in (composer.message() for _ in range(_MESSAGES_A_FOLD)):
            texts = message.texts
            scores = kind_scores(words, bias, texts)
            features.append(layout_features(texts, message.lines, scores))
            labels += [label not in KEPT for label in message.labels]
    rows = np.concatenate(features)
    networks = [_fit_network(rows, np.array(labels), seed) for seed in range(_NETWORKS)]
    # Side by side, they are one wider network that gives their mean.
    hidden, hidden_bias, output, output_bias = map(np.hstack, zip(*networks, strict=True))
    return Classifier(
        *_fit_words(pieces), hidden, hidden_bias, output / _NETWORKS, output_bias.mean()
    )


def write_weights(classifier: Classifier) -> None:
    scale = np.abs(classifier.words).max() / 127
    arrays: dict[str, Any] = vars(classifier) | {
        "words": (classifier.words / scale).round().astype(np.int8),
        "words_scale": scale,
        "sources": sources_digest(),
    }
    np.savez_compressed(WEIGHTS, **arrays)


def sources_digest() -> str:
    """Return a digest of the corpus and code that the weights follow from."""
    here = Path(__file__).parent
    names = ("fit", "layouts", "../classifier", "../lines", "../wording")
    code = [here / f"{name}.py" for name in names]
    contents = (
        path.read_bytes().replace(b"\r", b"") for path in (*map(corpus_path, CORPORA), *code)
    )
    return hashlib.sha256(b"".join(contents)).hexdigest()


def _fit_network(rows: Floats, labels: NDArray[np.bool_], seed: int) -> tuple[Floats, ...]:
    random = np.random.RandomState(seed)
    network = MLPClassifier((_HIDDEN_UNITS,), alpha=0.03, batch_size=256, random_state=random)
    for _ in range(_EPOCHS):
        network.partial_fit(rows, labels, classes=[False, True])
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    return hidden, hidden_bias, output[:, 0], output_bias


def _fit_words(pieces: Sequence[Piece]) -> tuple[Floats, Floats]:
    texts, labels = zip(*labelled_lines(pieces), strict=True)
    buckets = [buckets_of(text) for text in texts]
    sizes = np.array([len(each) for each in buckets])
    # Only the buckets in use are fitted, which is several times quicker.
    used, columns = np.unique(np.concatenate(buckets), return_inverse=True)
    rows = csr_array((np.repeat(sizes**-0.5, sizes), columns, np.append(0, sizes.cumsum())))
    # Whole words count for more, and so does whatever one side uses far more than the other.
    is_kept = np.isin(labels, KEPT)
    kept, cut = (rows[side].sign().sum(axis=0) + 1 for side in (is_kept, ~is_kept))
    lean = np.abs(np.log(kept / kept.sum() * cut.sum() / cut))
    scales = np.sqrt(lean + 0.2) * np.where(used < BUCKETS // 2, 2, 1)
    model = LogisticRegression(C=_INVERSE_PENALTY, solver="newton-cg", tol=1e-3)
    model.fit(rows * scales, [KINDS.index(label) for label in labels])
    words = np.zeros((BUCKETS, len(KINDS)), np.float32)
    words[used] = (model.coef_ * scales).T
    return words, model.intercept_.astype(np.float32)
