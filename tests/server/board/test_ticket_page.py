import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from firstread.server.accounts.services import add_token
from firstread.server.board.views.ticket import highlight
from firstread.server.tickets import actions
from firstread.server.tickets.actions import OutcomeUpdate
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.timeline import SHOWN

THEME = "fact.issue_category"


@pytest.fixture
def act(signed_in):
    """Posts a form of ticket 1. Each edit is (what the page showed, what was typed)."""

    def post(action, revision=1, edits=None, role="agent", url="/tickets/1", **more):
        form = {"action": action, "revision": revision, **more}
        for name, (was, typed) in (edits or {}).items():
            form |= {f"was.{name}": was, name: typed}
        return signed_in(role).post(url, form)

    return post


def stored():
    return StoredTicket.objects.get(pk=1)


def texts(response, start, end):
    """The visible text of each part of a page that runs from `start` to `end`."""
    parts = re.findall(f"{start}[^>]*>(.*?){end}", response.text, re.DOTALL)
    return [" ".join(strip_tags(part.replace("<", " <")).split()) for part in parts]


def clashes(response):
    sides = (texts(response, f'class="words {side}"', "</div>") for side in ("theirs", "yours"))
    return list(zip(*sides, strict=True))


def test_words_are_marked_whatever_their_case_accents_and_apostrophes():
    pieces = highlight("It WON’T turn on at the café.", ["wont turn", "turn on", "cafe", "t"])
    assert "".join(text for text, _ in pieces) == "It WON’T turn on at the café."
    assert "".join(text for text, is_marked in pieces if is_marked) == "WON’T turn oncafé"


def test_a_tickets_text_stays_text(submit, signed_in):
    submit(subject="<i>Hi</i>", body="Offline <script>x</script>", customer_id='"><i>')
    for url in ("/", "/tickets/1"):
        text = signed_in().get(url).text
        assert "<script>x" not in text and "<i>" not in text


def test_the_page_links_its_earlier_tickets_and_shows_times_in_the_desks_zone(submit, signed_in):
    for day in (7, 8):
        submit(serial="MX4-1", received=f"2026-09-0{day}T08:00:00Z")
    text = signed_in().get("/tickets/2").text
    assert 'href="/tickets/1"' in text and "09:00 BST" in text


def test_next_is_still_next_after_a_correction_moves_the_ticket(submit, signed_in, act):
    submit(issue_category="unclear", plan="standard")
    submit(taking_payments=False)
    submit(plan="standard")
    edits = {"fact.issue_category": ("unclear", "billing_or_account")}
    url = "/tickets/1?at=1_0_1"
    assert act("correct", edits=edits, url=url).url == url
    assert act("confirm", 2, url=url).url.startswith("/tickets/2?")


def test_a_doubtful_reading_is_settled_only_when_a_person_vouches_for_it(submit, act):
    submit(confidence=0.3)
    act("correct", edits={"fact.taking_payments": ("null", "true")})
    assert stored().priority == ""
    act("correct", 2, vouch="reading")
    assert (stored().queue, stored().priority) == ("TIER1_REMOTE", "P3")


def test_an_unlisted_customer_needs_a_plan_and_inherits_nothing(submit, act):
    submit()
    assert "not in the customer list" in act("correct", edits={"customer": ("CM-1", "X")}).text
    act("correct", edits={"customer": ("CM-1", "X"), "plan": ("", "managed")})
    assert (stored().customer_id, stored().plan, stored().device) == ("X", "managed", "")


def test_a_conflict_keeps_the_typing_and_shows_the_colleagues_change(submit, act):
    submit()
    act("outcome", edits={"exchanges": ("", "3")}, role="lead")
    page = act("outcome", edits={"exchanges": ("", ""), "answer": ("", "Restart it.")}).text
    assert "by lead" in page and "Restart it.</textarea>" in page and 'value="3"' in page
    assert stored().outcome["answer"] is None


