import pytest

from firstread.errors import InputError
from firstread.llm.prices import Prices, prices_of


@pytest.mark.parametrize(
    "card",
    [
        "model,input,output\nother,9,9\nm,0.075,10\n",
        "\ufeffModel;Input;Output\r\nM;0,075 €;10\r\n",
        "Our rates\n\nmodel,input,output,cached input\nm,$0.075,$10.00,-\n",
    ],
)
def test_a_rate_card_is_read_as_a_spreadsheet_saves_it(own_home, card):
    (own_home / "rates.csv").write_text(card, encoding="utf-8")
    assert prices_of("m") == Prices(0.075, 10, 0.075, 0.075)


def test_a_model_without_a_rate_has_no_price(own_home, caplog):
    assert prices_of("m") is None
    (own_home / "rates.csv").write_text("model,input,output\nother,1,2\n")
    assert prices_of("m") is None
    assert caplog.text.count("no row for m") == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("m,free,2", ":2: input should be"),
        ("m,1,", ":2: output should be"),
        ("m,-1,2", ":2: input should be"),
        ('m,"1,250",2', ":2: .* two ways"),
        ("m,1,2\nm,3,4", ":3: .* twice"),
    ],
)
def test_a_doubtful_price_is_refused_with_its_line(own_home, rows, cause):
    (own_home / "rates.csv").write_text(f"model,input,output\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        prices_of("m")
