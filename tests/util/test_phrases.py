import pytest

from firstread.util.phrases import PhraseSet, words_with_stops


def found(phrase, text):
    return PhraseSet([phrase]).occurs_in(words_with_stops(text))


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("wont load", "It WON’T\nload"),
        ("wi fi", "The Wi-Fi"),
        ("refund*", "Refunded?"),
        ("St. John", "At St. John today"),
        ("charg* ... twice", "Charged twice"),
        ("charg*...twice", "Charged 9.99 on Monday twice"),
        ("charged ... twice", "Charged on\nMonday twice"),
        ("a ... b ... c", "a b x x x b x x x c"),
    ],
)
def test_a_phrase_matches_however_it_is_typed(phrase, text):
    assert found(phrase, text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("till", "still"),
        ("refund", "refunded"),
        ("charged ... twice", "charged one two three four five twice"),
        ("charged ... twice", "I was charged. I asked twice"),
        ("charged ... twice", "I was charged\n\nI asked twice"),
    ],
)
def test_a_phrase_needs_whole_words_close_together(phrase, text):
    assert not found(phrase, text)
