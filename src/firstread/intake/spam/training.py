"""Fitting the spam model: a word model that tells junk from what people write."""

import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from firstread import data
from firstread.desk.examples import read_examples, read_junk
from firstread.desk.folder import DeskFolder
from firstread.desk.unlabelled import read_unlabelled
from firstread.intake.spam.layout import layout_of, without_addresses
from firstread.intake.spam.model import PERSON, REPORT, edges_of
from firstread.language.detection import languages_of
from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.readers.local.model import Model, Source, Stage
from firstread.readers.local.training.words import WordTable
from firstread.readers.local.word_model import Floats, Lexicon, WordModel
from firstread.util.progress import Progress
from firstread.util.text import split_sentences

_FOLDS = 4
# A desk's examples weigh no more than this many, or whatever is unlike them would pass for spam.
_MOST_OWN = 1_000
# In cross-validation, the share of people's texts that score as spam. Examples are seldom clean.
_PEOPLE_HELD = 0.003
# Likewise, the share of spam's first and last sentences that pass for a person's.
_SPAM_SPARED = 0.005
# The corpus's texts are short and real mail is not, so long ones are made from them.
_LONG_TEXTS = 400
_MOST_JOINED = 5
_WITH_A_PROMOTION = 0.5
_ENOUGH_WATCHED = 30
_LEAST_SENTENCE_WORDS = 6
_BAYES_SHARE = 1 / 6
_SMOOTHING = 0.5
_CORPUS_LANGUAGE = "en"

Weights = tuple[Floats, float]
Mask = NDArray[np.bool_]


class Row(NamedTuple):
    text: str
    is_junk: bool
    fold: int
    """Where it is held out. A row of no fold is always trained on, and sets no threshold."""


_NO_FOLD = -1


def fit_spam_model(
    desk: DeskFolder, progress: Progress, restored: Sequence[str] = (), marked: Sequence[str] = ()
) -> Model | None:
    """Train a spam model, or return None if the desk is read by keywords alone.

    People said that the `restored` messages were not spam, and that the `marked` ones were.
    """
    spec = desk.spec
    examples = read_examples(desk)
    own = [each.text for each in examples] + [each.text for each in read_unlabelled(desk, examples)]
    if not (own or spec.reader.encoder):
        return None
    progress.start("Training the spam filter")
    own_junk = [*read_junk(desk), *marked]
    reports = data.corpus_texts("requests", "scam_report")
    requests = [text for text in data.corpus_texts("requests") if text not in reports]
    # A report is mostly the scam. The reporter's words are its short first or last paragraph.
    notes = [min(each[0], each[-1], key=len) for t in reports if (each := t.split("\n\n"))[1:]]
    reporters = _rows([*notes, *data.corpus_texts("prose", "report")], False)
    people = [*_rows([*own, *requests, *data.corpus_texts("prose", "prose")], False), *reporters]
    junk = _rows([*data.corpus_texts("junk"), *own_junk], True)
    # Restored mail is what looked most like spam. Held out, it would push the threshold ever up.
    others = [Row(without_addresses(text), False, _NO_FOLD) for text in restored]
    others += _rows(data.corpus_texts("offtopic"), False)
    rows = [*people, *others, *junk, *_long_rows()]
    # Every head shares one lexicon, so a message is looked up once.
    table = WordTable.of((row.text for row in rows), 2 * (3 + len(spec.watched)))
    (weights, bias), layout = _fit_spam(table.matrix, rows, len(own))
    fits = {
        ON_TOPIC: (-weights, -bias),
        PERSON: _fit_person(table.lexicon, [*people, *junk]),
        REPORT: _fit_person(table.lexicon, [*reporters, *junk]),
    }

    for value in spec.watched:
        texts = [each.text for each in examples if each.facts[spec.main_fact] == value]
        if len(texts) >= _ENOUGH_WATCHED:
            fits[value] = _fit_watched(table.lexicon, texts, [row.text for row in junk])

    languages = {_CORPUS_LANGUAGE}
    if own_junk:
        languages |= set(languages_of(own_junk)) & set(languages_of(own))
    return replace(_model(table.lexicon, fits, tuple(sorted(languages))), layout=layout)


def _rows(texts: Sequence[str], is_junk: bool) -> list[Row]:
    return [Row(without_addresses(each), is_junk, crc32(each.encode()) % _FOLDS) for each in texts]


