"""Secrets as people type them, and the numbers that must survive beside them."""

import pytest

from firstread.masking import mask

VISA = "[card ending 1111]"
CODE = "[code removed]"


@pytest.mark.parametrize(
    "typed",
    [
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111  1111\t1111\u00a01111",
        "4111 – 1111 — 1111 − 1111",
        "4111.1111.1111.1111",
        "4111/1111/1111/1111",
        "4111_1111_1111_1111",
        "4111%201111%201111%201111",
        "41111111 11111111",
        "411111 111111 1111",
        "41 11 11 11 11 11 11 11",
        "4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
        "4111 1111\r\n> > 1111 1111",
        "4111-1111-\n1111-1111",
        "4111 1111 11\n11 1111",
        "41111111111\n11111",
        "41\u200b11 11\u00ad11 1111\u2060 1111",
        "４１１１　１１１１　１１１１　１１１１",
        "٤١١١ ١١١١ ١١١١ ١١١١",
    ],
)
def test_a_card_is_masked_however_it_is_typed(typed):
    assert mask(f"İ paid\u200b with {typed}, twice.") == f"İ paid\u200b with {VISA}, twice."


@pytest.mark.parametrize(
    "card",
    ["3782-822463-10005", "3056 930902 5904", "4222222222222", "6205 5000 0000 0000 004"],
)
def test_cards_of_other_lengths_are_masked(card):
    assert mask(card) == f"[card ending {card.replace(' ', '')[-4:]}]"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("card4111111111111111x", f"card{VISA}x"),
        ("scan_4111111111111111_2.pdf", f"scan_{VISA}_2.pdf"),
        ("MX4-282137 4111 1111 1111 1111 12.50", f"MX4-282137 {VISA} 12.50"),
        ("04/29 4111 1111 1111 1111 250.00", f"04/29 {VISA} 250.00"),
        ("4111 1111 1111 1111 4111 1111 1111 1111", f"{VISA} {VISA}"),
        ("41111111111111114111111111111111", VISA + VISA),
        ("4111 1111 1111 111104/29", f"{VISA}04/29"),
        ("04/294111111111111111", f"04/29{VISA}"),
        ("411111111111111112.50", f"{VISA}12.50"),
        ("41111111111111110429737", f"{VISA}0429{CODE}"),
        ("4111 1111 1111 1111 0429 737", f"{VISA} 0429 {CODE}"),
        ("4111111111111111|04|2029|737", f"{VISA}|04|2029|{CODE}"),
        ("4111111111111111, exp 04/29, 737 thanks", f"{VISA}, exp 04/29, {CODE} thanks"),
        ("4111111111111111 737 04/29", f"{VISA} {CODE} 04/29"),
        ("4111111111111111 04/29 250 pounds", f"{VISA} 04/29 250 pounds"),
        ("paid by phone 4111111111111111", f"paid by phone {VISA}"),
    ],
)
def test_a_card_is_told_from_its_neighbours(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "template",
    ["card number is {}", "Kartennummer: {}", "{} exp 04/29", "Her card failed, I typed {}"],
)
def test_a_mistyped_number_is_masked_when_given_as_a_card(template):
    assert mask(template.format("4111 1111 1111 1112")) == template.format("[card ending 1112]")


@pytest.mark.parametrize(
    "template",
    [
        "CVV {}",
        "cvv2={}",
        "CVC{}",
        "CV2: {}.",
        "CVV/CVC:\n{}",
        "the security code is {}",
        "the three digits on the back are {}",
        "{} is the CVV",
        "Prüfnummer {}",
        "code de sécurité : {}",
        "código de seguridad es {}",
        "セキュリティコード：{}",
    ],
)
@pytest.mark.parametrize("code", ["737", "2048", "２３７"])
def test_a_labelled_security_code_is_masked(template, code):
    assert mask(template.format(code)) == template.format(CODE)


@pytest.mark.parametrize("text", ["my PIN is 4821", "card PIN: 482193", "pin number 4 8 2 1"])
def test_a_card_pin_is_masked(text):
    assert mask(text) == text[: text.index("4")] + "[PIN removed]"


