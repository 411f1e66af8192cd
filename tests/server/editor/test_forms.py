import re

import pytest
from lxml import html

from firstread import data
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from tests.server.editor.support import SHOP, Lead, ticks, words_of

LISTS = ("/desk", "/desk/queues", "/desk/rules", "/desk/hours", "/desk/watched")


def forms_of(lead):
    pages = (html.fromstring(lead.open(url).text) for url in LISTS)
    return [url for page in pages for url in page.xpath("//a/@href") if "/desk/edit/" in url]


@pytest.mark.parametrize("desk", data.DESK_NAMES)
def test_saving_any_form_untouched_changes_nothing(lead, desk):
    live.open(desk, "given")
    existing = [url for url in forms_of(lead) if "name=" in url and "lines" not in url]
    existing += [url for url in forms_of(lead) if url.endswith("line=0")]
    assert len(existing) > 20
    for url in existing:
        assert "Nothing changed." in lead.save(url), url
        assert not lead.desk.draft, url


def test_a_desk_with_no_devices_or_plans_does_not_speak_of_them(lead, serve, submit):
    serve()
    submit(topic="refund", plan="", device_family="", serial="")
    board = ("/", "/try", "/rulebook", "/tickets/1")
    for url in [*board, *LISTS, *(url for url in forms_of(lead) if not url.endswith("/plans"))]:
        page = html.fromstring(lead.open(url).text)
        shown = " ".join(page.xpath("//body//text() | //@placeholder")).lower()
        assert not re.findall(r"\b(?:device|plan|serial)s?\b", shown), url


def test_an_edit_keeps_comments_and_what_the_form_cannot_show(lead):
    before = lead.desk.text
    lead.save("/desk/edit/flag_rules?name=verify_device", because="it differs")
    old = "the ticket describes a device other than the one on record"
    assert lead.desk.text == before.replace(old, "it differs")


def test_a_new_theme_gets_a_queue_and_a_priority(lead):
    live.open("inbox", "given")
    said = lead.save("/desk/edit/themes", name="Sales: new", phrases="quote, demo\r\nbuy*")
    assert "Added the theme Sales: new" in said
    spec = lead.publish().spec
    assert spec.main.values["Sales: new"].phrases == ("quote", "demo", "buy*")
    assert spec.queue_rules[-1].table[-1].queue == "Sales: new"
    assert spec.priority_rules[-1].priority == "normal"


def test_a_renamed_theme_keeps_its_rules_examples_and_tickets(lead, serve, submit):
    serve(files={"examples.csv": "text,topic\nMy card was cloned,fraud\n"})
    submit(topic="fraud", plan="", device_family="")
    said = lead.save("/desk/edit/themes?name=fraud", name="theft")
    assert "Saved to your draft. Renamed the theme fraud to theft. Themes" in said
    assert "Nothing would move, of 1 ticket" in lead.read("/desk/publish")
    assert "cloned theft" in lead.read("/desk/examples")
    assert list(lead.publish().spec.watched) == ["theft"]
    assert "Nothing changed." in lead.save("/desk/edit/priority_rules?name=stolen")


def test_renaming_there_and_back_leaves_no_trace(lead, serve):
    serve()
    lead.save("/desk/edit/themes?name=delivery", name="post")
    assert "# Most of our mail.\n      post: {phrases" in lead.desk.text
    lead.save("/desk/edit/themes?name=post", name="delivery")
    assert lead.desk.text == SHOP


def test_a_merged_theme_follows_the_other_ones_rules(lead, serve):
    serve()
    lead.remove("/desk/edit/themes?name=fraud", heir="refund")
    spec = lead.publish().spec
    assert (spec.themes, list(spec.watched)) == (("delivery", "refund"), ["refund"])
    assert [rule.id for rule in spec.priority_rules] == ["twice", "the_rest"]


def test_a_theme_is_retired_and_brought_back(lead, serve):
    serve()
    assert "Retired the theme refund." in lead.remove("/desk/edit/themes?name=refund", heir="-")
    assert "Brought back" in lead.save("/desk/edit/themes?name=refund", retired="")


def test_a_queue_is_renamed_everywhere_and_removed_into_another(lead):
    before = lead.desk.text
    said = lead.save("/desk/edit/queues?name=FIELD_SWAP", name="VANS")
    assert "Renamed the queue FIELD_SWAP to VANS." in said
    assert lead.desk.spec.queues["VANS"].formerly == ("FIELD_SWAP",)
    assert lead.desk.text.count("VANS") == before.count("FIELD_SWAP")
    lead.remove("/desk/edit/queues?name=FRAUD_RISK", heir="BILLING")
    assert "FRAUD_RISK" not in lead.desk.text
    assert len(lead.desk.spec.priority_rules[0].when) == 1