@pytest.mark.parametrize(
    ("action", "revision", "edits", "error"),
    [
        ("force", 1, {"queue": ("", "BILLING")}, "needs a reason"),
        ("outcome", 1, {"exchanges": ("", "-1")}, "Exchanges:"),
        ("correct", 1, {"fact.issue_category": ("", "x")}, "unknown issue_category"),
        ("confirm", "", {}, "incomplete"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(submit, act, action, revision, edits, error):
    submit()
    assert error in act(action, revision, edits).text
    assert stored().revision == 1


def test_the_response_and_the_outcome_are_recorded(submit, act, signed_in):
    submit()
    act("respond")
    act("outcome", 2, {"resolved": ("", "on"), "remedy": ("", "refund")})
    assert (stored().state, stored().outcome["remedy"]) == ("resolved", "refund")
    assert "in time" in signed_in().get("/tickets/1").text
    assert "has changed" in signed_in().get("/tickets/1/freshness?revision=1").text


def test_an_auditor_reads_and_changes_nothing(submit, act, signed_in):
    submit()
    assert 'data-key="c"' not in signed_in("auditor").get("/tickets/1").text
    refused = act("confirm", role="auditor")
    assert refused.status_code == 403 and "Not open to your role" in refused.text


def test_a_missing_ticket_has_a_page_of_its_own(signed_in, act):
    assert "Nothing here" in signed_in().get(f"/tickets/{10**30}").text
    assert act("confirm").status_code == 404


def test_only_a_lead_releases_a_dispatch_that_an_incident_holds(submit, act, hold):
    submit(device_family="KIOSK-1")
    revision = hold().revision
    page = act("confirm", revision).text
    assert "a lead decides it" in page and 'id="state">dispatch held<' in page
    act("confirm", revision, role="lead")
    assert stored().confirmed_by == "lead"


@pytest.mark.parametrize("exchanges", ["", "-1"])
def test_the_second_answer_is_shown_beside_the_first_and_both_are_kept(
    submit, act, signed_in, exchanges
):
    submit()
    act("outcome", edits={"answer": ("", "Swap <b>it</b>.")}, role="lead")
    page = act("outcome", edits={"answer": ("", "Restart it."), "exchanges": ("", exchanges)})
    assert clashes(page) == [("Swap &lt;b&gt;it&lt;/b&gt;.", "Restart it.")]
    assert "lead also changed the answer" in page.text and "outcome recorded by lead" in page.text
    act("outcome", 2, {"answer": ("Swap <b>it</b>.", "Restart it.")})
    second, first, _ = texts(signed_in().get("/tickets/1"), "<li(?=>)", "</li>")
    assert second.endswith("by agent answer Swap &lt;b&gt;it&lt;/b&gt;. → Restart it.")
    assert first.endswith("by lead answer not set → Swap &lt;b&gt;it&lt;/b&gt;.")


def test_only_a_field_that_both_changed_differently_is_a_clash(submit, act):
    submit()
    paying = {"fact.taking_payments": ("null", "true")}
    act("correct", edits={THEME: ("connectivity", "integration"), **paying}, role="lead")
    act("respond", 2)
    page = act("correct", edits={THEME: ("connectivity", "hardware_fault"), **paying})
    assert clashes(page) == [("integration", "hardware_fault")]
    assert "lead also changed the issue category" in page.text


def test_a_queue_that_a_colleague_forced_meanwhile_is_shown_with_its_reason(submit, act):
    submit()
    act("force", queue="BILLING", reason="A fee.", role="lead")
    page = act("force", queue="PAYMENTS_OPS", reason="A payout.")
    assert clashes(page) == [("BILLING", "PAYMENTS_OPS"), ("A fee.", "A payout.")]
    assert "Forced because</dt>" in page.text and "Other corrections keep it" in page.text


def test_an_incomplete_form_keeps_what_was_typed(submit, act):
    submit()
    assert "Restart it.</textarea>" in act("outcome", "x", {"answer": ("", "Restart it.")}).text
    assert "incomplete" in act("nothing").text


def test_a_reply_is_badged_and_cannot_be_confirmed_unread(submit, signed_in):
    submit()
    submit(body="Please cancel this", issue_category="unclear", parent_id="T-1")
    client = signed_in()
    listed = client.get("/").text
    assert "new reply" in listed and 'name="ticked"' not in listed
    assert "new reply" in client.get("/tickets/1").text
    for revision, reason in ((1, "the customer replied"), (2, "opened and read by itself")):
        page = client.post("/tickets/confirm", {"ticked": f"1:{revision}"}, follow=True)
        assert reason in page.text and stored().state == "open"


def test_no_person_is_blamed_for_what_a_reply_changed(submit, act, signed_in):
    submit()
    act("confirm", role="lead")
    submit(issue_category="tamper_or_security", parent_id="T-1")
    stale = signed_in().get("/tickets/1/freshness?revision=2").text
    assert "the customer replied." in stale and "lead" not in stale
    page = act("correct", 2, {THEME: ("connectivity", "integration")})
    assert "open: the customer replied. Nothing" in page.text
    assert clashes(page) == [("tamper_or_security", "integration")]
    assert "also changed" not in page.text


@pytest.mark.parametrize(
    ("button", "theme"),
    [
        ({THEME: "tamper_or_security"}, "tamper_or_security"),
        ({"keep": "issue_category"}, "integration"),
    ],
)
def test_a_suggested_theme_is_accepted_or_turned_down(submit, act, signed_in, button, theme):
    submit()
    act("correct", edits={THEME: ("connectivity", "integration")}, role="lead")
    act("correct", 2, {"fact.taking_payments": ("null", "true")})
    submit(issue_category="tamper_or_security", parent_id="T-1")
    (notice,) = texts(signed_in("auditor").get("/tickets/1"), "suggestion danger", "</section>")
    assert notice == (
        "A reply reads as tamper_or_security, which is a watched value. lead chose integration."
    )
    assert act("correct", 4, **button).status_code == 302
    ticket = stored().ticket
    assert (stored().theme, ticket.suggestion, ticket.case.reading.suspected) == (theme, None, ())


def test_forcing_a_queue_is_not_shown_as_choosing_the_theme(submit, act, signed_in):
    submit()
    act("force", queue="BILLING", reason="A fee.")
    submit(issue_category="hardware_fault", parent_id="T-1")
    (notice,) = texts(signed_in().get("/tickets/1"), "suggestion warn", "</p>")
    assert notice.endswith("is still connectivity. Changing the theme ends the forced queue.")


def test_the_timeline_names_the_token_that_submitted_the_ticket(signed_in):
    client, row = signed_in(), {"body": "It is offline.", "issue_category": "connectivity"}
    headers = {"authorization": f"Bearer {add_token('shop', ['submit'], 'lead')}"}
    client.post("/api/v1/tickets", row, content_type="application/json", headers=headers)
    (entry,) = texts(client.get("/tickets/1"), "<li(?=>)", "</li>")
    assert "Received through token:shop" in entry


def test_a_long_timeline_says_that_it_is_cut_and_costs_no_more_queries(submit, signed_in):
    submit()
    client = signed_in()
    client.get("/tickets/1")
    with CaptureQueriesContext(connection) as short:
        assert "Only the latest" not in client.get("/tickets/1").text
    allowed = len(short)
    for count in range(SHOWN):
        actions.record_outcome(1, None, "ana", OutcomeUpdate(exchanges=count))
    with CaptureQueriesContext(connection) as long:
        page = client.get("/tickets/1")
    assert f"Only the latest {SHOWN} events" in page.text and page.text.count("<li>") == SHOWN
    assert len(long) <= allowed