@pytest.mark.parametrize(
    "track",
    [
        "%B4111111111111111^GULL/FAY ^29041010000000737000?",
        ";4111111111111111=29041010000073700?",
        "4111111111111111D29041010000073700F",
        "57134111111111111111D29041010000073700F",
    ],
)
def test_track_data_is_masked_whole(track):
    assert mask(f"log {track} ends") == "log [track data, card ending 1111] ends"


@pytest.mark.parametrize(
    ("iban", "last_four"),
    [
        ("GB82 WEST 1234 5698 7654 32", "5432"),
        ("gb82west12345698765432", "5432"),
        ("DE89-3704-0044-\n> 0532-0130-00", "3000"),
        ("BE68 5390 0754 7034", "7034"),
        ("FR14 2004 1010 0505 0001 3M02 606", "2606"),
    ],
)
def test_an_iban_is_masked_without_the_words_after_it(iban, last_four):
    assert mask(f"pay to {iban} from now") == f"pay to [IBAN ending {last_four}] from now"


@pytest.mark.parametrize(
    "text",
    [
        "MX4-282137 MX4-648205",
        "merchant number 4111111111111111",
        "74920516251000038260918",
        "7492 0516 2510 0003 8260 918",
        "+49 1511 2345 6787 or 020 7946 0958 020 7946 0959",
        "23/09/2026 24/09/2026, 20260908094820, 1788857300123456789",
        "45.00 12.50 33.10 20.08 41.11 11.11 11.11 11.11",
        "41111111-1111-1111-8111-411111111117",
        "card 0000 0000 0000 0000",
        "356938035643809 and SIM card 8944 1000 3012 3456 789",
        "the card machine, order 4111 1111 1111 1112",
        "GB83 WEST 1234 5698 7654 32",
        "error code 051, CVV error 063, CVV 100 times",
        "PIN pad 2000, chip and PIN 2500, SIM PIN 0000, PIN code 560001",
        "card ending 1111, **** **** **** 1111",
    ],
)
def test_other_numbers_survive(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    ["Asks for CVV\nAmount: 250", "Why ask for a PIN?\nError: 1234", "Wrong PIN\nTill: 4821"],
)
def test_a_forms_next_field_is_no_answer(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "gap",
    [
        *("&nbsp;", "&#160;", "&#xA0;", "&amp;nbsp;", "&thinsp;", "&ndash;", "&zwnj; ", "&nbsp"),
        *("<br>", "<BR />\n", "</p>\n<p class='a1'>", "</td>\n      <td>", "</li><li>", "<wbr>"),
        *('</span> <span style="font-size:11pt;color:#000000">', "<!-- x -->", "&lt;br&gt;"),
        *("\\n", "\\r\\n", "\\t", "\\u00a0", "=C2=A0", "%0A", "** **", "` `", "\\-"),
        *("\n- ", "\n* ", "\n  • ", "\n\n\n", "\r\n\r\n- ", "\n+ ", "\n            "),
    ],
)
@pytest.mark.parametrize("before", ["", "My card number is:\n"])
def test_markup_and_bullets_between_groups_hide_nothing(before, gap):
    typed = gap.join(["4012", "8888", "8888", "1881"])
    assert mask(f"{before}{typed} thanks") == f"{before}[card ending 1881] thanks"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("<p>CVV:&nbsp;<b>737</b></p>", f"<p>CVV:&nbsp;<b>{CODE}</b></p>"),
        ("<td>CVV</td><td>737</td>", f"<td>CVV</td><td>{CODE}</td>"),
        ("<pan>4111111111111111</pan><cvv>737</cvv>", f"<pan>{VISA}</pan><cvv>{CODE}</cvv>"),
        ('<input value="4111111111111111">', f'<input value="{VISA}">'),
        ("&#52;111 1111 1111 111&#49;.", f"{VISA}."),
        ("1. 4111\n2. 1111\n3. 1111\n4. 1111", f"1. {VISA}"),
        ("a) 4111\nb) 1111\nc) 1111\nd) 1111", f"a) {VISA}"),
        ("Card number:\n- 4111\n- 1111\n- 1111\n- 1112", "Card number:\n- [card ending 1112]"),
        ("- 3782\n- 822463\n- 10005", "- [card ending 0005]"),
        ("* 4111\n* 1111\n* 1111\n* 1111\n* 04/29\n* 737", f"* {VISA}\n* 04/29\n* {CODE}"),
        ("card: 4111 1111 and then 1111 1111", f"card: [digits removed] and then {VISA}"),
        ("04/29 3782 822463 10005 7373", f"04/29 [card ending 0005] {CODE}"),
        ("https://a.example/pay?card=4111111111111111", f"https://a.example/pay?card={VISA}"),
        ("/pay?x=1&pan=4111111111111111&cid=7373", f"/pay?x=1&pan={VISA}&cid={CODE}"),
        ("/pay?ccNumber=4111+1111+1111+1111&cvv=737", f"/pay?ccNumber={VISA}&cvv={CODE}"),
        ("www.a.example/cards/4111111111111111/x", f"www.a.example/cards/{VISA}/x"),
        ("https://a.example/?q=4111-1111-1111-1111", f"https://a.example/?q={VISA}"),
        ("https://a.example/pay 4111111111111111", f"https://a.example/pay {VISA}"),
        ("Gull/Fay/4111111111111111/0429/737", f"Gull/Fay/{VISA}/0429/{CODE}"),
        ('{"card_id": 4111111111111111}', f'{{"card_id": {VISA}}}'),
        ("yes/no/4111111111111111", f"yes/no/{VISA}"),
        ("failed in /api/charge:4111111111111111", f"failed in /api/charge:{VISA}"),
        ("one more time: 4111111111111111", f"one more time: {VISA}"),
    ],
)
def test_a_secret_in_markup_a_list_or_a_link_is_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "expiry", ["04/2027", "04/27", "4/2027", "04-2027", "04 2027", "0427", "04.2027", "April 2027"]
)
@pytest.mark.parametrize("code", ["", " 737"])
def test_a_card_after_its_expiry_is_masked(expiry, code):
    masked = f"exp {expiry} [card ending 1881]" + code.replace("737", CODE)
    assert mask(f"exp {expiry} 4012 8888 8888 1881{code}") == masked


