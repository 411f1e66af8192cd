"""What must hold for every card, and for every number that is not one."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban, luhn

from firstread.masking import mask

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


@st.composite
def luhn_numbers(draw, *kinds):
    prefix, length = draw(st.sampled_from(kinds))
    body = prefix + draw(digits(length - len(prefix) - 1))
    return body + luhn.calc_check_digit(body)


def in_fours(number, gap):
    return gap.join(re.findall(".{1,4}", number))


cards = luhn_numbers(("4", 16), ("51", 16), ("2221", 16), ("6011", 16), ("37", 15), ("36", 14))
gaps = st.sampled_from(["", " ", "  ", "\u00a0", "\u2009", "-", " – ", ".", "/", "\u200b", "\n> "])
fragments = st.sampled_from(
    ["4111", "1111", "4111111111111111", "04/29", "737", "card", "CVV", "PIN", "GB82", *" \n-=^;"]
)


@seeded
@given(
    cards,
    gaps,
    st.sampled_from(["", "paid ", "card", "scan_", "MX4-282137 ", "04/29 ", "£12.50 "]),
    st.sampled_from(["", ".", "_a.pdf", " 04/29", " 12.50", " thanks"]),
)
def test_a_card_is_masked_and_nothing_else_is(card, gap, before, after):
    assert mask(before + in_fours(card, gap) + after) == f"{before}[card ending {card[-4:]}]{after}"


@seeded
@given(st.lists(cards, min_size=2, max_size=4), st.sampled_from([" ", "\n", ", "]))
def test_every_card_in_a_list_is_masked(listed, between):
    assert mask(between.join(listed)) == between.join(f"[card ending {c[-4:]}]" for c in listed)


@seeded
@given(
    luhn_numbers(("74", 23), ("24", 23), ("35", 15), ("86", 15), ("8944", 19), ("8944", 20)),
    st.sampled_from(["", " ", "-"]),
)
def test_acquirer_references_imeis_and_iccids_survive(number, gap):
    text = f"it is {in_fours(number, gap)} here"
    assert mask(text) == text


@seeded
@given(st.lists(st.integers(1, 999_999), max_size=12), st.sampled_from([" ", ", ", "\n"]))
def test_lists_of_amounts_survive(pence, between):
    text = between.join(f"{amount / 100:.2f}" for amount in pence)
    assert mask(text) == text


@seeded
@given(st.lists(st.datetimes(), max_size=4), st.sampled_from(["%d/%m/%Y", "%Y-%m-%d %H.%M.%S"]))
def test_lists_of_dates_survive(moments, spelling):
    text = " ".join(moment.strftime(spelling) for moment in moments)
    assert mask(text) == text


@seeded
@given(digits(18), gaps, st.booleans())
def test_an_iban_is_masked_in_any_case_and_grouping(account, gap, lower):
    typed = in_fours(f"DE{iban.calc_check_digits(f'DE00{account}')}{account}", gap)
    text = f"to {typed.lower() if lower else typed} by noon"
    assert mask(text) == f"to [IBAN ending {account[-4:]}] by noon"


@seeded
@given(st.lists(fragments | st.text(max_size=3), max_size=30).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert mask(mask(text)) == mask(text)


# Linear code masks each text in under a second. Anything quadratic takes minutes.
@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("unit", "masked"),
    [
        *((unit, unit) for unit in ("4", "1 ", "CVV ", "CVV?\na: ", "4111 ", "GB82 ")),
        *((unit, unit) for unit in ("<a ", "<b> ", "a/", "a.", "?a=1", "card 4110\n- ", "a=1&")),
        ("4111111111111111", "[card ending 1111]"),
    ],
)
def test_a_long_repetitive_text_is_masked(unit, masked):
    times = 300_000 // len(unit)
    assert mask("123 " + unit * times) == "123 " + masked * times
