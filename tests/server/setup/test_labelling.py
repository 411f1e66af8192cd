import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from firstread.desk.examples import read_examples
from firstread.server.desks.live import live
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket
from firstread.server.setup.suggestions import encoded
from tests.llm.fake_provider import FakeProvider, error
from tests.server.setup.invented import THEMES, TICKETS


def names():
    return list(SetupTheme.objects.values_list("name", flat=True))


def shown(lead, path="/setup/labels"):
    return lead.client.get(path, follow=True).context["ticket"]


def test_themes_are_typed_pasted_or_listed_and_each_is_kept_once(lead):
    listed = SimpleUploadedFile("teams.csv", b"Team,Description\nHire,Bikes for a day\nLessons,\n")
    lead.themes(new="Refunds\tMoney back\n\n refunds\n<b>null</b>: yes", file=listed)
    assert names() == ["Hire", "Lessons", "Refunds", "<b>null</b>: yes"]
    assert "<b>null" not in lead.see("/setup/themes") + lead.see("/setup/live")
    lead.go_live()
    assert live.current.spec.main.values["Refunds"].description == "Money back"
    assert list(live.current.spec.queues) == ["Hire", "Lessons", "Refunds", "<b>null</b>: yes"]


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.txt", b"", "That file is empty"),
        ("a.pdf", b"%PDF", "a.pdf is not a list"),
        ("a.txt", b"a\n" * 2**20, "a.txt is too large"),
        ("a.csv", b"colour,size\nred,1\n", "a.csv: no name column"),
    ],
    ids=["empty", "wrong kind", "too large", "no names"],
)
def test_a_bad_list_loses_nothing_that_was_typed(lead, name, data, said):
    lead.themes(new="Refunds\nRepairs")
    file = SimpleUploadedFile(name, data)
    page = lead.themes(new="Hire", renames={"Refunds": "Money"}, file=file).text
    assert said in page and "\nHire</textarea>" in page and 'value="Money"' in page


def test_proposed_themes_have_samples_and_are_renamed_merged_and_dropped(lead):
    lead.bring()
    assert "Looking for themes" in lead.themes("propose").text
    lead.work()
    first, second, *rest = names()
    assert len(re.findall("<li dir", lead.see("/setup/themes"))) >= 2 * len(names())
    clash = lead.themes(renames={first: "Mine", second: "mine"})
    assert "tick both and merge them" in clash.text and names()[0] == first
    seeds = SetupTicket.objects.filter(guess__name__in=(first, second)).count()
    lead.themes("merge", tick=(first, second), renames={first: "Mine"})
    assert SetupTicket.objects.filter(guess__name="Mine").count() == seeds
    lead.themes(new="Unwanted")
    lead.themes("drop", tick=("Unwanted", *rest))
    assert names() == ["Mine"] and "two themes or more" in lead.themes("next").text
    lead.themes(new="Other")
    lead.go_live()
    assert [each.is_model_labelled for each in read_examples(live.current.folder)] == [True] * seeds


def test_too_few_tickets_to_propose_from_says_so(lead):
    lead.upload(a_txt=b"My bell is broken.")
    lead.themes("propose")
    lead.work()
    page = lead.see("/setup/themes")
    assert "name the themes instead" in page and "Name your themes" in page


def test_skip_and_undo_and_a_restart(lead):
    lead.bring()
    lead.name_themes()
    first = shown(lead)
    lead.label(1)
    second = shown(lead)
    lead.post("/setup/labels", ticket=second.pk, theme="")
    encoded.forget()
    lead.work()
    assert shown(lead, "/") not in (first, second)
    assert lead.post("/setup/labels/undo").context["ticket"] == second
    assert lead.post("/setup/labels/undo").context["ticket"] == first
    assert "nothing to undo" in lead.post("/setup/labels/undo").text
    assert not SetupTicket.objects.exclude(theme=None).exists()


def test_the_estimate_counts_only_tickets_drawn_at_random_and_can_be_low(lead):
    lead.bring()
    lead.name_themes()
    lead.label(12)
    # Whatever was suggested for being hard, the sample is the first so many of a blind order.
    sampled = list(SetupTicket.objects.order_by("digest").values_list("is_random", flat=True))
    assert sampled == sorted(sampled, reverse=True) and not all(sampled)
    drawn = SetupTicket.objects.filter(is_random=True).exclude(theme=None).count()
    assert 4 <= Setup.current().right == Setup.current().measured == drawn < 12
    lead.label(24, lambda text: THEMES[len(text) % 3])
    assert Setup.current().estimate.share < 0.8 and "likely between" in lead.see("/setup/labels")
    assert "Every ticket is labelled" in lead.see("/setup/labels")


def test_with_many_themes_the_likeliest_have_the_keys(lead):
    lead.bring()
    lead.themes(new="\n".join([*(f"Branch {number}" for number in range(74)), *THEMES]))
    lead.work()
    lead.label(12)
    page = lead.client.get("/setup/labels").context
    assert (len(page["keyed"]), len(page["others"])) == (9, 68)
    assert TICKETS[page["ticket"].text] in [theme.name for theme in page["keyed"]]


@pytest.fixture
def provider(monkeypatch, lead):
    lead.bring()
    lead.name_themes()
    assert "LLM" not in lead.see("/setup/labels")
    with FakeProvider(lambda asked: {"label": TICKETS[asked.ticket], "confidence": 0.9}) as fake:
        for name, value in fake.settings().items():
            monkeypatch.setenv(name, value)
        yield fake


def test_an_llm_labels_only_when_asked_and_never_counts(lead, provider):
    lead.label(3)
    assert "This sends 33 tickets to test-model" in lead.see("/setup/labels")
    assert not provider.requests
    lead.post("/setup/labels/llm", action="ask")
    lead.work()
    assert len(provider.requests) == 33 and "33 model-labelled" in lead.see("/setup/labels")
    assert 1 <= Setup.current().measured <= 3
    lead.label(1, lambda text: next(each for each in THEMES if each != TICKETS[text]))
    lead.go_live()
    examples = read_examples(live.current.folder)
    assert [each.is_model_labelled for each in examples].count(True) == 32
    assert [TICKETS[each.text] == each.facts["label"] for each in examples].count(False) == 1


def test_an_llm_that_fails_is_reported_and_labelling_goes_on(lead, provider):
    provider.play(error(400))
    lead.post("/setup/labels/llm", action="ask")
    lead.work()
    assert "the LLM did not read it" in lead.see("/setup/labels")
    lead.label(1)
