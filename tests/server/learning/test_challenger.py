import itertools

import pytest

from firstread import load_desk
from firstread.desk.examples import Example
from firstread.readers.keywords import KeywordReader
from firstread.readers.local.training.challenger import (
    Confirmed,
    Result,
    Score,
    TooFewError,
    drift,
    score,
    split_confirmed,
)

SPEC = load_desk("payments").folder.spec
WATCHED = next(iter(SPEC.watched))
WORDS = ["".join(letters) for letters in itertools.product("abcdefg", repeat=3)]


def confirmed(texts, watched=()):
    return [
        Confirmed(
            n, Example(text, {SPEC.main_fact: WATCHED if n in watched else "connectivity"}, "t")
        )
        for n, text in enumerate(texts)
    ]


def numbers(tickets):
    return {each.number for each in tickets}


def test_what_a_champion_learnt_is_never_held_out():
    first = split_confirmed(SPEC, [], confirmed(WORDS[:60]), set())
    second = split_confirmed(SPEC, [], confirmed(WORDS[:110]), numbers(first.both))
    assert numbers(first.held) <= numbers(second.learnt)
    assert not numbers(second.held) & (numbers(first.both) | numbers(second.learnt))


def test_a_twin_of_anything_learnt_is_never_held_out():
    twins = [f"{WORDS[0].upper()}!", f"{WORDS[1]} 12345", "the desk's own"]
    sides = split_confirmed(
        SPEC, [Example("The desks own", {}, "e")], confirmed(WORDS[:60] + twins), {0, 1}
    )
    assert not numbers(sides.held) & {60, 61, 62}


def test_many_copies_of_one_ticket_are_too_few():
    with pytest.raises(TooFewError):
        split_confirmed(SPEC, [], confirmed(f"Till {n} is down" for n in range(200)), set())


def test_rare_watched_values_are_on_both_sides():
    sides = split_confirmed(SPEC, [], confirmed(WORDS[:100], watched={0, 1, 2, 3}), set())
    assert numbers(sides.held) & {0, 1, 2, 3} == {2, 3}


def test_a_watched_value_that_is_neither_read_nor_suspected_is_missed():
    examples = [each.example for each in confirmed(["Good morning"], watched={0})]
    assert score(SPEC, KeywordReader(SPEC), examples) == Score(0, 0, 1, 1)


@pytest.mark.parametrize(
    ("new", "wins"),
    [
        (Score(20, 15, 3, 1), True),
        (Score(30, 30, 3, 2), False),
        (Score(19, 19, 3, 0), False),
        (Score(25, 14, 3, 0), False),
    ],
)
def test_the_new_reader_must_be_no_worse_in_any_way(new, wins):
    assert (Result(None, Score(20, 15, 3, 1), new).objection is None) == wins


def test_a_small_test_allows_for_luck_except_with_watched_values():
    old = Score(12, 12, 1, 0)
    assert Result(None, old, Score(10, 10, 1, 0), margin=2).objection is None
    assert Result(None, old, Score(9, 9, 1, 0), margin=2).objection
    assert Result(None, old, Score(16, 16, 1, 1), margin=2).objection


def test_with_no_labels_a_reader_that_gives_everything_one_theme_is_rejected():
    reader = KeywordReader(SPEC)
    texts = [phrase for theme in SPEC.main.values.values() for phrase in theme.phrases]

    class Collapsed:
        def read(self, messages):
            return [reader.read_text("It is offline")] * len(messages)

    assert drift(SPEC, reader, reader, texts) is None
    assert drift(SPEC, reader, Collapsed(), texts)
