from datetime import UTC, datetime

import pytest

from firstread import load_desk
from firstread.message import Message
from firstread.readers.corrections import Checked, CorrectedReader, Memory, grams_of
from firstread.reading import NOT_READY, Reading

SPEC = load_desk("payments").folder.spec
MAIN, WATCHED = SPEC.main_fact, next(iter(SPEC.watched))
TEXT = "The cradle in the hall keeps dropping the charge, ticket 4411"
LIKE = "the cradle in the shop keeps dropping its charge! Ticket 9001"


def correction(was, now, text=TEXT):
    return Checked(grams_of(text), {MAIN: now}, [MAIN], {(MAIN, was)})


def read(text, corrections, theme="connectivity", confidence=0.95, **more):
    class Fixed:
        name = "local"

        def read(self, messages):
            return [Reading({MAIN: theme}, confidence, self.name, **more)]

    message = Message("", "", datetime.now(UTC), body=text)
    return CorrectedReader(SPEC, Fixed(), Memory(corrections)).read([message])[0]


FIX = correction("connectivity", "hardware_fault")


def test_the_same_mistake_on_like_words_is_corrected_and_flagged():
    reading = read(LIKE, [correction("connectivity", "billing", "Send my invoice"), FIX])
    assert (reading.facts[MAIN], reading.runner_up) == ("hardware_fault", "connectivity")
    assert reading.flags == ("like_a_corrected_ticket",)


@pytest.mark.parametrize("text", ["The wifi in the hall is down", "", "4411", "硬件"])
def test_other_words_are_left_alone(text):
    assert read(text, [FIX]) == Reading({MAIN: "connectivity"}, 0.95, "local")


def test_another_reading_is_changed_only_if_it_is_a_guess():
    assert read(LIKE, [FIX], "consumable_supply").facts[MAIN] == "consumable_supply"
    refused = read(LIKE, [FIX], "consumable_supply", 0.0, unreadable="it is off-topic")
    assert (refused.facts[MAIN], refused.unreadable) == ("hardware_fault", None)
    assert read(LIKE, [FIX], confidence=0.0, unreadable=NOT_READY).is_too_early


def test_correcting_the_next_ticket_back_undoes_a_wrong_correction():
    reading = read(LIKE, [FIX, correction("hardware_fault", "connectivity", LIKE)])
    assert (reading.facts[MAIN], reading.flags) == ("connectivity", ())


def test_one_correction_does_not_overrule_what_people_confirmed_on_like_tickets():
    confirmed = Checked(grams_of(TEXT), {MAIN: "connectivity"})
    assert read(LIKE, [confirmed, FIX]).facts[MAIN] == "connectivity"
    assert read(LIKE, [confirmed, FIX, FIX]).facts[MAIN] == "hardware_fault"


def test_a_correction_can_reveal_a_watched_value_but_never_hide_one():
    assert read(TEXT, [correction(WATCHED, "connectivity")], WATCHED, 0.3).facts[MAIN] == WATCHED
    assert read(TEXT, [FIX], suspected=(WATCHED,)).suspected == (WATCHED,)
    assert read(LIKE, [correction("connectivity", WATCHED)]).facts[MAIN] == WATCHED
