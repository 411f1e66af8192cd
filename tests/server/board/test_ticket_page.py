import pytest

from firstread.server.board.ticket_page import pieces_of
from firstread.server.tickets.models import StoredTicket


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


def test_words_are_marked_whatever_their_case_accents_and_apostrophes():
    pieces = pieces_of("It WON’T turn on at the café.", ["wont turn", "turn on", "cafe", "t"])
    assert "".join(text for text, _ in pieces) == "It WON’T turn on at the café."
    assert "".join(text for text, is_marked in pieces if is_marked) == "WON’T turn oncafé"


def test_a_tickets_text_stays_text(submit, signed_in):
    submit(subject="<i>Hi</i>", body="Offline <script>x</script>", customer_id='"><i>')
    for url in ("/", "/tickets/1"):
        text = signed_in().get(url).text
        assert "<script>x" not in text and "<i>" not in text


def test_the_page_links_its_priors_and_shows_times_in_the_desks_zone(submit, signed_in):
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
    hold()
    assert "a lead decides" in act("confirm").text
    act("confirm", role="lead")
    assert stored().confirmed_by == "lead"
