"""Self-training: guessing the themes of unlabelled tickets, so that a reader can learn them."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from firstread.readers.local.heads import rbf_kernel
from firstread.readers.local.training.examples import UNLABELLED
from firstread.readers.local.training.learners import fit_discriminant, solve_ridge
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.training.words import WordTable
from firstread.readers.local.word_model import Floats, Indices
from firstread.util.vectors import nearest, normalize

# The share of each theme's tickets, the surest first, that each round takes as labelled.
_SHARES = 0.2, 0.37, 0.53, 0.7
_NEIGHBOURS, _HOPS = 8, 4
# Without these, a theme that starts large or has a vague name swallows its neighbours.
_SIZE_POWER, _PEAK_POWER, _PEAK_TICKETS = 0.3, 0.5, 10
_PRIOR_TICKETS = 60
_LATENT_SIZE = 200

_Linear = Callable[[Floats, Floats, Floats], Floats]


def topic_vectors(texts: Sequence[str], vectors: Vectors | None) -> Floats:
    """Return a unit vector for each text: the encoder's or, without one, from its words."""
    if vectors:
        return vectors.of(texts, keep_others=True)[:, 0]
    left, strengths, _ = randomized_svd(WordTable.of(texts, 1).matrix, _LATENT_SIZE, random_state=0)
    return normalize(left * strengths).astype(np.float32)


class SelfTrainer:
    """`tickets` are the unit vectors of real tickets, labelled or not."""

    def __init__(self, tickets: Floats) -> None:
        self._tickets, self._kernel = tickets, rbf_kernel(tickets @ tickets.T, None)
        self.topics = topic_space(tickets)
        links = nearest(self.topics, _NEIGHBOURS)
        links.setdiag(0)
        links += links.T
        self._graph = csr_array(links / (links.sum(axis=1)[:, None] + 1e-9))

    def scores(self, labels: Indices, names: Floats, named: Indices) -> Floats:
        """Return each ticket's score for each theme.

        `labels` has each ticket's theme, or UNLABELLED. `names` are the vectors of what describes
        the themes `named`, and every theme has one.
        """
        scores = self._fit(labels, names, named, _by_centroid)
        for share in _SHARES:
            guesses = np.where(labels == UNLABELLED, _surest(scores, share), labels)
            scores = self._fit(guesses, names, named, _by_discriminant)
        return scores

    def _fit(self, labels: Indices, names: Floats, named: Indices, linear: _Linear) -> Floats:
        """Score every ticket by a kernel and a `linear` model, averaged with its neighbours."""
        rows, tickets = np.flatnonzero(labels != UNLABELLED), self._tickets
        anchors = np.concatenate([tickets[rows], names])
        wanted = np.eye(named.max() + 1, dtype=np.float32)[np.concatenate([labels[rows], named])]
        sizes = wanted.sum(axis=0)
        to_names = rbf_kernel(names @ np.concatenate([tickets, names]).T, None)
        similar = np.concatenate([self._kernel[rows], to_names[:, : len(tickets)]])
        kernel = np.hstack([similar[:, rows], to_names[:, np.r_[rows, -len(names) : 0]].T])
        scores = similar.T @ solve_ridge(kernel, wanted / (sizes / sizes.mean()) ** _SIZE_POWER)
        scores += linear(tickets, anchors, wanted)
        peaks = np.sort(scores, axis=0)[-_PEAK_TICKETS:].mean(axis=0).clip(1e-3)
        scores /= (peaks / peaks.mean()) ** _PEAK_POWER
        averaged: Floats = scores
        for _ in range(_HOPS):
            averaged = (scores + self._graph @ averaged) / 2
        return averaged


def _by_centroid(tickets: Floats, anchors: Floats, wanted: Floats) -> Floats:
    """For the first round, when names alone cannot show how a theme's tickets vary."""
    centre = tickets.mean(axis=0)
    return normalize(tickets - centre) @ normalize(wanted.T @ normalize(anchors - centre)).T


def _by_discriminant(tickets: Floats, anchors: Floats, wanted: Floats) -> Floats:
    scores: Floats = (tickets - anchors.mean(axis=0)) @ fit_discriminant(anchors, wanted).T / 2
    return scores


def _surest(scores: Floats, share: float) -> Indices:
    """Return the best theme of each theme's surest tickets, and UNLABELLED for the others."""
    best: Indices = scores.argmax(axis=1)
    margins = margins_of(scores)
    sizes = np.bincount(best, minlength=scores.shape[1]) + _PRIOR_TICKETS
    for theme, wanted in enumerate(np.ceil(share * len(best) * sizes / sizes.sum()).astype(int)):
        rows = np.flatnonzero(best == theme)
        best[rows[np.argsort(-margins[rows])[wanted:]]] = UNLABELLED
    return best


def margins_of(scores: Floats) -> Floats:
    """Return how far each row's best score is ahead of its next."""
    margins: Floats = np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
    return margins


def topic_space(vectors: Floats) -> Floats:
    """Return unit vectors in which what all the tickets share counts for less."""
    centred = vectors - vectors.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    variances, directions = variances[-_LATENT_SIZE:].clip(1e-9), directions[:, -_LATENT_SIZE:]
    return normalize(centred @ directions / (variances + variances.mean() / 2) ** 0.15)
