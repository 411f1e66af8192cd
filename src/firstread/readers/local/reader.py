"""The `local` reader: turns the classifier's probabilities into readings."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from firstread.desk.schema import DeskSpec
from firstread.encoders.encoder import Encoder
from firstread.message import Message
from firstread.readers.keywords import KeywordReader
from firstread.readers.local.classifier import Classifier, Prediction, watched_columns
from firstread.readers.local.digest import digest_of
from firstread.readers.local.heads import ON_TOPIC, Head
from firstread.readers.local.model import Model
from firstread.readers.local.multilingual import Multilingual
from firstread.readers.local.passages import sentences_of
from firstread.readers.local.watch import find_watched
from firstread.readers.local.word_model import Floats, features_of
from firstread.reading import Reading, Value

# An encoder has read all of a text with fewer bytes than this for each of its tokens.
_BYTES_PER_TOKEN = 2.5
# A text with fewer new words has no sentence in another language.
_WORDS_OF_A_SENTENCE = 4
_CACHE_SIZE = 1_000


class LocalReader:
    name = "local"

    def __init__(
        self,
        spec: DeskSpec,
        model: Model,
        open_encoder: Callable[[], Encoder | None],
        multilingual: Multilingual | None = None,
    ) -> None:
        self._spec, self.model, self.multilingual = spec, model, multilingual
        self._classifier = Classifier(spec, model, open_encoder, multilingual)
        self._recent: dict[bytes, Reading] = {}
        has_every_fact = all(name in model.heads for name in spec.facts)
        self._keywords = None if has_every_fact else KeywordReader(spec)
        tokens = min([spec.reader.tokens, *(each.tokens for each in model.vectors.values())])
        self._longest_read_whole = int(tokens * _BYTES_PER_TOKEN)

    def read(self, messages: Sequence[Message]) -> list[Reading]:
        texts = [message.text for message in messages]
        keys = [blake2b(text.encode(), digest_size=16).digest() for text in texts]
        recent = self._recent
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in recent}
        predictions = {key: self._predict(text) for key, text in new.items()}
        readings = {key: self._reading(new[key], *found) for key, found in predictions.items()}
        # A language that cannot be read now may be readable in a minute.
        recent.update({key: readings[key] for key in new if not predictions[key][0].unreadable})
        if len(recent) > _CACHE_SIZE:
            # A new dict, since another thread may be reading from this one.
            self._recent = {}
        return [readings.get(key) or recent[key] for key in keys]

    def _predict(self, text: str) -> tuple[Prediction, Collection[str]]:
        """Return the prediction, and the watched values that any part of the text suggests."""
        read, features, unread = digest_of(text, self.model.asides)
        classifier = self._classifier
        prediction = classifier.predict(read, features)
        if not self._spec.watched:
            return prediction, ()
        if len(read.encode()) > self._longest_read_whole:
            unread = [*sentences_of(read), *unread]
        elif prediction.lookup.new_words >= _WORDS_OF_A_SENTENCE:
            others = [] if classifier.is_foreign(read) else sentences_of(read)
            unread = [*filter(classifier.is_surely_foreign, others), *unread]
        if not unread:
            return prediction, ()
        alarms, unfinished = find_watched(self._spec, self.model, classifier, unread)
        if alarms:
            read = "\n".join([*dict.fromkeys(alarms.values()), read[: self._longest_read_whole]])
            return classifier.predict(read, features_of(read)), alarms
        return replace(prediction, unreadable=prediction.unreadable or unfinished), ()

    def _reading(self, text: str, prediction: Prediction, alarms: Collection[str]) -> Reading:
        spec, model, probs = self._spec, prediction.model, prediction.answer.probabilities
        main = model.heads[spec.main_fact]
        facts: dict[str, Value] = dict(
            self._keywords.read_text(text).facts if self._keywords else spec.unknown_facts
        )
        facts |= {h.name: h.values[probs[h.columns].argmax()] for h in model.heads if h.name}
        theme = facts[main.name]
        confidence = float(probs[main.column(theme)])
        relied_on = model.words.evidence(prediction.lookup, main.column(theme))
        if unreadable := _why_unreadable(prediction):
            # A guess at text that cannot be read must not outrank the refusal.
            confidence, relied_on = 0.0, ()
            if theme in spec.watched:
                facts[main.name] = spec.main.unknown
        return Reading(
            facts,
            round(confidence, 4),
            self.name,
            model.version,
            runner_up=_runner_up(main, probs, facts[main.name]),
            relied_on=relied_on,
            suspected=tuple(
                value
                for value, (column, threshold) in watched_columns(spec, model).items()
                if value != facts[main.name]
                and (value in alarms or probs[column] >= (0.5 if unreadable else threshold))
            ),
            unreadable=unreadable,
            all_right=0.0 if unreadable else round(float(model.heads.best(probs).prod()), 4),
        )


def _why_unreadable(prediction: Prediction) -> str | None:
    model, (stage, probs) = prediction.model, prediction.answer
    if not prediction.lookup.features.words:
        return "it has no words"
    if prediction.unreadable:
        return prediction.unreadable
    is_off_topic = probs[model.heads[ON_TOPIC].column(False)] > model.off_topic_above[stage]
    return "it is off-topic" if is_off_topic else None


def _runner_up(main: Head, probs: Floats, theme: Value) -> Value:
    likeliest = np.argsort(-probs[main.columns], kind="stable")[:2]
    return next((value for index in likeliest if (value := main.values[index]) != theme), None)
