"""The spam filter. Holding a real ticket is worse than reading spam, so doubt lets mail in."""

from collections.abc import Iterator

from firstread.desk.schema import DeskSpec
from firstread.intake.spam.model import short_text_penalty, without_addresses
from firstread.readers.local.heads import ON_TOPIC
from firstread.readers.local.language import foreign_language, is_clearly_in
from firstread.readers.local.model import Model
from firstread.readers.local.passages import sentences_of
from firstread.readers.local.word_model import Floats, Lookup, features_of
from firstread.util.phrases import PhraseSet, words_with_stops

# A part of a sales pitch, out of its context, is often a little like a ticket.
_WATCHED_SCORE = 0.15
_WATCHED_SCORE_WITH_PHRASE = -0.15
_TICKET_SCORE = 1.1
_FEWEST_WORDS = 4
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
        self._model = model
        self._spam = model.heads[ON_TOPIC].column(False)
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
            scores[self._spam] <= short_text_penalty(len(lookup.features.words))
            or _REPORTING.occurs_in(words_with_stops(text))
            or any(map(self._looks_like_a_ticket, dict.fromkeys(_parts_of(text))))
            or not is_clearly_in(self._model.languages, text, lookup)
        ):
            return None
        words = ", ".join(self._model.words.evidence(lookup, self._spam))
        return f"spam, from an unknown sender, by these words: {words}"

    def _looks_like_a_ticket(self, part: str) -> bool:
        """Judge one part alone, since a customer's one sentence may come with a whole scam."""
        lookup, scores = self._read(part)
        words = lookup.features.words
        is_sentence = len(words) >= _FEWEST_WORDS
        for phrases, column in self._watched:
            # With too few examples to learn a value from, its phrases are all there is to go by.
            score = _WATCHED_SCORE if column is None else scores[column]
            if is_sentence and score > _WATCHED_SCORE:
                return True
            if score > _WATCHED_SCORE_WITH_PHRASE and phrases.occurs_in(words):
                return True
        return is_sentence and (
            -scores[self._spam] > _TICKET_SCORE
            or foreign_language(part, lookup, self._model.languages) is not None
        )

    def _read(self, text: str) -> tuple[Lookup, Floats]:
        words = self._model.words
        lookup = words.lexicon.look_up(features_of(text))
        return lookup, words.score(lookup)


def _parts_of(text: str) -> Iterator[str]:
    """Yield the whole text, its sentences, and its lines, which may lack full stops."""
    yield text
    yield from sentences_of(text)
    yield from filter(None, map(str.strip, text.splitlines()))