def _long_rows() -> Iterator[Row]:
    """Yield long spam and long prose, each made of sentences from texts of one fold."""
    choose = random.Random(0)
    promotions = [without_addresses(text) for text in data.corpus_texts("boilerplate", "promotion")]
    for is_junk, written_long, rest in (
        (True, data.corpus_texts("junk", "mailshot", "opt-out"), data.corpus_texts("junk", "spam")),
        (False, data.corpus_texts("prose", "prose"), data.corpus_texts("offtopic", "general")),
    ):
        for fold in range(_FOLDS):
            long, short = (
                [split_sentences(row.text) for row in _rows(texts, is_junk) if row.fold == fold]
                for texts in (written_long, rest)
            )
            for _ in range(_LONG_TEXTS // _FOLDS):
                joined = choose.choices(long, k=choose.randint(1, _MOST_JOINED))
                joined += choose.choices(short, k=choose.randint(0, 1))
                kept = (each for sentences in joined for each in sentences if choose.random() < 0.7)
                # A list or a free mail service puts its advertisement under what people write.
                footer = choose.choices(promotions, k=choose.random() < _WITH_A_PROMOTION)
                yield Row("\n".join([*kept, *footer]), is_junk, fold)


def _fit_spam(matrix: csr_array, rows: Sequence[Row], own: int) -> tuple[Weights, Floats]:
    """Return the weights of words and of layout. Layout is weighed against held-out word scores.

    The first `own` rows are the desk's examples.
    """
    is_junk, folds = np.array([row.is_junk for row in rows]), np.array([row.fold for row in rows])
    held = folds != _NO_FOLD
    layouts = np.array([layout_of(row.text) for row in rows])
    is_own = np.arange(len(rows)) < own
    shares = np.where(is_own, min(1, _MOST_OWN / max(own, 1)), 1)
    evidence = np.column_stack([_held_out_scores(matrix, is_junk, folds, shares), layouts])
    both = LogisticRegression(class_weight="balanced").fit(evidence[held], is_junk[held]).coef_[0]
    both /= both[0]
    # Taken apart, or a desk's many familiar examples would hide how strangers' words score.
    scores = evidence @ both
    groups = scores[is_own], scores[~is_own & held & ~is_junk]
    threshold = max(float(np.quantile(group, 1 - _PEOPLE_HELD)) for group in groups if len(group))
    weights, bias = _fit(matrix, is_junk, shares)
    return (weights, bias - threshold), both[1:]


def _fit_person(lexicon: Lexicon, texts: Sequence[Row]) -> Weights:
    """Fit the sentences of people against those of spam, to find one above or below a scam."""
    rows = [row._replace(text=sentence) for row in texts for sentence in edges_of(row.text)]
    matrix = WordTable.in_lexicon(lexicon, (row.text for row in rows)).matrix
    is_person = np.array([not row.is_junk for row in rows])
    folds, shares = np.array([row.fold for row in rows]), np.ones(len(rows))
    scores = _held_out_scores(matrix, is_person, folds, shares)
    weights, bias = _fit(matrix, is_person, shares)
    return weights, bias - float(np.quantile(scores[~is_person], 1 - _SPAM_SPARED))


def _held_out_scores(
    matrix: csr_array, is_positive: Mask, folds: NDArray[np.intp], shares: Floats
) -> Floats:
    scores = np.zeros(len(folds))
    for fold in range(_FOLDS):
        held, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        weights, bias = _fit(matrix[kept], is_positive[kept], shares[kept])
        scores[held] = matrix[held] @ weights + bias
    return scores


def _fit_watched(lexicon: Lexicon, examples: Sequence[str], junk: Sequence[str]) -> Weights:
    """Fit a watched value against spam alone, since nothing else has to be told from it."""
    sentences = [sentence for text in examples for sentence in split_sentences(text)]
    ours = [*examples, *(each for each in sentences if len(each.split()) >= _LEAST_SENTENCE_WORDS)]
    theirs = [sentence for text in junk for sentence in split_sentences(text)]
    matrix = WordTable.in_lexicon(lexicon, [*ours, *theirs]).matrix
    return _fit(matrix, np.arange(matrix.shape[0]) < len(ours), np.ones(matrix.shape[0]))


def _fit(matrix: csr_array, is_positive: Mask, shares: Floats) -> Weights:
    """Average an SVM and naive Bayes, which generalizes better to a new writer's words."""
    sides = shares * is_positive, shares * ~is_positive
    balanced = sum(side * shares.sum() / (2 * side.sum()) for side in sides)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=0.5, dual=True, tol=0.1, max_iter=30, random_state=0).fit(
            matrix, is_positive, balanced
        )
    ours, theirs = (
        np.log(totals / totals.sum() + _SMOOTHING / len(totals))
        for totals in (side @ matrix for side in sides)
    )
    return (svm.coef_[0] + (ours - theirs) * _BAYES_SHARE) / 2, float(svm.intercept_[0]) / 2


def _model(lexicon: Lexicon, fits: dict[str, Weights], languages: tuple[str, ...]) -> Model:
    heads = Heads(dict.fromkeys(fits, (True, False)))
    weights = np.column_stack([sign * each for each, _ in fits.values() for sign in (1, -1)])
    bias = np.array([sign * each for _, each in fits.values() for sign in (1, -1)])
    words = WordModel(lexicon, weights.astype(np.float32), bias.astype(np.float32))
    scales = np.ones((len(Stage), len(Source), heads.width))
    return Model(heads, words, {}, scales, (0.5,) * len(Stage), languages)
