import pytest

from firstread.server.tickets.search import search


@pytest.mark.parametrize("domain", ["BÜCHER.test", "xn--bcher-kva.test"])
@pytest.mark.parametrize("typed", ["jan@bücher.test", "jan@xn--bcher-kva.test", "bücher.test"])
def test_an_address_is_found_in_either_form(submit, domain, typed):
    ticket = submit(**{"from": f"jan@{domain}"}).ticket
    assert search(typed, 5) == [ticket.pk]


def test_vowel_signs_tell_words_apart(submit):
    work = submit(body="मशीन काम नहीं करती").ticket
    submit(body="कीमा खराब है")
    assert search("काम", 5) == [work.pk]