@pytest.mark.parametrize(
    "text",
    [
        "https://ci.example/task/5098379825905664?logs=ci#L1609",
        "see /task/5098379825905664 or runs/old/5098379825905664/out.txt",
        r"C:\temp\5098379825905664\out.log",
        "![a](https://img.example/41111111/11111111-e65dc180.png)",
        '<a href="https://a.example/r?view=day&amp;cid=4821&amp;id=5098379825905664">it</a>',
        "https://a.example/company?pin=4821 and ?cid=4821 and view=day&pin=4821",
        "https://a.example/panel/5098379825905664?span=5098379825905664",
        "github.com/PINTO0309, by @PINTO0309",
        'cid=4821, {"cid": 4821}, [cid:4821@host]',
        "at 0x4111111111111111 in main",
        "loss 4.111111111111111, 1.4111111111111111e-05, 4111111.111111111",
        'seed=5098379825905664 {"trace_id": "5098379825905664"} [time: 5098379825905664]',
        "result: -4111111111111111737",
        "000180 3364 6333 4111 1111 1111 1111 6636 3565",
        "s. 3, ch. 93-275 559.72 Prohibited practices",
        "cards ending 4012, 8888, 8888 and 1881 failed",
        "the card gave error 4012, then error 8888, error 8888 and error 1881",
        "Ports:\n- 3000\n- 4012\n- 8888\n- 8888\n- 1881",
        "width: 4012\nheight: 8888\ndepth: 8888\nsteps: 1881",
    ],
)
def test_links_paths_code_and_logs_survive(text):
    assert mask(text) == text
