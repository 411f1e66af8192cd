import subprocess
import sys

import pytest

from firstread.language import model
from firstread.language.detection import language_of, languages_of, probability_of

GERMAN = "Wo ist meine Bestellung geblieben"
LOG = "2026-03-01 10:00:01 ERROR Could not connect to the server, and the request has failed\n" * 50


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("de", GERMAN),
        ("de", "DRUCKER GEHT NICHT MEHR"),
        ("de", "Hallo,\nTerminal SN-4411-AB22 startet nicht mehr"),
        ("it", "il computer non si accende"),
        ("tr", "yarın hava nasıl olacak"),
        ("zh", "我的订单在哪里"),
        ("zh", "无法登录VPN，请帮忙"),
        ("ja", "ログインできません"),
        ("ru", "не работает принтер"),
    ],
)
def test_a_short_message_has_its_language_even_above_an_english_log(code, text):
    assert language_of(text) == language_of(f"{text}\n\n{LOG}") == code
    assert probability_of(["en"], text) < 0.02 < probability_of(["en", code], text)


@pytest.mark.parametrize(
    "text",
    ["Emi option", "wats ur price", "termnal ded", "plz hlp cant logn", "pos no work", "I fell"],
)
def test_terse_or_misspelt_english_is_never_another_language(text):
    assert language_of(text) in ("en", None)


@pytest.mark.parametrize(
    "text",
    [
        "On XX/XX/XXXX XXXX XXXX XXXX XXXX charged my XXXX card twice",
        "useEffect crashes\n```js\nconst [a, setA] = React.useState(null);\nfoo.bar(a_b);\n```",
        "Société Générale de Banque\nOur terminal has stopped, and we cannot take any cards.",
        "Please reset my password, as I am locked out of the portal.\n张伟",
        "I get this when I try to print the report:\nDatei nicht gefunden",
        LOG,
    ],
)
def test_english_stays_english_among_masks_code_and_names(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "text", ["", "ok", "Danke", "SN-4411-AB22 404", "👍👍👍", "\ud800", "?" * 9999]
)
def test_too_little_text_has_no_language_and_rules_none_out(text):
    assert language_of(text) is None
    assert probability_of(["en"], text) == 1


def test_a_stray_text_is_not_one_of_the_languages_of_many():
    english = ["Where is my order?"] * 99
    assert languages_of([*english, GERMAN]) == ("en",)
    assert languages_of([*english, *[GERMAN] * 9]) == ("de", "en")


def test_plain_english_loads_no_model():
    code = (
        "import sys; from firstread.language.detection import language_of;"
        "assert language_of('Where is my order?') == 'en' and 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_model_is_unpacked_once_and_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path))
    load = model._model.__wrapped__
    weights = load().weights
    next(tmp_path.rglob("weights.npy")).write_bytes(b"\x93NUMPY")
    load()
    monkeypatch.delattr(model, "load_model")
    assert (load().weights == weights).all()


def test_a_home_that_cannot_be_written_to_is_no_obstacle(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path / "file"))
    assert model._model.__wrapped__().weights.size
