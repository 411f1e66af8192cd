import unicodedata

import pytest

from firstread.intake.mail import read_mail
from firstread.util.addresses import first_address, normalize_address, spellings
from tests.intake.mail.build import raw

FORMS = ["bücher.test", "BÜCHER.test", "bu\u0308cher.test", "XN--BCHER-KVA.test"]


@pytest.mark.parametrize("domain", [*FORMS, "ｂücher.test"])
def test_every_form_of_a_domain_gives_one_address(domain):
    assert first_address(f"Jan <Jan@{domain}>") == "jan@xn--bcher-kva.test"


@pytest.mark.parametrize("address", ["zoë@straße.test", "राम@किताब.भारत", "a@ü_.test"])
def test_every_spelling_is_found_whole_and_leads_back(address):
    written = [address, unicodedata.normalize("NFD", address), *spellings(address)]
    assert {first_address(f"from {each} today") for each in written} == {normalize_address(address)}


def test_a_domain_that_only_looks_alike_is_another():
    domains = ["bücher.test", "bucher.test", "straße.test", "strasse.test"]
    assert len(set(map(normalize_address, domains))) == 4


@pytest.mark.parametrize("own", FORMS)
@pytest.mark.parametrize("written", FORMS)
def test_the_desks_own_domain_is_known_in_every_form(own, written):
    form = raw(From=f"form@{written}", Reply_To="ada@shop.example")
    assert read_mail(form, [own]).sender == "ada@shop.example"
    top = f"Authentication-Results: mx.{written}; dmarc=fail\n"
    assert read_mail(raw(top=top), [own]).dmarc_failed
