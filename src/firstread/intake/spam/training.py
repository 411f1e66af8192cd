"""Fitting the spam model: a word model that tells junk from the desk's own examples."""

import warnings
from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from firstread import data
from firstread.desk.examples import read_examples, read_junk
from firstread.desk.folder import DeskFolder, read_desk
from firstread.intake.spam.model import short_text_penalty, without_addresses
from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.readers.local.language import languages_of
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.training.learners import WordTable
from firstread.readers.local.word_model import Floats, Lexicon, WordModel, features_of
from firstread.util.progress import Progress
from firstread.util.text import split_sentences, split_words

# A desk borrows tickets from the built-in ones, to learn what any request for help is like.
_BORROWED_FROM_EACH = 1_800
_FOLDS = 4
# Examples are seldom clean: the few that are most like spam may be spam.
_MOST_OUTLIERS, _EXAMPLES_PER_OUTLIER = 3, 300
# The fewer its examples, the less they show of how like spam a desk's real tickets can be.
_LEAST_SCORE = -0.15
_FEW_EXAMPLES_MARGIN = 10.0
_ENOUGH_WATCHED = 30
_LEAST_SENTENCE_WORDS = 6
_BAYES_SHARE = 1 / 6
_SMOOTHING = 0.5
_CORPUS_LANGUAGE = "en"

Weights = tuple[Floats, float]


def fit_spam_model(
    desk: DeskFolder, progress: Progress, restored: Sequence[str] = (), marked: Sequence[str] = ()
) -> Model | None:
    """Train a spam model, or return None if the desk has no examples.

    People said that the `restored` messages were not spam, and that the `marked` ones were.
    """
    spec = desk.spec
    if not (examples := read_examples(desk)):
        return None
    progress.start("Training the spam filter")
    own = [without_addresses(each.text) for each in examples]
    own_junk = [*read_junk(desk), *marked]
    junk = [without_addresses(text) for text in (*data.corpus_texts("junk"), *own_junk)]
    # Restored mail is what looked most like spam. Among `own` it would push the threshold ever up.
    others = [without_addresses(text) for text in (*_other_requests(own), *restored)]
    # Every head shares one lexicon, so a message is looked up once.
    table = WordTable.of([*own, *others, *junk], 2 * (1 + len(spec.watched)))
    is_junk = np.arange(table.matrix.shape[0]) >= len(own) + len(others)
    weights, bias = _fit(table.matrix, is_junk)
    fits = {ON_TOPIC: (-weights, _threshold(table.matrix, is_junk, own) - bias)}

    themes = np.array([each.facts[spec.main_fact] for each in examples], object)
    for value in spec.watched:
        if len(rows := np.flatnonzero(themes == value)) >= _ENOUGH_WATCHED:
            fits[value] = _fit_watched(table.lexicon, [own[row] for row in rows], junk)

    languages = {_CORPUS_LANGUAGE}
    if own_junk:
        languages |= set(languages_of(own_junk)) & set(languages_of(own))
    return _model(table.lexicon, fits, tuple(sorted(languages)))


def _other_requests(own: Sequence[str]) -> Iterator[str]:
    yield from data.corpus_texts("offtopic", "trade")
    # A copy of one of the desk's own examples would leak through the cross-validation.
    mine = set(own)
    for name in data.DESK_NAMES:
        examples = read_examples(read_desk(name))
        for each in examples[:: len(examples) // _BORROWED_FROM_EACH or 1]:
            if without_addresses(each.text) not in mine:
                yield each.text


def _threshold(matrix: csr_array, is_junk: NDArray[np.bool_], own: Sequence[str]) -> float:
    """Return a score above the cross-validated ones of the desk's examples, the first rows."""
    folds = np.full(len(is_junk), -1)
    folds[: len(own)] = [crc32(text.encode()) % _FOLDS for text in own]
    scores = -np.array([short_text_penalty(len(split_words(text))) for text in own], float)
    for fold in range(_FOLDS):
        held, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        weights, bias = _fit(matrix[kept], is_junk[kept])
        scores[held] += matrix[held] @ weights + bias
    least = _LEAST_SCORE + min(_FEW_EXAMPLES_MARGIN / len(own) ** 0.5, 0.75)
    outliers = min(_MOST_OUTLIERS, len(own) // _EXAMPLES_PER_OUTLIER)
    return max(least, float(np.sort(scores)[-1 - outliers]))


def _fit_watched(lexicon: Lexicon, examples: Sequence[str], junk: Sequence[str]) -> Weights:
    """Fit a watched value against spam alone, since nothing else has to be told from it."""
    sentences = [sentence for text in examples for sentence in split_sentences(text)]
    ours = [*examples, *(each for each in sentences if len(each.split()) >= _LEAST_SENTENCE_WORDS)]
    theirs = [sentence for text in junk for sentence in split_sentences(text)]
    hashed = (features_of(text).hashes for text in [*ours, *theirs])
    matrix = WordTable.in_lexicon(lexicon, hashed).matrix
    return _fit(matrix, np.arange(matrix.shape[0]) < len(ours))


def _fit(matrix: csr_array, is_positive: NDArray[np.bool_]) -> Weights:
    """Average an SVM and naive Bayes, which generalizes better to a new writer's words."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(
            C=0.5, class_weight="balanced", dual=True, tol=0.1, max_iter=30, random_state=0
        ).fit(matrix, is_positive)
    ours, theirs = (
        np.log(totals / totals.sum() + _SMOOTHING / len(totals))
        for totals in (is_positive @ matrix, ~is_positive @ matrix)
    )
    return (svm.coef_[0] + (ours - theirs) * _BAYES_SHARE) / 2, float(svm.intercept_[0]) / 2


def _model(lexicon: Lexicon, fits: dict[str, Weights], languages: tuple[str, ...]) -> Model:
    heads = Heads(dict.fromkeys(fits, (True, False)))
    weights = np.column_stack([sign * each for each, _ in fits.values() for sign in (1, -1)])
    bias = np.array([sign * each for _, each in fits.values() for sign in (1, -1)])
    words = WordModel(lexicon, weights.astype(np.float32), bias.astype(np.float32))
    return Model(heads, words, None, np.ones((len(Stage), 2, heads.width)), 0.5, languages)
