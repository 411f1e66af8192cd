import pytest

from firstread.util.text import split_sentences, storable


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (" \n", []),
        ("It cost 9.99. Why?  Help!", ["It cost 9.99.", "Why?", "Help!"]),
        ("壊れた。なぜ？", ["壊れた。", "なぜ？"]),
        ("Hello\r\n \r\nIt is dead", ["Hello", "It is dead"]),
    ],
)
def test_a_sentence_ends_at_a_full_stop_or_a_blank_line(text, sentences, wrapped):
    assert split_sentences(text, wrapped=wrapped) == sentences


def test_a_line_break_ends_a_sentence_unless_the_text_is_wrapped():
    assert split_sentences("It will\nnot load") == ["It will", "not load"]
    assert split_sentences("It will\nnot load", wrapped=True) == ["It will\nnot load"]


def test_only_what_a_database_refuses_is_removed():
    assert storable("a\x00b\ud83dc\né🔥") == "abc\né🔥"
