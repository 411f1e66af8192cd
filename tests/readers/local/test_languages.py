"""Tickets in languages that a desk has no examples in."""

import pytest

from firstread import load_desk
from firstread.encoders import MULTILINGUAL_ENCODER
from tests.encoders.tiny_models import write_onnx
from tests.readers.local.training.conftest import MINILM, choose

TICKETS = {
    "Der Drucker im zweiten Stock hat schon wieder einen Papierstau": ("de", "printer"),
    "Ich habe mein Passwort vergessen und komme nicht mehr hinein": ("de", "password"),
    "Dizüstü bilgisayarımın ekranı kırıldı ve artık açılmıyor": ("tr", "laptop"),
    "Şifremi unuttum, lütfen hesabımın şifresini sıfırlar mısınız": ("tr", "password"),
    "打印机没有墨粉了，什么都打印不出来": ("zh", "printer"),
    "我的笔记本电脑电池一个小时就没电了": ("zh", "laptop"),
}
GERMAN = next(iter(TICKETS))
TAMIL = "அலுவலகத்தில் உள்ள அச்சுப்பொறி நேற்று முதல் வேலை செய்யவில்லை"


def test_english_examples_are_enough_for_other_languages(folder, notes, from_hub):
    from_hub(MINILM)
    from_hub(MULTILINGUAL_ENCODER)
    choose(folder, f"{{encoder: {MINILM}}}")
    desk = load_desk(folder, progress=notes)
    english = desk.route("The copier and my laptop are both slow")
    assert "other languages" not in notes.heard

    routings = desk.route_many(list(TICKETS))
    assert [(each.language, each.reading["topic"]) for each in routings] == list(TICKETS.values())
    assert {each.queue for each in routings} == {"desk"}

    later = load_desk(folder, progress=notes)
    assert later.route(GERMAN).confidence == routings[0].confidence
    assert notes.heard.count("for other languages") == 1
    again = later.route(english.text)
    assert (again.confidence, again.reader_version) == (english.confidence, english.reader_version)


@pytest.mark.parametrize(
    ("reader", "text", "language"),
    [
        ("{encoder: ./tiny}", TAMIL, "Tamil"),
        ("{encoder: ./tiny, multilingual: null}", GERMAN, "German"),
        ("{}", GERMAN, "German"),
    ],
    ids=["beyond the encoder", "turned off", "words alone"],
)
def test_a_language_that_cannot_be_read_is_refused_by_name(folder, notes, reader, text, language):
    write_onnx(folder / "tiny")
    choose(folder, reader)
    routing = load_desk(folder, progress=notes).route(text)
    assert (routing.queue, routing.confidence) == ("triage", 0)
    assert f"it is in {language}, and the desk has no examples in that language" in routing.why
    assert "other languages" not in notes.heard.casefold()


def test_jargon_of_no_clear_language_is_read_where_other_languages_cannot_be(folder):
    routing = load_desk(folder).route("login problem sso okta saml")
    assert routing.language is None
    assert "language" not in routing.why
