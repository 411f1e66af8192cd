import pytest

from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.editor.drafts import delete_published_drafts
from firstread.server.editor.models import Draft
from tests.server.editor.support import SHOP, words_of

TO_A_VAN = ("queue: BILLING", "queue: FIELD_SWAP")


def test_a_failing_case_blocks_publishing_until_it_is_updated(lead, serve):
    serve()
    lead.save("/desk/edit/plans?name=everyone", hours1="12")
    said = words_of(lead.press("/desk/publish", "Publish"))
    assert "it expects a clock of 24 h. Your draft gives a clock of 12 h." in said
    assert publishing.latest().number == lead.desk.base
    lead.press("/desk/publish", "Expect the new result")
    assert lead.publish().source.text == SHOP.replace("24", "12")
    assert "ann The editor A ticket that is normal is now due in 12 h" in lead.read(
        "/desk/versions"
    )
    delete_published_drafts()
    assert not Draft.objects.exists()


def test_only_what_was_previewed_is_published(lead, serve):
    serve()
    lead.save("/desk/edit/queues", name="one")
    preview = lead.open("/desk/publish")
    lead.save("/desk/edit/queues", name="two")
    assert "changed while you were looking" in words_of(lead.press(preview, "Publish"))
    assert "one" not in live.current.spec.queues


def test_a_stale_draft_keeps_both_leads_work(lead, other, serve):
    serve()
    lead.client.post("/desk/yaml", {"draft": SHOP.replace("# A shop.", "# Ann's shop.")})
    lead.save("/desk/edit/queues", name="anns")
    other.save("/desk/edit/queues", name="bobs")
    other.publish()
    assert "by bob" in (said := lead.read("/desk/publish")) and "Added the queue bobs." in said
    lead.press("/desk/publish", "keep both")
    desk = lead.publish()
    assert {"anns", "bobs"} < desk.spec.queues.keys()
    assert "# Ann's shop." in desk.source.text


@pytest.mark.parametrize(("button", "kept"), [("keep mine", "Ann's"), ("keep theirs", "Bob's")])
def test_the_lead_chooses_where_both_changed_one_thing(lead, other, serve, button, kept):
    serve()
    lead.save("/desk/edit/queues?name=accounts", description="Ann's", costly="on")
    other.save("/desk/edit/queues?name=accounts", description="Bob's")
    other.publish()
    assert "Queue accounts, description" in lead.read("/desk/publish")
    lead.press("/desk/publish", button)
    queue = lead.desk.spec.queues["accounts"]
    assert (queue.description, queue.costly) == (kept, True)


def test_changes_that_cannot_stand_together_clash_as_a_whole(lead, other, serve):
    serve()
    lead.save("/desk/edit/calendars")
    other.save("/desk/edit/calendars", Monday="10:00-11:00")
    other.publish()
    lead.press("/desk/publish", "keep mine")
    assert lead.desk.spec.calendars["office"].hours == {"mon-fri": ("09:00-17:00",)}


def test_a_form_mends_a_draft_whose_queue_the_other_lead_removed(lead, other, serve):
    serve()
    lead.save("/desk/edit/themes", name="gifts", queue="warehouse")
    other.remove("/desk/edit/queues?name=warehouse", heir="accounts")
    other.publish()
    assert "Unknown queue 'warehouse'" in words_of(lead.press("/desk/publish", "keep both"))
    lead.save("/desk/edit/lines?name=by_topic&line=3", queue="accounts")
    assert "gifts" in lead.publish().spec.themes


def test_text_typed_over_an_old_version_is_a_stale_draft(lead, other, serve):
    serve()
    page = lead.open("/replay")
    other.save("/desk/edit/queues", name="bobs")
    other.publish()
    lead.press(page, "Replay", draft=SHOP + "# mine\n")
    assert "by bob" in lead.desk.conflict


def test_a_version_that_failed_shows_why_and_gives_its_draft_back(lead, serve):
    serve()
    lead.save("/desk/edit/queues", name="one")
    first = publishing.latest().number
    lead.publish()
    publishing.history().filter(number__gt=first).update(state="failed", problem="no disk")
    publishing.history().filter(number=first).update(state="active")
    delete_published_drafts()
    assert "never came into use: no disk" in lead.read("/desk/versions")
    assert "Added the queue one." in words_of(lead.press("/desk/versions", "Take it back"))


def test_a_restore_does_not_undo_a_version_that_the_lead_has_not_seen(lead, other, serve):
    serve()
    url = f"/desk/versions/{publishing.latest().number}"
    lead.save("/desk/edit/queues", name="one")
    lead.publish()
    assert "Removed the queue one." in words_of(page := lead.open(url))
    other.save("/desk/edit/queues", name="two")
    other.publish()
    assert "is by bob" in words_of(lead.press(page, "Restore"))
    lead.press(url, "Restore")
    assert publishing.latest().text == SHOP


def test_the_yaml_page_shows_what_a_draft_would_move(lead, submit):
    submit(issue_category="billing_or_account", body="My invoice <b>")
    text = lead.desk.text
    draft = text.replace(*TO_A_VAN).replace("\n", "\r\n")
    page = lead.client.post("/replay", {"draft": draft}).text
    assert "1 of 1 ticket would move." in page
    assert "My invoice &lt;b&gt;" in page
    assert (live.current.folder.source.text, lead.desk.text) == (text, text.replace(*TO_A_VAN))


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("queue: accounts", "queue: acounts"), "did you mean"),
        (("queues:", "queues: {{"), "cannot be used"),
        (("normal: 24", "normal: 25"), "does not pass check"),
    ],
)
def test_a_draft_with_a_mistake_is_kept_and_the_mistake_has_its_line(lead, serve, edit, said):
    serve()
    page = lead.client.post("/replay", {"draft": SHOP.replace(*edit)}).text
    assert said in page
    assert "data-line=" in page
    assert lead.desk.text == SHOP.replace(*edit)
    for url in ("/desk", "/desk/rules", "/desk/examples", "/desk/edit/themes", "/desk/versions"):
        assert "Preview and publish" in lead.read(url)
    lead.press("/desk/publish", "Discard it")
    assert not lead.desk.draft
