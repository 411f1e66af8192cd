import html
import re

from django.contrib.sessions.models import Session
from django.test import Client

from firstread.server.accounts.models import ApiToken, AuditEntry, Person
from firstread.server.accounts.secret_notice import PAD_COOKIE
from firstread.server.accounts.services import add_person, first_lead
from firstread.server.accounts.views import AUDIT_PAGE_SIZE

NEW_TOKEN = {"action": "add-token", "name": "crm", "scope": "read"}


def secret_in(answer):
    return html.unescape(re.search(r'id="secret">(.*?)<', answer.text)[1])


def test_a_lead_adds_a_person_whose_link_leads_to_choosing_a_password(signed_in):
    lead = signed_in("lead")
    link = secret_in(
        lead.post("/people", {"action": "add", "name": "Zoë", "role": "auditor"}, follow=True)
    )
    page = Client(headers={"host": "127.0.0.1"}).get(link, follow=True)
    assert "Choose a password" in page.text
    assert Person.objects.get(name="Zoë").role == "auditor"


def test_bad_names_and_roles_are_refused(signed_in):
    lead = signed_in("lead")
    for name, role in (
        *((name, "agent") for name in ("LEAD", "", "token:x", "Firstread", "a" * 65, "<b>")),
        ("sam", "owner"),
    ):
        answer = lead.post("/people", {"action": "add", "name": name, "role": role})
        assert answer.status_code == 400, name
    assert Person.objects.count() == 1


def test_the_last_lead_cannot_be_demoted_or_deactivated(signed_in):
    lead = signed_in("lead")
    add_person("kim", "lead", "lead")
    lead.post("/people", {"action": "deactivate", "name": "kim"})
    for action in ("role", "deactivate"):
        answer = lead.post("/people", {"action": action, "name": "lead", "role": "agent"})
        assert "the only lead" in answer.text
    lead.post("/people", {"action": "reactivate", "name": "kim"})
    assert (
        lead.post("/people", {"action": "role", "name": "lead", "role": "agent"}).url == "/account"
    )
    assert lead.get("/people").status_code == 403


def test_the_first_lead_is_offered_only_until_the_store_is_in_use(signed_in):
    assert first_lead() == first_lead() == Person.objects.get(role="lead")
    signed_in("lead")
    assert first_lead() is None


def test_a_token_is_shown_once_kept_hashed_and_revoked(signed_in):
    lead = signed_in("lead")
    assert lead.post("/people", {"action": "add-token", "name": "crm"}).status_code == 400
    secret = secret_in(lead.post("/people", NEW_TOKEN, follow=True))
    kept = [*ApiToken.objects.values(), *AuditEntry.objects.values(), lead.cookies]
    assert secret not in str(kept) + lead.get("/people").text
    crm = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {secret}"})
    assert crm.get("/api/v1/tickets").status_code == 200
    lead.post("/people", {"action": "revoke", "name": "crm"})
    assert crm.get("/api/v1/tickets").status_code == 401


def test_a_secret_crosses_the_redirect_in_no_url_cookie_or_session(signed_in):
    lead = signed_in("lead")
    answer = lead.post("/people", NEW_TOKEN)
    on_the_way = str([answer.headers, answer.cookies, Session.objects.get().get_decoded()])
    assert answer.url == "/people"
    lead.head("/people")
    secret = secret_in(lead.get("/people"))
    assert secret not in on_the_way
    assert secret.encode().hex() not in on_the_way


def test_a_secret_needs_both_the_session_and_the_cookie_that_made_it(signed_in):
    lead, other = signed_in("lead"), signed_in("lead", "kim")
    pad = lead.post("/people", NEW_TOKEN).cookies[PAD_COOKIE].value
    other.cookies[PAD_COOKIE], lead.cookies[PAD_COOKIE] = pad, "stale"
    assert 'id="secret"' not in other.get("/people").text + lead.get("/people").text
    lead.cookies[PAD_COOKIE] = pad
    assert secret_in(lead.get("/people")).startswith("firstread_")


def test_a_refused_token_keeps_what_was_typed(signed_in):
    page = signed_in("lead").post("/people", NEW_TOKEN | {"name": "crm:1"}).text
    assert "A name has 1 to 64" in page
    assert page.count('value="crm:1"') == 1
    assert re.findall(r'value="(\w+)" checked', page) == ["read"]


def test_the_audit_log_is_paged_and_filtered(signed_in):
    AuditEntry.objects.bulk_create(
        AuditEntry(actor="sam", action="confirmed", ticket_number=n, detail={"queue": "<Q>"})
        for n in range(1, AUDIT_PAGE_SIZE + 3)
    )
    auditor = signed_in("auditor")
    first = auditor.get("/audit", {"actor": "sam"}).text
    older = html.unescape(re.search(r'href="([^"]*)" rel="next"', first)[1])
    assert first.count("queue: &lt;Q&gt;") == AUDIT_PAGE_SIZE
    assert auditor.get(f"/audit{older}").text.count("queue: ") == 2
    assert auditor.get("/audit", {"ticket": 7, "until": "2999-01-01"}).text.count("queue: ") == 1
    assert auditor.get("/audit", {"ticket": "x"}).status_code == 400
