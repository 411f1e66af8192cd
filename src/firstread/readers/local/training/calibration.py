"""Held-out scores, and the scales that turn scores into honest probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.readers.local.model import Source, Stage
from firstread.readers.local.training.examples import UNLABELLED, TrainingExample, targets_of
from firstread.readers.local.word_model import Floats
from firstread.util.statistics import Rate

# Few rows, or rows that are all right, would push a scale without limit, so it is drawn gently
# towards what is usual for scores of that spread.
_USUAL_SCALE, _USUAL_SCALE_OF_GUESSES = 2.0, 1.5
_REGULARISATION = 0.5
# With nothing to validate on, a model knows only the themes' names, and its scores lie close.
_UNVALIDATED_SCALES = {Source.WORDS: 6.0, Source.ENCODER: 12.0, Source.MULTILINGUAL: 10.0}


@dataclass(frozen=True)
class Validation:
    """Held-out examples, with their scores from fits that had not seen them."""

    heads: Heads
    examples: list[TrainingExample]
    scores: Mapping[Source, Floats]
    """NaN for an example that a source was tuned on."""

    @cached_property
    def targets(self) -> NDArray[np.int64]:
        return targets_of(self.heads, self.examples)

    @property
    def stages(self) -> list[Stage]:
        return [stage for stage in Stage if set(stage.sources) <= self.scores.keys()]

    def only(self, is_kept: Sequence[bool] | NDArray[np.bool_]) -> "Validation":
        rows = np.flatnonzero(is_kept)
        scores = {source: each[rows] for source, each in self.scores.items()}
        return Validation(self.heads, [self.examples[row] for row in rows.tolist()], scores)

    def of(self, stage: Stage) -> "Validation":
        """Return a stage's scores, of the examples that all its sources can be validated on."""
        scores = {source: self.scores[source] for source in stage.sources}
        is_scored = np.isfinite(np.sum([each[:, 0] for each in scores.values()], axis=0))
        return Validation(self.heads, self.examples, scores).only(is_scored)

    def fit_scales(self) -> Floats:
        """Return one stage's part of `Model.scales`, by temperature scaling."""
        scales = np.zeros((len(Source), self.heads.width))
        scores = np.stack(list(self.scores.values()))
        # The opening of an example is harder to read than a real short ticket.
        is_whole = np.array([not each.is_opening for each in self.examples], bool)
        is_guess = np.array([each.is_guess for each in self.examples], bool)
        for head, wanted in zip(self.heads, self.targets.T, strict=True):
            labelled = (wanted != UNLABELLED) & is_whole
            own = scores[:, labelled, head.columns].astype(np.float64)
            # A model agrees with its own guesses, so they show only how widely its scores spread.
            by_people = np.where(is_guess & (head.name != ON_TOPIC), UNLABELLED, wanted)
            if labelled.any():
                factors = fit_scales(own, by_people[labelled])
            else:
                factors = np.array([_UNVALIDATED_SCALES[source] for source in self.scores])
            scales[list(self.scores), head.columns] = factors[:, None]
        return scales

    def probabilities(self, scales: Floats) -> Floats:
        """Return each example's probabilities, by one stage's scales."""
        return self.heads.probabilities(
            np.sum([scales[source] * each for source, each in self.scores.items()], axis=0)
        )

    def all_right(self) -> Rate:
        """Return the examples on which a stage's best guess at every labelled fact is right."""
        probs = self.probabilities(self.fit_scales())
        read = np.column_stack([probs[:, head.columns].argmax(axis=1) for head in self.heads])
        return Rate.among(
            ((read == self.targets) | (self.targets == UNLABELLED)).all(axis=1).tolist()
        )

    def log_likelihood(self) -> float:
        """Return how well a stage does. Unlike a count of errors, it tells much from few rows."""
        columns = self.targets + [head.columns.start for head in self.heads]
        given = np.take_along_axis(self.probabilities(self.fit_scales()), columns, axis=1)
        return float(np.log(given[self.targets != UNLABELLED] + 1e-12).sum())


def fit_scales(scores: Floats, wanted: NDArray[np.int64]) -> Floats:
    """Return a factor for each source. One head's `scores` are by source, row and value."""
    spread = np.maximum((scores.max(axis=2) - scores.mean(axis=2)).mean(axis=1), 0.05)
    scale = np.where(wanted == UNLABELLED, _USUAL_SCALE_OF_GUESSES, _USUAL_SCALE).mean()
    usual = np.log(scale * np.log(scores.shape[2] + 1) / len(scores) / spread)
    scores, wanted = scores[:, wanted != UNLABELLED], wanted[wanted != UNLABELLED]

    def loss(logs: Floats) -> float:
        logits = np.tensordot(np.exp(logs), scores, axes=1)
        log_loss = -log_softmax(logits, axis=1)[np.arange(len(wanted)), wanted].sum()
        return float(log_loss + _REGULARISATION * np.square(logs - usual).sum())

    best: Floats = np.exp(minimize(loss, usual, method="L-BFGS-B").x)
    return best
