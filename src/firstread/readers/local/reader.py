"""The `local` reader: turns the classifier's probabilities into readings, of long texts too."""

from collections.abc import Callable, Sequence
from hashlib import blake2b

import numpy as np

from firstread.desk.schema import DeskSpec
from firstread.message import Message
from firstread.readers.keywords import KeywordReader
from firstread.readers.local.classifier import Classifier, Prediction
from firstread.readers.local.encoder import Encoder
from firstread.readers.local.heads import ON_TOPIC
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.passages import LONG_CHARACTERS, digest_of, passages_of
from firstread.readers.local.word_model import Floats
from firstread.reading import Reading, Value

# A passage out of its context raises more false alarms than a whole ticket, so it needs more.
_PASSAGE_ALARM = 0.4
_WATCHED_WEIGHT = 3
_PLAINLY_STATED = 0.9
_CACHE_SIZE = 1_000


class LocalReader:
    name = "local"

    def __init__(self, spec: DeskSpec, model: Model, open_encoder: Callable[[], Encoder]) -> None:
        self._spec, self.model = spec, model
        self._classifier = Classifier(spec, model, open_encoder)
        self._fact_heads = [head for head in model.heads if head.name != ON_TOPIC]
        self._main = model.heads[spec.main_fact]
        self._off_topic = model.heads[ON_TOPIC].column(False)
        self._recent: dict[bytes, Reading] = {}
        self._keywords = KeywordReader(spec) if len(self._fact_heads) < len(spec.facts) else None

    def read(self, messages: Sequence[Message]) -> list[Reading]:
        keys = [blake2b(message.text.encode(), digest_size=16).digest() for message in messages]
        recent = self._recent
        texts = {
            k: message.text for k, message in zip(keys, messages, strict=True) if k not in recent
        }
        predictions = {key: self._predict(text) for key, text in texts.items()}
        recent.update(
            {key: self._reading(texts[key], *found) for key, found in predictions.items()}
        )
        if len(recent) > _CACHE_SIZE:
            # A new dict, since another thread may be reading from this one.
            self._recent = {}
        return [recent[key] for key in keys]

    def _predict(self, text: str) -> tuple[Prediction, set[str]]:
        """Return the prediction, and the watched values that a long text's passages suggest."""
        if len(text) <= LONG_CHARACTERS:
            return self._classifier.predict(text), set()
        passages = passages_of(text)
        predictions = [self._classifier.predict(passage) for passage in passages]
        alarms = {
            value
            for value, (column, _) in self._classifier.watched.items()
            if any(
                not o.language and o.probabilities[column] >= _PASSAGE_ALARM for o in predictions
            )
        }
        weights = [self._weight(prediction) for prediction in predictions]
        return self._classifier.predict(digest_of(passages, weights)), alarms

    def _weight(self, prediction: Prediction) -> float:
        """Return how informative a passage is. Its theme counts most, above all a watched one."""
        probs = prediction.probabilities
        if self._unreadable_language(prediction):
            return 0.0
        weight = surest_detail = 0.0
        for head in self._fact_heads:
            unknown = self._spec.facts[head.name].unknown
            stated = max(
                (probs[head.column(value)] for value in head.values if value != unknown),
                default=0,
            )
            weight += stated if head is self._main else stated / 2
            if head is not self._main:
                surest_detail = max(surest_detail, stated)
        weight += _WATCHED_WEIGHT * sum(probs[c] for c, _ in self._classifier.watched.values())
        weight *= 1 - probs[self._off_topic]
        # A detail with no theme beside it looks off-topic, however plainly it is stated.
        return float(max(weight, surest_detail) if surest_detail > _PLAINLY_STATED else weight)

    def _reading(self, text: str, prediction: Prediction, alarms: set[str]) -> Reading:
        spec, main, probs = self._spec, self._main, prediction.probabilities
        facts: dict[str, Value] = dict(
            self._keywords.read_text(text).facts if self._keywords else spec.unknown_facts
        )
        facts |= {h.name: h.values[probs[h.columns].argmax()] for h in self._fact_heads}
        theme = facts[main.name]
        confidence = float(probs[main.column(theme)])
        relied_on = self.model.words.evidence(prediction.lookup, main.column(theme))
        if unreadable := self._why_unreadable(prediction):
            # A guess at text that cannot be read must not outrank the refusal.
            confidence, relied_on = 0.0, ()
            if theme in spec.watched:
                facts[main.name] = spec.main.unknown
        return Reading(
            facts,
            round(confidence, 4),
            self.name,
            self.model.version,
            runner_up=self._runner_up(probs, facts[main.name]),
            relied_on=relied_on,
            suspected=tuple(
                value
                for value, (column, threshold) in self._classifier.watched.items()
                if value != facts[main.name]
                and (value in alarms or probs[column] >= (0.5 if unreadable else threshold))
            ),
            unreadable=unreadable,
            all_right=0.0 if unreadable else round(float(self.model.heads.best(probs).prod()), 4),
        )

    def _why_unreadable(self, prediction: Prediction) -> str | None:
        if not prediction.lookup.features.words:
            return "it has no words"
        if language := self._unreadable_language(prediction):
            return f"it is in a language that the desk has no examples in (probably {language})"
        if prediction.probabilities[self._off_topic] > self.model.off_topic_above:
            return "it is off-topic"
        return None

    @staticmethod
    def _unreadable_language(prediction: Prediction) -> str | None:
        return None if prediction.stage is Stage.ENCODER else prediction.language

    def _runner_up(self, probs: Floats, theme: Value) -> Value:
        likeliest = np.argsort(-probs[self._main.columns], kind="stable")[:2]
        return next((v for index in likeliest if (v := self._main.values[index]) != theme), None)