def test_a_rule_is_built_from_tests_and_groups(lead, serve):
    serve()
    page = lead.press("/desk/edit/queue_rules", "Add the test", **{"when0-add": "language"})
    page = lead.press(page, "Add another way", **{"when0-language.values": ticks("de", None)})
    page = lead.press(page, "Save to draft", name="abroad", **{"when1-add": "mentions"})
    assert not lead.desk.draft
    page = lead.press(page, "Save to draft", queue="accounts")
    assert "not complete" in words_of(page)
    said = lead.save(page, **{"when1-mentions.mentions": "zoll, customs"})
    assert (
        "Added the queue rule abroad above by_topic: if the language is German or unknown,"
        " or if the ticket mentions “zoll” or “customs”, send it to accounts."
    ) in said
    page = lead.press("/desk/edit/queue_rules?name=abroad", "Remove this group")
    lead.save(page)
    assert [clause.mentions for clause in lead.desk.spec.queue_rules[1].when] == [
        ("zoll", "customs")
    ]


def test_rules_and_lines_move_with_their_comments(lead, serve):
    serve()
    lead.press("/desk/rules", "Move stolen down")
    assert "urgent}\n  # Money first.\n  - {id: stolen" in lead.desk.text
    lead.save("/desk/edit/priority_rules?name=stolen", name="theft", place="twice")
    lead.save("/desk/edit/lines?name=by_topic&line=0", position=3, queue="accounts")
    spec = lead.desk.spec
    assert [rule.id for rule in spec.priority_rules] == ["theft", "twice", "the_rest"]
    assert spec.queue_rules[1].table[2].when[0].choices["topic"].values == ("delivery",)


def test_hours_a_calendar_a_plan_and_a_watch(lead, serve):
    serve()
    lead.save("/desk/edit/calendars", Saturday="10:00-12:00, 22:00-02:00", country="FR")
    lead.save("/desk/edit/calendars?name=office", name="shop floor", dates="2027-12-24")
    lead.save("/desk/edit/plans", name="gold", hours0="0.5")
    lead.save("/desk/edit/watched", theme="refund", flag="maybe_refund", chance="12.5")
    lead.remove("/desk/edit/watched?name=fraud")
    spec = lead.publish().spec
    assert spec.calendars["shop floor"].week[5] == ((600, 720), (1320, 1560))
    assert (spec.plans["gold"].hours["urgent"], spec.plans["gold"].calendar) == (0.5, "shop floor")
    assert {theme: watch.chance for theme, watch in spec.watched.items()} == {"refund": 0.125}


@pytest.mark.parametrize(
    ("url", "typed", "said"),
    [
        ("queues", {"name": "Ware-house"}, "The name warehouse is taken."),
        ("themes", {"name": "x", "phrases": "*un"}, "a * can only end a word"),
        ("calendars", {"Monday": "9:00-5:00"}, "on the 24-hour clock"),
        ("calendars", {"country": "GB"}, "ENG, NIR, SCT or WLS"),
        ("plans?name=everyone", {"hours0": "99"}, "gives urgent more hours than normal"),
    ],
)
def test_a_mistake_is_named_and_what_was_typed_stays(lead, serve, url, typed, said):
    serve()
    page = lead.press(f"/desk/edit/{url}", "Save to draft", **typed)
    assert said in words_of(page)
    assert all(value in page.text for value in typed.values())
    assert not lead.desk.draft


def test_a_form_does_not_silently_undo_what_changed_after_it_was_opened(lead, other, serve):
    serve()
    page = lead.open("/desk/edit/queues?name=accounts")
    other.save("/desk/edit/queues?name=accounts", description="Money.")
    other.publish()
    assert "has changed since you opened it" in lead.save(page, costly="on")
    assert not lead.desk.draft


def test_an_auditor_looks_and_cannot_save(signed_in):
    auditor = Lead(signed_in("auditor"), "auditor")
    assert "Save to draft" not in auditor.read("/desk/edit/queue_rules?name=base_table")
    auditor.client.post("/replay", {"draft": auditor.desk.text + "# mine\n"})
    assert "# mine" not in auditor.read("/replay")


def test_customers_follow_a_plan_that_is_renamed_or_removed(lead, serve, submit):
    def plan_of_customer():
        lead.publish()
        return directory_of(live.current).by_id["c1"].fleet.plans

    gold = "plans:\n  gold: {hours: {urgent: 1, normal: 4}}\n"
    serve(SHOP.replace("plans:\n", gold), {"customers.csv": "customer_id,plan\nC1,Gold\n"})
    submit(topic="refund", plan="gold", device_family="", serial="")
    assert "Renamed the plan gold to vip." in lead.save("/desk/edit/plans?name=gold", name="vip")
    assert "Nothing would move, of 1 ticket" in lead.read("/desk/publish")
    assert plan_of_customer() == ("vip",)
    lead.save("/desk/edit/plans?name=vip", name="gold")
    assert lead.desk.spec.plans["gold"].formerly == ("vip",)
    lead.remove("/desk/edit/plans?name=gold")
    assert plan_of_customer() == ("everyone",)
