"""Asides: small talk, demands and instructions, which a reader learns to pass over."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import cycle

import numpy as np

from firstread import data
from firstread.desk.folder import DeskFolder
from firstread.errors import DeskError, InputError, Problem
from firstread.masking import mask
from firstread.readers.local.heads import Heads
from firstread.readers.local.passages import sentences_of
from firstread.readers.local.training.examples import UNLABELLED, key_of
from firstread.readers.local.training.words import Weighting, WordTable, distinct_features
from firstread.readers.local.word_model import Features, WordModel
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions

KINDS = ("chat", "open", "close", "claim", "note", "argue")

_MOST_SENTENCES = 12_000

# The texts of each kind.
Asides = Mapping[str, Sequence[str]]


def read_asides(desk: DeskFolder) -> Asides:
    """Return the corpus's asides, which name no trade, and those of the desk's own tables."""
    asides = {kind: list(data.corpus_texts("asides", kind)) for kind in KINDS}
    columns = Columns(with_synonyms("body") | {"kind": ()}, required=("body", "kind"))
    for path in desk.tables("asides"):
        try:
            for row in Table(path, columns, TableOptions()):
                row.check()
                if (kind := row.text("kind")) not in asides:
                    raise InputError(f"{row.place}: the kind must be one of {', '.join(KINDS)}")
                asides[kind].append(mask(row.text("body")))
        except InputError as error:
            raise DeskError([Problem(str(path), None, str(error))]) from None
    return asides


def fit_asides(texts: Iterable[str], asides: Asides) -> WordModel:
    """Fit a model that tells an aside from the sentences of the desk's examples, `texts`.

    Its first column is above zero for a sentence that is mostly an aside, and its second for one
    that is wholly an aside.
    """
    own = sorted({each for text in texts for each in sentences_of(text)}, key=key_of)
    theirs = sorted({each for kind in KINDS for t in asides[kind] for each in sentences_of(t)})
    useful = [*map(distinct_features, own[:_MOST_SENTENCES]), *_requests()]
    table = WordTable.of_features([*map(distinct_features, theirs), *useful], 4, Weighting())
    # An aside with no full stop runs into the request.
    requests = cycle(own or data.corpus_texts("requests", "request"))
    run_on = [f"{aside.rstrip('.!?')} {next(requests)}" for aside in theirs]
    table = table.extended(run_on)
    targets = [(0, 0)] * len(theirs) + [(1, 1)] * len(useful) + [(UNLABELLED, 1)] * len(run_on)
    model = table.fit(Heads({"mostly": (True, False), "wholly": (True, False)}), np.array(targets))
    # A sentence of unknown words stays.
    return WordModel(table.lexicon, model.weights[:, ::2].copy(), np.minimum(model.bias[::2], 0))


@cache
def _requests() -> list[Features]:
    """Return requests that belong to no trade. A small desk has too few to show what stays."""
    texts = data.corpus_texts("requests", "request", "lookalike", "technical")
    return [distinct_features(each) for text in texts for each in sentences_of(text)]
