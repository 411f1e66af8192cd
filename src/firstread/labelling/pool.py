"""A pool of tickets to label: the themes in it, which ticket to label next, and how it is going."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstread.desk.folder import DeskFolder
from firstread.desk.template import blank_desk
from firstread.encoders.encoder import workers
from firstread.encoders.hub import UnavailableError
from firstread.errors import InputError
from firstread.labelling.coverage import by_coverage
from firstread.readers.local.digest import digest_of
from firstread.readers.local.training.asides import fit_asides, read_asides
from firstread.readers.local.training.encoders import encoder_for
from firstread.readers.local.training.examples import UNLABELLED, name_in_words
from firstread.readers.local.training.self_training import SelfTrainer, topic_vectors
from firstread.readers.local.training.trainer import ReaderTrainer
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats
from firstread.topics.clusters import by_embedding
from firstread.topics.names import name_of
from firstread.util.progress import QUIET, Progress
from firstread.util.statistics import Rate
from firstread.util.vectors import normalize

# Each theme's description by its name, and the tickets that a model took for each theme's.
Themes = Mapping[str, str]
Seeds = Mapping[str, Collection[int]]

FEWEST_TO_PROPOSE = 10
_MOST_PROPOSED = 30
_TYPICAL = 15
_LIKELIEST = 9
_FOLDS = 3


class ProposedTheme(NamedTuple):
    name: str
    rows: list[int]
    """The most typical first."""

    @property
    def typical(self) -> list[int]:
        return self.rows[: min(_TYPICAL, (len(self.rows) + 1) // 2)]


class Suggestion(NamedTuple):
    row: int
    likeliest: list[str]


class Pool:
    """Encodes the texts at once, which is slow unless they are in the folder `cache`.

    By default the encoder is the one that a new desk of these texts gets. None uses words alone.
    """

    def __init__(
        self,
        texts: Sequence[str],
        cache: Path | None,
        progress: Progress = QUIET,
        *,
        encoder: str | None = "",
        desk: DeskFolder | None = None,
    ) -> None:
        if not desk:
            desk = blank_desk(encoder_for(texts) if encoder == "" else encoder)
        progress.start("Preparing the tickets")
        # As in training, which then finds their vectors in the cache.
        asides = fit_asides(texts, read_asides(desk))
        self._texts = [digest_of(text, asides).text for text in texts]
        self._encoder: Vectors | None = None
        try:
            self._encoder = ReaderTrainer(desk, progress).pretrained_vectors(cache)
        except UnavailableError as error:
            progress.note(f"Tickets are compared by their words alone, because {error}.")
        vectors = topic_vectors(self._texts, self._encoder)
        self._trainer, self._centre = SelfTrainer(vectors), vectors.mean(axis=0)
        self._vectors = dict(zip(self._texts, vectors, strict=True))

    def propose_themes(self) -> list[ProposedTheme]:
        """Return the groups that the tickets fall into, largest first."""
        if len(self._texts) < FEWEST_TO_PROPOSE:
            raise InputError(
                f"themes can be proposed from {FEWEST_TO_PROPOSE} different tickets or more, and"
                f" there are {len(self._texts)}; name the themes instead"
            )
        texts, topics = self._texts, self._trainer.topics
        # Rather too many than too few, since merging two is easier than splitting one.
        count = min(round((len(texts) / 2) ** 0.5), _MOST_PROPOSED)
        embed = self._embed if self._encoder else None
        named: dict[str, list[int]] = {}
        for rows in sorted(by_embedding(topics, count), key=len, reverse=True):
            others = [texts[row] for row in np.delete(np.arange(len(texts)), rows)]
            name = name_of([texts[row] for row in rows], others, embed)
            named.setdefault(name or f"Theme {len(named) + 1}", []).extend(rows)
        if len(named) < 2:
            raise InputError("the tickets all seem to be about one thing; name the themes instead")

        def typical_first(rows: list[int]) -> list[int]:
            return [rows[at] for at in np.argsort(-topics[rows] @ topics[rows].mean(axis=0))]

        proposed = (ProposedTheme(name, typical_first(rows)) for name, rows in named.items())
        return sorted(proposed, key=lambda theme: -len(theme.rows))

    def suggest(
        self,
        themes: Themes,
        labels: Mapping[int, str],
        count: int,
        *,
        seeds: Seeds | None = None,
        skipped: Collection[int] = (),
        first: Sequence[int] = (),
    ) -> list[Suggestion]:
        """Return the rows `first`, and then the `count` others that are most worth labelling."""
        trainer, scores = self._guess(themes, labels, seeds)
        useful = by_coverage(trainer.topics, scores, {*labels, *skipped, *first})
        names, order = list(themes), np.argsort(-scores, kind="stable")[:, :_LIKELIEST]
        return [
            Suggestion(row, [names[index] for index in order[row]])
            for row in (*first, *islice(useful, count))
        ]

    def estimate(
        self,
        themes: Themes,
        labels: Mapping[int, str],
        random_rows: Collection[int],
        *,
        seeds: Seeds | None = None,
    ) -> Rate:
        """Return how many of the randomly drawn tickets are guessed rightly without their label.

        The others were chosen for being doubtful, so they would understate the accuracy.
        """
        names, rows = list(themes), sorted(r for r in random_rows if labels.get(r) in themes)
        results = []
        for held in filter(None, (rows[start::_FOLDS] for start in range(_FOLDS))):
            others = {row: label for row, label in labels.items() if row not in held}
            guesses = self._guess(themes, others, seeds)[1].argmax(axis=1)
            results += [names[guesses[row]] == labels[row] for row in held]
        return Rate.among(results)

    def _guess(
        self, themes: Themes, labels: Mapping[int, str], seeds: Seeds | None
    ) -> tuple[SelfTrainer, Floats]:
        indices = {name: index for index, name in enumerate(themes)}
        seeded = {row: name for name, rows in (seeds or {}).items() for row in rows}
        targets = np.full(len(self._texts), UNLABELLED)
        for row, name in (seeded | dict(labels)).items():
            targets[row] = indices.get(name, UNLABELLED)
        described = [
            (text, indices[name])
            for name, description in themes.items()
            for text in (name_in_words(name), *filter(None, [description]))
        ]
        named: NDArray[np.int64] = np.array([index for _, index in described])
        trainer, names = self._with_names([text for text, _ in described])
        return trainer, trainer.scores(targets, names, named)

    def _with_names(self, texts: Sequence[str]) -> tuple[SelfTrainer, Floats]:
        if not self._encoder:
            # Words have a meaning only beside the other texts.
            found = topic_vectors([*self._texts, *texts], None)
            return SelfTrainer(found[: -len(texts)]), found[-len(texts) :]
        return self._trainer, self._encode(texts)

    def _embed(self, texts: Sequence[str]) -> Floats:
        return normalize(self._encode(texts) - self._centre)

    def _encode(self, texts: Sequence[str]) -> Floats:
        assert self._encoder
        new = [text for text in texts if text not in self._vectors]
        for text, layers in zip(new, workers().map(self._encoder.encode, new), strict=True):
            self._vectors[text] = layers[0]
        return np.stack([self._vectors[text] for text in texts])
