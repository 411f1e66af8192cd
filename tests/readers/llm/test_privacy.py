import pytest

from firstread.readers.llm.privacy import without_contacts

PHONES = """07700 900123|07700900123|07700 900 123|0 7 7 0 0 9 0 0 1 2 3|+447700900123
|+44 (0)20 7946 0958|(+44) 20 7946 0958|0044 20 7946 0958|(020) 7946 0958|020-7946-0958
|020–7946–0958|020.7946.0958|0770-09-00123|07700\u00a0900123|07700 - 900123|(555) 010-4567
|555.010.4567|1-800-555-0199|+1 (555) 010-4567|06 12 34 56 78|06.12.20.26.78|030/12345678
|+44 7700 900123
|+49 30 1234-5678|+91 98765 43210|+45 32 12 34 56|８００５５５０１９９|07700 900123 07700 900124
|07700900123/07700900124|+7 (495) 123-45-67|+55 11 91234-5678"""
NUMBERS = """MX4-282137|mx4-282137123|CX2-100200300|SN0123456789|serial number 4455667788
|MX4-282137 MX4-282138|invoice 202609081|£1,234.50|£1 250 000 000|1234567.89|1 250 000,00
|120.50 340.75 99.10|$123456789|2026-09-08|08/09/2026|08.09.2026|9/13/2026|2026-09-08 14:30:05
|08/09/26 09/09/26|2026-09-08T14:30:00+01:00|09:00-17:30|74987654321098765432109
|7498 7654 3210 9876 5432 109|192.168.100.200|error 05 51 91|v4.12.7|P2 1st|4G 4gb|sort 12-34-56
|2 shops down the road|3 times in a row|12 terminals on the way|we are at example.com"""


@pytest.mark.parametrize("phone", PHONES.replace("\n", "").split("|"))
def test_a_phone_number_is_masked_however_it_is_written(phone):
    assert without_contacts(f"Try {phone}, thanks") == "Try [phone], thanks"


@pytest.mark.parametrize("number", NUMBERS.replace("\n", "").split("|"))
def test_other_numbers_survive(number):
    assert without_contacts(f"About {number}, thanks") == f"About {number}, thanks"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("tel:07700900123", "tel:[phone]"),
        ("TEL07700900123", "TEL[phone]"),
        ("mob-07700 900123", "mob-[phone]"),
        ("Dee-07700900123", "Dee-[phone]"),
        ("Dee/07700900123", "Dee/[phone]"),
        ("07700900123: ask for Dee", "[phone]: ask for Dee"),
        ("02079460958x12", "[phone]x12"),
        ("ring me on 946 0958", "ring me on [phone]"),
        ("2026-09-08 07700 900123", "2026-09-08 [phone]"),
        ("07700 900123 08/09/2026", "[phone] 08/09/2026"),
        ("07700 900123 14:30", "[phone] 14:30"),
        ("MX4-282137 07700 900123", "MX4-282137 [phone]"),
        ("£50 07700 900123", "£50 [phone]"),
        ("<dee.o'neil+shop@mail.example.co.uk>.", "<[email]>."),
        ("dee (at) example (dot) com", "[email]"),
        ("dee at example dot com", "[email]"),
        ("14B Mill Lane, Leeds LS1 4AB", "[address], Leeds [postcode]"),
        ("at 12 high street leeds ls1 4ab", "at [address] leeds [postcode]"),
        ("7 Abbey Row", "[address]"),
        ("350 5th Avenue, New York, NY 10118", "[address], New York, [postcode]"),
        ("Hauptstraße 12", "[address]"),
        ("12 rue de la Paix", "[address]"),
        ("PO Box 123", "[address]"),
    ],
)
def test_a_contact_is_masked_and_its_neighbours_are_not(text, masked):
    assert without_contacts(text) == masked
