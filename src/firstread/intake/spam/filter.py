"""The spam filter. Holding a real ticket is worse than reading spam, so doubt lets mail in."""

from collections.abc import Iterator

from firstread.desk.schema import DeskSpec
from firstread.intake.spam.layout import layout_of, without_addresses
from firstread.intake.spam.model import FEWEST_WORDS, PERSON, REPORT, edges_of, typed_lines
from firstread.language.detection import probability_of
from firstread.readers.local.heads import ON_TOPIC
from firstread.readers.local.model import Model
from firstread.readers.local.passages import sentences_of
from firstread.readers.local.word_model import Floats, Lookup, features_of
from firstread.util.phrases import PhraseSet, words_with_stops

# A part of a sales pitch, out of its context, is often a little like a ticket.
_WATCHED_SCORE = 0.15
# Among the many sentences inside a long mailshot, some reach that score by chance.
_WATCHED_SCORE_INSIDE = 0.25
_WATCHED_SCORE_WITH_PHRASE = -0.15
# A pitch may name cameras or theft, but it is worded far from how the desk's customers write.
_LEAST_PERSON_SCORE = -0.55
# One odd word can sway a shorter text.
_FEWEST_WORDS_OF_SPAM = 8
# A sentence whose words the model mostly has is in its language.
_FAMILIAR_COVERAGE = 0.7
_LIKELY_LANGUAGE = 0.8
_UNLIKELY_LANGUAGE = 0.1
# What people write above a scam that they pass on. Its own words would drown theirs.
_REPORTING_PHRASES = """
    is this ... from you, is it ... from you, was this you, is this really, is this you,
    did you send, is this ... genuine, is it genuine, is this ... legit*, is it legit*,
    is this real, is it real, is this ... scam, is it ... scam, like a scam, is this ... phish*,
    like phishing, report* ... phish*, report* ... scam, we got this, i got this,
    we received this, i received this, received the following, got the following, was sent this,
    were sent this, i clicked, we clicked, clicked the link, clicked on the link, clicked it,
    pretending to be, claim* to be, claim* to come, impersonat*, fell for
"""
_REPORTING = PhraseSet(map(str.strip, _REPORTING_PHRASES.split(",")))


class SpamFilter:
    def __init__(self, spec: DeskSpec, model: Model) -> None:
        assert model.layout is not None, "a spam model is trained with its layout"
        self._model, self._layout = model, model.layout
        self._spam = model.heads[ON_TOPIC].column(False)
        self._person = [model.heads[name].column(True) for name in (PERSON, REPORT)]
        self._watched = [
            (
                PhraseSet(spec.main.values[value].phrases),
                model.heads[value].column(True) if value in model.heads else None,
            )
            for value in spec.watched
        ]

    def reason_to_hold(self, text: str) -> str | None:
        """Return why the text is spam, with the words that show it, or None to let it in."""
        text = without_addresses(text)
        lookup, scores = self._read(text)
        if (
            len(lookup.features.words) < _FEWEST_WORDS_OF_SPAM
            or scores[self._spam] + layout_of(text) @ self._layout <= 0
            or _REPORTING.occurs_in(words_with_stops(text))
            or any(map(self._is_by_a_person, edges_of(text)))
            or (self._watched and self._reports_a_watched_value(text))
            or not self._is_in_a_known_language(text, lookup)
        ):
            return None
        words = ", ".join(self._model.words.evidence(lookup, self._spam))
        return f"spam, from an unknown sender, by these words: {words}"

    def _is_by_a_person(self, sentence: str) -> bool:
        """A sentence in a language that the model cannot read may be a customer's too."""
        lookup, scores = self._read(sentence)
        return bool(scores[self._person].max() > 0) or (
            lookup.coverage < _FAMILIAR_COVERAGE
            and probability_of(self._model.languages, sentence) < _UNLIKELY_LANGUAGE
        )

    def _is_in_a_known_language(self, text: str, lookup: Lookup) -> bool:
        """Familiar words do not settle it, since the model learns foreign words from spam."""
        return (
            lookup.coverage >= _FAMILIAR_COVERAGE / 2
            and probability_of(self._model.languages, text) >= _LIKELY_LANGUAGE
        )

    def _reports_a_watched_value(self, text: str) -> bool:
        edges = {text, *edges_of(text)}
        return any(
            self._is_watched(part, _WATCHED_SCORE if part in edges else _WATCHED_SCORE_INSIDE)
            for part in dict.fromkeys([*edges, *_parts_of(text)])
        )

    def _is_watched(self, part: str, least: float) -> bool:
        """Judge one part alone, since a customer's one sentence may come with a whole scam."""
        lookup, scores = self._read(part)
        words = lookup.features.words
        is_sentence = len(words) >= FEWEST_WORDS
        is_a_pitch = scores[self._person[0]] < _LEAST_PERSON_SCORE
        for phrases, column in self._watched:
            if column is not None and is_a_pitch:
                continue
            # With too few examples to learn a value from, its phrases are all there is to go by.
            score = _WATCHED_SCORE if column is None else scores[column]
            if is_sentence and score > least:
                return True
            if score > _WATCHED_SCORE_WITH_PHRASE and phrases.occurs_in(words):
                return True
        return False

    def _read(self, text: str) -> tuple[Lookup, Floats]:
        words = self._model.words
        lookup = words.lexicon.look_up(features_of(text))
        return lookup, words.score(lookup)


def _parts_of(text: str) -> Iterator[str]:
    """Yield the sentences, and the lines, which may lack full stops."""
    yield from sentences_of(text)
    yield from typed_lines(text)
