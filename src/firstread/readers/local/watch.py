"""Searching the whole of a long text for watched values, at a bounded cost in encoder work."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from firstread.desk.schema import DeskSpec
from firstread.readers.local.classifier import Classifier, watched_columns
from firstread.readers.local.model import Model
from firstread.readers.local.passages import passages_of
from firstread.readers.local.word_model import features_of, features_of_pieces
from firstread.reading import NOT_READY

# A passage out of its context raises more false alarms than a whole ticket, so it needs more.
_ALARM = 0.4
_MOST_SUSPECTS = 8
# The word model cannot tell which of these are suspect, so more of them must be read.
_MOST_FOREIGN = 64
_PASSAGES_AT_ONCE = 500
_NUMBER = re.compile(r"\d+")


class Search(NamedTuple):
    alarms: dict[str, str]
    """Each watched value that a passage suggests, with the passage that does so most."""
    unfinished: str | None
    """Why a passage cannot be read yet."""


def find_watched(
    spec: DeskSpec, model: Model, classifier: Classifier, sentences: Sequence[str]
) -> Search:
    # A log says the same few things over and over, with other numbers.
    distinct = {_NUMBER.sub("0", sentence): sentence for sentence in sentences}
    passages = ["\n".join(each) for each in passages_of(list(distinct.values()))]
    if len(passages) > _MOST_SUSPECTS:
        foreign = islice(filter(classifier.is_foreign, passages), _MOST_FOREIGN)
        passages = list(dict.fromkeys([*_suspects(spec, model, passages), *foreign]))
    predictions = [classifier.predict(passage, features_of(passage)) for passage in passages]
    found = sorted(
        (float(each.answer.probabilities[column]), value, passage)
        for passage, each in zip(passages, predictions, strict=True)
        for value, (column, _) in watched_columns(spec, each.model).items()
        if not each.unreadable
    )
    too_early = (
        f"part of {each.unreadable}"
        for passage, each in zip(passages, predictions, strict=True)
        if (each.unreadable or "").endswith(NOT_READY) and classifier.is_surely_foreign(passage)
    )
    alarms = {value: passage for probability, value, passage in found if probability >= _ALARM}
    return Search(alarms, next(too_early, None))


def _suspects(spec: DeskSpec, model: Model, passages: Sequence[str]) -> list[str]:
    """Return the passages whose words point most to any watched value."""
    columns = [column for column, _ in watched_columns(spec, model).values()]
    scores: list[float] = []
    for start in range(0, len(passages) if columns else 0, _PASSAGES_AT_ONCE):
        some = passages[start : start + _PASSAGES_AT_ONCE]
        features, passage_of = features_of_pieces(some)
        lookup = model.words.lexicon.look_up(features)
        each = model.words.score_pieces(lookup, passage_of, len(some), columns)
        scores += np.max(each, axis=0).tolist()
    return [passages[index] for index in np.argsort(scores, kind="stable")[-_MOST_SUSPECTS:]]
