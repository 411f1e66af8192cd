import random
import unicodedata

import pytest

from firstread.util.phrases import PhraseSet
from firstread.util.text import (
    is_letters,
    split_sentences,
    split_words,
    split_words_and_stops,
    storable,
)


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (" \n", []),
        ("It cost 9.99. Why?  Help!", ["It cost 9.99.", "Why?", "Help!"]),
        ('It says "Error." (Twice!) Why?', ['It says "Error."', "(Twice!)", "Why?"]),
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


@pytest.mark.parametrize("text", ["मशीन काम नहीं", "இயந்திரம் வேலை", "টাকা ফেরত", "యంత్రం పని"])
def test_words_keep_their_vowel_signs(text):
    words = unicodedata.normalize("NFKD", text).split()
    assert split_words(text) == words and all(map(is_letters, words))
    assert split_words_and_stops(f"{text}। x") == [*words, "", "x"]


@pytest.mark.parametrize(
    ("phrase", "has", "lacks"),
    [
        ("काम", "यह काम नहीं करती", "कीमा"),
        ("चोर*", "कार्ड चोरी हुआ", "चार"),
        ("ไม่", "เครื่องไม่ทำงาน", "โต๊ะไม้"),
        ("カート", "カートが空", "カードが使えない"),
        ("ເງິນ", "ຂໍເງິນຄືນ", "ເງົນ"),
        ("بطاقة", "هذه بِطَاقَة", "طاقة"),
        ("اموال", "أمـوال", "موال"),
        ("כרטיס", "זה כַּרְטִיס", "כר"),
    ],
)
def test_a_phrase_is_found_by_the_marks_that_spell_it(phrase, has, lacks):
    phrases = PhraseSet([phrase])
    assert phrases.occurs_in(split_words(has)) and not phrases.occurs_in(split_words(lacks))


def test_a_text_splits_alike_with_and_without_a_character_outside_ascii():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices("aZ9_ .,'\n-é\ufe0f", k=20))
        assert split_words_and_stops(f"€ {text}") == split_words_and_stops(text)
        assert split_words(f"€ {text}") == split_words(text)
